"""Data frames and arrays, read by the rules that hold for files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from pcv.data.arrays import sparse_features
from pcv.data.dataset import Dataset, Schema
from pcv.data.load import rows_like, to_dataset
from pcv.data.numbered import Numbered, in_form
from pcv.data.options import Roles
from pcv.data.prepared import write_prepared
from pcv.data.table import Table
from pcv.data.tables import table_from_frame
from pcv.errors import InputError
from pcv.search import compound
from pcv.search.inputs import labelled_rows
from pcv.search.plan import Plan


def _features(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame | pd.Series):
        return pd.DataFrame(X)
    if issparse(X):
        raise InputError("this takes a table, not a sparse matrix. Give X.toarray(), or a LIBSVM file.")
    if np.ndim(X) != 2:
        raise InputError(f"X needs a row for each sample and a column for each feature, not the shape {np.shape(X)}")
    return pd.DataFrame(X, columns=getattr(X, "columns", None)).infer_objects()


def _targets(y: Any, rows: int) -> pd.DataFrame:
    if np.ndim(y) not in (1, 2) or len(y) != rows:
        raise InputError(f"y needs a value for each of {rows} rows, not the shape {np.shape(y)}. Or give target=NAME.")
    frame = pd.DataFrame(y).reset_index(drop=True)
    if all(isinstance(name, str) for name in frame.columns):
        return frame
    return frame.set_axis(["y"] if frame.shape[1] == 1 else [f"y{n + 1}" for n in range(frame.shape[1])], axis=1)


def _joined(X: Any, y: Any) -> tuple[pd.DataFrame, int]:
    """X with y's columns at its end, and their count. y goes by position, whatever its index says."""
    frame = _features(X)
    # pandas numbers a frame's columns from 0, and pcv numbers those of an array from 1.
    frame = frame.rename(columns=str if hasattr(X, "columns") or hasattr(X, "name") else lambda n: str(n + 1))
    if y is None:
        return frame, 0
    targets = _targets(y, len(frame))
    return pd.concat([frame.reset_index(drop=True), targets], axis=1).set_axis(frame.index), targets.shape[1]


def _rows(X: Any, y: Any) -> Table | Numbered:
    source = "the data frame" if hasattr(X, "columns") else "X"
    if issparse(X):
        rows = Numbered.from_matrix(source, sparse_features(source, X.copy()), {})
        return rows if y is None else replace(rows, targets=table_from_frame(_targets(y, X.shape[0]), "y"))
    frame, targets = _joined(X, y)
    table = table_from_frame(frame, source)
    return replace(table, has_header=hasattr(X, "columns"), target=tuple(table.columns)[len(table.columns) - targets :])


def read_training(X: Any, y: Any, roles: Roles) -> Dataset:
    return to_dataset(_rows(X, y), roles if y is None else replace(roles, target=()))


def with_test(plan: Plan, given: Any, file: Path) -> Plan:
    """`given` is a table with the target, or a pair (X, y). It is written to `file` for config.toml."""
    if plan.settings.test_size or plan.settings.no_refit:
        raise InputError("test= goes with neither test_size= nor no_refit=")
    X, y = given if isinstance(given, tuple | list) and np.ndim(given[0]) == 2 else (given, None)
    read, _ = read_for_model(X, y, compound.as_read(plan.dataset.schema))
    write_prepared(file, read, Roles())
    test = compound.for_model(read, plan.dataset.schema)
    if not len(labelled_rows(test)):
        raise InputError("the test has no target to score against. Give it the target's column, or write test=(X, y).")
    settings = replace(plan.settings, test=file)
    return replace(plan, settings=settings, test=test, test_rows=np.arange(len(test)), notes=plan.notes + test.notes)


def label_type(X: Any, y: Any, target: tuple[str, ...]) -> str | None:
    """text or bool, if the user's labels are of that type, which their spelling doesn't show."""
    named = [column for name, column in X.items() if str(name) in target] if isinstance(X, pd.DataFrame) else []
    if y is None and not named:
        return None
    values = np.ravel(named[0] if y is None else y)
    return {"string": "text", "boolean": "bool"}.get(pd.api.types.infer_dtype(values))


def read_for_model(X: Any, y: Any, schema: Schema, keep: tuple[str, ...] = ()) -> tuple[Dataset, dict[str, list[str]]]:
    """The rows as a trained model needs them, and the text of the `keep` columns."""
    is_plain = isinstance(X, np.ndarray) and X.dtype.kind in "iuf" and X.shape[1:] == (schema.width,) and y is None
    if is_plain and not (keep or any(column.categories for column in schema.columns) or np.isinf(X).any()):
        return Dataset(in_form("X", np.require(X, np.float64, ["C", "W", "E"]), schema), None, schema), {}
    if isinstance(X, pd.DataFrame) and isinstance(X.columns, pd.RangeIndex) and "0" not in schema.file_columns:
        X = X.to_numpy()
    rows, like = _rows(X, y), compound.as_read(schema)
    if isinstance(rows, Table) and rows.has_header:
        rows = _renamed(rows, dict(zip(rows.target, like.target)))
    elif isinstance(rows, Numbered) and keep:
        raise InputError("a sparse matrix has no columns to keep")
    dataset, kept = rows_like(rows, like, keep)
    return compound.for_model(dataset, schema), kept


def _renamed(table: Table, names: dict[str, str]) -> Table:
    """y stands for the model's target, whatever it is called."""
    old, reread = {new: name for name, new in names.items()}, table.reread
    assert reread
    columns = {names.get(name, name): cells for name, cells in table.columns.items()}
    return replace(table, columns=columns, reread=lambda name, count: reread(old.get(name, name), count))


def _as_columns(X: Any) -> Any:
    return X if isinstance(X, pd.Series) or np.ndim(X) != 1 else np.reshape(X, (-1, 1))


def write_table(path: Path, X: Any, y: Any = None) -> list[str]:
    """For a command that reads only files. Gives the names of y's columns."""
    X = pd.DataFrame(index=range(np.shape(y)[0] if np.ndim(y) else 0)) if X is None else X
    frame, targets = _joined(_as_columns(X), y)
    has_header = hasattr(X, "columns") or hasattr(X, "name")
    frame.to_csv(path, index=isinstance(frame.index, pd.DatetimeIndex), header=has_header)
    names = frame.columns if has_header else [str(n + 1) for n in range(frame.shape[1])]
    return list(names[frame.shape[1] - targets :])


def write_samples(path: Path, X: Any) -> None:
    """A recording's columns of numbers, as NumPy's arrays."""
    table = table_from_frame(_joined(_as_columns(X), None)[0])
    np.savez(
        path, allow_pickle=False, **{name: table.numbers(name) for name in filter(table.is_numeric, table.columns)}
    )
