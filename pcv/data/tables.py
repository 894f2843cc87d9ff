"""Reads a table from any format that holds one."""

import csv
import io
import warnings
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pcv.data.arff import read_arff
from pcv.data.arrays import array_table, read_arrays
from pcv.data.dataset import Schema
from pcv.data.delimited import parse_rows
from pcv.data.layout import find_layout
from pcv.data.options import Dialect
from pcv.data.source import Source, open_source, unless_damaged
from pcv.data.spelling import Words, excerpt, usual_mark
from pcv.data.table import Table, as_words, typed, unique_names
from pcv.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def read_table(path: Path, dialect: Dialect = Dialect()) -> Table:
    return table_from_source(open_source(path, dialect), dialect)


def table_from_source(source: Source, dialect: Dialect, like: Schema | None = None, names: Sequence[str] = ()) -> Table:
    """The training file's schema and the column names that the user gave help to find the header."""
    name = str(source.path)
    if source.format == "libsvm":
        raise InputError(f"{name} is LIBSVM text, but a table with columns is needed here.")
    if source.format == "arff":
        return read_arff(name, source.data, dialect)
    if source.format == "delimited":
        return _delimited_table(name, source.data, dialect, like, names)
    if source.format == "xlsx":
        rows, notes = _sheet_rows(source)
        written = (cell.strip() for row in rows[:100] for cell in row if isinstance(cell, str))
        dialect = replace(dialect, delimiter=",", decimal=dialect.decimal or usual_mark(written))
        table = _delimited_table(name, _as_csv(rows, dialect.decimal or "."), dialect, like, names)
        return replace(table, notes=notes + table.notes, line_word="row")
    return replace(array_table(name, read_arrays(source)), dialect=dialect)


def _delimited_table(source: str, data: bytes, dialect: Dialect, like: Schema | None, names: Sequence[str]) -> Table:
    names = like.file_columns if like and like.has_header else names
    values = {*like.labels, *(word for column in like.columns for word in column.categories)} if like else ()
    layout = find_layout(source, data, dialect, names, values)
    table = parse_rows(source, data, layout, dialect)
    may_be_whole = like and len(table.columns) < layout.width == len(like.file_columns) and not table.has_header
    if like and may_be_whole and like.file_columns[-1] not in like.target:
        raise InputError(
            f"{source}: every line ends in a separator, so either the last column is empty or the target is left out."
            " Remove those separators, or write NA in the empty cells."
        )
    return table


def _sheet_rows(source: Source) -> tuple[list[tuple[Any, ...]], tuple[str, ...]]:
    """The rows of the first sheet that isn't a cover page, and a note if there was a choice."""
    import openpyxl

    with unless_damaged(source.path), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(source.stream(), read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in [*sheets, sheets[0]]:
            sheet.reset_dimensions()  # some programs record a wrong size
            rows = list(sheet.values)
            if len(rows) > 20 or sum(isinstance(cell, int | float) for row in rows for cell in row) > 3:
                break
    return rows, (f"Read the sheet '{excerpt(sheet.title)}', one of {len(sheets)}.",) if len(sheets) > 1 else ()


def _as_csv(rows: list[tuple[Any, ...]], decimal: str) -> bytes:
    """A sheet as text, so that titles, gaps and numbers typed as text follow the same rules."""

    def spell(cell: Any) -> Any:
        if isinstance(cell, datetime):
            return str(cell).removesuffix(" 00:00:00")
        return repr(cell).replace(".", decimal) if isinstance(cell, float) else cell

    used = [column for column in zip_longest(*rows) if column.count(None) < len(column)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*(map(spell, column) for column in used)))
    return text.getvalue().encode()


def table_from_frame(frame: "pd.DataFrame", source: str = "the data frame") -> Table:
    """A user's data frame; its index is left out, unless it holds dates."""
    import pandas as pd

    if frame.empty:
        raise InputError(f"{source} has no rows.")
    has_header = not isinstance(frame.columns, pd.RangeIndex)
    if isinstance(frame.index, pd.DatetimeIndex):
        frame, has_header = frame.reset_index(names=frame.index.name or "date", allow_duplicates=True), True
    names = unique_names([str(name if has_header else place + 1) for place, name in enumerate(frame.columns)])
    series = dict(zip(names, (column for _, column in frame.items())))
    return Table(
        source,
        {name: _frame_column(column) for name, column in series.items()},
        np.arange(1, len(frame) + 1),
        has_header,
        nominal=frozenset(name for name, column in series.items() if isinstance(column.dtype, pd.CategoricalDtype)),
        reread=lambda name, count: _as_text(series[name].iloc[:count]),
        line_word="row",
    )


def _as_text(column: "pd.Series[Any]") -> np.ndarray:
    return column.astype(str).fillna("").to_numpy(object)


def _frame_column(column: "pd.Series[Any]") -> np.ndarray | Words:
    if column.dtype.kind in "iufb":
        return column.to_numpy(float, na_value=np.nan)
    return typed(as_words(_as_text(column)), None)
