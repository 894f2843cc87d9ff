"""The one way in: a file of any format becomes a Dataset."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import issparse

from pcv.data.arrays import array_table, features_and_target, read_arrays, sparse_features, target_columns
from pcv.data.columns import training_rows
from pcv.data.dataset import Dataset, Schema, stored_values
from pcv.data.libsvm_text import parse_libsvm
from pcv.data.matching import table_like
from pcv.data.numbered import Numbered
from pcv.data.options import Dialect, Roles
from pcv.data.prepared import read_prepared, restored
from pcv.data.source import ARRAY_FORMATS, Source, open_source
from pcv.data.spelling import counted
from pcv.data.table import Table
from pcv.data.tables import table_from_source
from pcv.data.targets import copies_of_target
from pcv.errors import InputError

Rows = Table | Numbered | Dataset


def load_dataset(path: Path, roles: Roles = Roles(), dialect: Dialect = Dialect()) -> Dataset:
    """A training file."""
    return to_dataset(read_rows(path, roles, dialect), roles)


def to_dataset(rows: Rows, roles: Roles) -> Dataset:
    if isinstance(rows, Numbered):
        return _ready_to_learn(rows.for_training(roles), rows.targets)
    return _ready_to_learn(training_rows(rows, roles), rows) if isinstance(rows, Table) else rows


def load_like(
    path: Path, schema: Schema, dialect: Dialect = Dialect(), keep: Sequence[str] = ()
) -> tuple[Dataset, dict[str, list[str]]]:
    """A test or prediction file, read as the training file was, row for row; and the text of the `keep` columns."""
    return rows_like(as_columns(path, read_rows(path, Roles(), dialect, schema), schema), schema, keep)


def as_columns(path: Path, rows: Rows, like: Schema | None) -> Table | Numbered:
    """A prepared file's rows as they were before, so that they can be matched with a model's."""
    return restored(str(path), rows, like or rows.schema) if isinstance(rows, Dataset) else rows


def rows_like(rows: Table | Numbered, schema: Schema, keep: Sequence[str] = ()) -> tuple[Dataset, dict[str, list[str]]]:
    if isinstance(rows, Table):
        dataset, table = table_like(rows, schema), rows
    else:
        dataset, table = rows.for_model(schema), rows.targets
    return dataset, {name: table.text(name) for name in table.select(keep, "--keep")}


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
    if gaps := np.count_nonzero(np.isnan(stored_values(dataset.features))):
        notes += (f"The features have {counted(int(gaps), 'gap')}, to be filled in from each fold's training rows.",)
    return replace(dataset, notes=notes + copies_of_target(dataset))
