"""Files that hold the same cases row for row, each from its own sensor."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, zip_longest
from pathlib import Path

import numpy as np

from pcv.data.dataset import Schema
from pcv.data.load import as_columns, read_rows
from pcv.data.numbered import Numbered
from pcv.data.options import Dialect, Roles
from pcv.data.source import open_source
from pcv.data.spelling import counted, excerpt, match_words
from pcv.data.table import Table
from pcv.errors import InputError

_EMPTY_CELLS = re.compile(rb'[ "]*[,;\t|][ ,;\t|"]*')


@dataclass(frozen=True, eq=False)
class SensorFile:
    path: Path
    rows: Table | Numbered
    places: np.ndarray  # each row's case
    cases: int

    @property
    def table(self) -> Table:
        """For numbered features, just their target."""
        return self.rows if isinstance(self.rows, Table) else self.rows.targets

    def by_case(self, values: np.ndarray) -> np.ndarray:
        """With gaps for the cases that have no row."""
        spread = np.full((self.cases, *values.shape[1:]), np.nan)
        spread[self.places] = values
        return spread


def open_files(paths: Sequence[Path], dialect: Dialect, likes: Sequence[Schema] = ()) -> list[SensorFile]:
    """The reader skips a row of empty cells, but here it is a case that the sensor missed, and keeps its place."""
    files = []
    for path, like in zip_longest(paths, likes):
        rows = as_columns(path, read_rows(path, Roles(), dialect, like), like)
        count = len(rows if isinstance(rows, Table) else rows.targets)
        files.append(SensorFile(path, rows, np.arange(count), count))
    even = len({file.cases for file in files}) == 1
    if len(files) == 1 or (even and all(np.ptp(file.table.lines) < file.cases for file in files)):
        return files
    spaced = [_with_empty_rows(file, dialect) for file in files]
    cases = max(int(file.places[-1]) + 1 for file in spaced)
    if all(file.cases >= cases for file in spaced):
        return [replace(file, cases=cases) for file in spaced]
    if even:
        return files
    other = next(file for file in files if file.cases != files[0].cases)
    raise InputError(
        f"{files[0].path} has {counted(files[0].cases, 'row')} and {other.path} has {other.cases:,}. The files need"
        " the same cases in the same order: where a sensor missed one, write NA in its cells."
    )


def _with_empty_rows(file: SensorFile, dialect: Dialect) -> SensorFile:
    source, lines = open_source(file.path, dialect), file.table.lines
    if source.format == "delimited":
        is_empty = np.fromiter(map(bool, map(_EMPTY_CELLS.fullmatch, source.data.split(b"\n"))), bool)
        first = np.flatnonzero(~is_empty[: lines[0] - 1]).max(initial=-1) + 1  # those above the header don't count
        lines = np.union1d(lines, first + np.flatnonzero(is_empty[first:]) + 1)
    elif source.format == "xlsx":
        lines = np.arange(lines[0], lines[-1] + 1)
    return replace(file, places=np.searchsorted(lines, file.table.lines), cases=len(lines))


def first_difference(one: SensorFile, name: str, other: SensorFile, other_name: str) -> str | None:
    """Where two files' columns part, if they do."""
    _, rows, other_rows = np.intersect1d(one.places, other.places, return_indices=True)
    words, other_words = one.table.words(name), other.table.words(other_name)
    own, theirs = (match_words(each, words.values)[at] for each, at in ((words, rows), (other_words, other_rows)))
    if not len(wrong := np.flatnonzero((own != theirs) & ~np.isnan(own + theirs))):
        return None
    row, other_row = rows[wrong[0]], other_rows[wrong[0]]
    return (
        f"{one.table.where(row, name)} is '{excerpt(words.values[words.codes[row]])}', but "
        f"{other.table.where(other_row, other_name)} is '{excerpt(other_words.values[other_words.codes[other_row]])}'"
    )


def check_same_cases(bookkeeping: Mapping[SensorFile, set[str]]) -> None:
    """Columns such as ids, dates and labels that two files both have must agree, or their rows are out of step."""
    for (one, own), (other, theirs) in combinations(bookkeeping.items(), 2):
        for name in sorted(own & theirs) if one.table.has_header and other.table.has_header else ():
            if difference := first_difference(one, name, other, name):
                raise InputError(f"{difference}. Put the files' rows in one order, or --drop that column.")


def is_present(schema: Schema, features: Sequence[int] | np.ndarray, values: np.ndarray) -> np.ndarray:
    """The rows in which some cell of these features is filled. `values` holds just those features."""
    worded = np.array([bool(column.categories) for column in schema.columns] or [False] * schema.width)
    return (~np.isnan(values) & ((values != 0) | ~worded[schema.owners()[list(features)]])).any(axis=1)
