"""The rows that have labels, and the pool of those that could get one."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from pcv.data.dataset import Dataset, Matrix
from pcv.data.load import as_columns, read_rows, rows_like, to_dataset
from pcv.data.numbered import Numbered
from pcv.data.options import Dialect, Roles
from pcv.data.source import open_source
from pcv.data.spelling import counted
from pcv.data.table import Table
from pcv.errors import InputError
from pcv.search.inputs import data_path, labelled_rows, roles_of
from pcv.studies.labelling.settings import LabellingSettings


@dataclass(frozen=True)
class Pool:
    path: Path
    file: Table | Numbered
    rows: np.ndarray  # the candidates' rows in the file
    candidates: Dataset

    @property
    def lines(self) -> np.ndarray:
        return (self.file if isinstance(self.file, Table) else self.file.rows).lines

    def as_written(self, rows: np.ndarray, dialect: Dialect) -> dict[str, np.ndarray]:
        """Some of the file's rows, cell for cell; a line of LIBSVM text is one cell."""
        if isinstance(self.file, Table):
            return self.file.text_of(rows)
        source = open_source(self.path, dialect)
        if source.format != "libsvm":
            return {}
        return {"text": np.array(source.data.decode().split("\n"), object)[self.lines[rows] - 1]}


def read_pool(settings: LabellingSettings) -> tuple[Dataset, Pool]:
    path, roles = data_path(settings), roles_of(settings)
    file = read_rows(path, roles, settings.dialect)
    labelled = to_dataset(file, roles)
    if settings.pool:
        path, file = settings.pool, read_rows(settings.pool, Roles(), settings.dialect, labelled.schema)
    file = as_columns(path, file, labelled.schema)
    read, _ = rows_like(file, labelled.schema)
    known, notes = labelled_rows(read), list(read.notes if settings.pool else ())
    if settings.pool and len(known) == len(read):  # placeholders, as LIBSVM text must have
        known = known[:0]
    elif settings.pool and len(known):
        notes.append(
            f"Passed over {counted(len(known), 'labelled row')} of the pool. Add them to DATA to learn from them."
        )
    filled = np.ones(len(read), bool) if labelled.schema.sparse else ~np.isnan(read.features).all(axis=1)
    rows = np.setdiff1d(np.flatnonzero(filled), known)
    if not len(rows):
        raise InputError(f"every row of {path} has a label. Give the unlabelled rows with --pool, or add --simulate.")
    fresh = _first_of_their_kind(labelled.features, read.features[rows])
    if not fresh.any():
        raise InputError(f"every unlabelled row of {path} is a copy of a labelled one, so none needs a label.")
    if not fresh.all():
        notes.append(
            f"Passed over {counted(int((~fresh).sum()), 'row')} of the pool, as copies of labelled or earlier rows."
        )
    own = labelled.notes if settings.pool else [note for note in labelled.notes if "without a target" not in note]
    pool = Pool(path, file, rows[fresh], replace(read.take(rows[fresh]), target=None))
    return replace(labelled, notes=(*own, *notes)), pool


def _first_of_their_kind(labelled: Matrix, pool: Matrix) -> np.ndarray:
    """The pool's rows that repeat no labelled or earlier row, by a 64-bit hash of their values."""
    from pandas.util import hash_array

    weights = hash_array(np.arange(1, pool.shape[1] + 1)) | np.uint64(1)
    hashes = [
        csr_array((hash_array(rows.data), rows.indices, rows.indptr), rows.shape) @ weights
        for rows in map(csr_array, (labelled, pool))
    ]
    firsts = np.unique(np.concatenate(hashes), return_index=True)[1]
    return np.isin(np.arange(pool.shape[0]) + labelled.shape[0], firsts)
