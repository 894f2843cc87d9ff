"""The one way in: a file of any format becomes a Dataset."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, issparse

from pcv.data.arrays import array_table, features_and_target, read_arrays, sparse_features, target_columns
from pcv.data.columns import training_rows
from pcv.data.dataset import Dataset, Schema
from pcv.data.libsvm_text import parse_libsvm
from pcv.data.matching import table_like
from pcv.data.numbered import Numbered
from pcv.data.options import Dialect, Roles
from pcv.data.prepared import read_prepared, restored
from pcv.data.source import ARRAY_FORMATS, Source, open_source
from pcv.data.spelling import counted
from pcv.data.table import Table
from pcv.data.tables import table_from_frame, table_from_source
from pcv.data.targets import copies_of_target
from pcv.errors import InputError

__all__ = [
    "dataset_from_table",
    "load_dataset",
    "load_like",
    "read_rows",
    "table_from_frame",
    "table_like",
    "to_dataset",
]

Rows = Table | Numbered | Dataset


def load_dataset(path: Path, roles: Roles = Roles(), dialect: Dialect = Dialect()) -> Dataset:
    """A training file."""
    return to_dataset(read_rows(path, roles, dialect), roles)


def to_dataset(rows: Rows, roles: Roles) -> Dataset:
    if isinstance(rows, Numbered):
        return _ready_to_learn(rows.for_training(roles), rows.targets)
    return dataset_from_table(rows, roles) if isinstance(rows, Table) else rows


def dataset_from_table(table: Table, roles: Roles = Roles()) -> Dataset:
    return _ready_to_learn(training_rows(table, roles), table)


def load_like(
    path: Path, schema: Schema, dialect: Dialect = Dialect(), keep: Sequence[str] = ()
) -> tuple[Dataset, dict[str, list[str]]]:
    """A test or prediction file, read as the training file was, row for row; and the text of the `keep` columns."""
    read = read_rows(path, Roles(), dialect, schema)
    rows = restored(str(path), read, schema) if isinstance(read, Dataset) else read
    if isinstance(rows, Table):
        return table_like(rows, schema, keep)
    kept = {name: rows.targets.text(name) for name in rows.targets.select(keep, "--keep")}
    return rows.for_model(schema), kept


def read_rows(path: Path, roles: Roles, dialect: Dialect, like: Schema | None = None) -> Rows:
    """A file's rows before their columns get roles; only a prepared file is a Dataset already."""
    source, name = open_source(Path(path), dialect), str(path)
    if (prepared := read_prepared(source, roles)) is not None:
        return prepared
    if source.format == "libsvm" or (source.format == "delimited" and like and _is_bare_labels(source, like)):
        labels = like.labels if like and like.kind == "multilabel" else ()
        return Numbered.from_text(parse_libsvm(name, source.data), labels)
    if source.format not in ARRAY_FORMATS:
        return table_from_source(
            source, dialect, like, [name for name in roles.target if name not in ("first", "last")]
        )
    arrays = read_arrays(source)
    _, features, target = features_and_target(name, arrays)
    if issparse(features):
        return Numbered.from_matrix(name, sparse_features(name, features), target_columns(target))
    return replace(array_table(name, arrays), dialect=dialect)


def _is_bare_labels(source: Source, like: Schema) -> bool:
    """LIBSVM rows whose features are all zero, which look like a table of one column."""
    return not like.columns and like.width > 1 and bool(re.fullmatch(rb"(?:[-+.\d]* *\n)*+", source.data))


def _ready_to_learn(dataset: Dataset, table: Table) -> Dataset:
    """Without the rows that lack a target, and with notes on what else the user should know."""
    notes = dataset.notes
    unknown = dataset.lacks_target()
    if unknown.all():
        raise InputError(f"{table.source}: no row has a target. Fill it in, or give another --target.")
    if unknown.any():
        first = f"{table.line_word} {table.lines[unknown.argmax()]}"
        notes += (f"Left out {counted(unknown.sum(), 'row')} without a target, the first on {first}.",)
        dataset = dataset.take(np.flatnonzero(~unknown))
    features = dataset.features
    if gaps := np.count_nonzero(np.isnan(features.data if isinstance(features, csr_array) else features)):
        notes += (f"The features have {counted(int(gaps), 'gap')}, to be filled in from each fold's training rows.",)
    return replace(dataset, notes=notes + copies_of_target(dataset))
