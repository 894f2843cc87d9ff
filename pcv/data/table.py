"""A table in memory, whatever file it came from: columns of numbers or of words."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pcv.data.options import Dialect
from pcv.data.spelling import (
    Words,
    excerpt,
    format_number,
    listing,
    name_key,
    read_bare_numbers,
    read_number,
    tidy,
    usual_mark,
)
from pcv.errors import InputError

TARGET_NAMES = ("target", "label", "class", "y")
_FEW = 12  # distinct values that may well be categories
_SAMPLE = 300


@dataclass(frozen=True)
class Table:
    """Columns by name; without a header the names are "1", "2" and so on."""

    source: str  # the file, for messages
    columns: dict[str, np.ndarray | Words]  # numbers are float64, with NaN for a gap
    lines: np.ndarray  # each row's line in the file
    has_header: bool = True
    target: tuple[str, ...] = ()  # as the format declares it
    notes: tuple[str, ...] = ()
    dialect: Dialect = field(default_factory=Dialect)
    nominal: frozenset[str] = frozenset()  # declared to be categories, though they may look like numbers
    spare: frozenset[str] = frozenset()  # declared to be no features
    reread: Callable[[str, int], np.ndarray] | None = None  # the first so many cells of a column, as written
    line_word: str = "line"
    reread_rows: Callable[[np.ndarray], dict[str, np.ndarray]] | None = None  # every column of some rows, in one pass

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: int | np.integer, name: str) -> str:
        return f"{self.source}, {self.line_word} {self.lines[row]}, column {excerpt(name)}"

    def find(self, wanted: str, option: str) -> str:
        """The one column that the user means by a name, a number, `first` or `last`."""
        found = self.select([wanted], option)
        if len(found) != 1:
            raise InputError(f"{option} takes one column, but {wanted!r} gives {len(found)}.")
        return found[0]

    def select(self, wanted: Iterable[str], option: str) -> list[str]:
        """As `find`, but for many columns, and with ranges such as `3-7` and `295-last`."""
        return list(dict.fromkeys(name for item in wanted for name in self._select(str(item), option)))

    def _select(self, wanted: str, option: str) -> list[str]:
        names, key = list(self.columns), name_key(wanted)
        if wanted in self.columns:
            return [wanted]
        if same := [name for name in names if name_key(name) == key]:
            return same
        if re.fullmatch(r"(\d{1,9}|first|last)( ?- ?(\d{1,9}|first|last))?", key):
            ends = [int({"first": 1, "last": len(names)}.get(end, end)) for end in re.split(" ?- ?", key)]
            if 1 <= ends[0] <= ends[-1] <= len(names):
                return names[ends[0] - 1 : ends[-1]]
            raise InputError(f"{option} {wanted}: the columns of {self.source} are numbered from 1 to {len(names)}.")
        if "," in wanted:
            return self.select(wanted.split(","), option)
        close = difflib.get_close_matches(wanted, names, 1)
        hint = f"Did you mean {close[0]!r}?" if close else self.describe_columns()
        raise InputError(f"{option}: {self.source} has no column {wanted!r}. {hint}")

    def describe_columns(self) -> str:
        if self.has_header:
            return f"Its columns are {listing(list(self.columns), 40)}."
        return f"It has no header, so its columns are numbered from 1 to {len(self.columns)}."

    def text(self, name: str) -> list[str]:
        """A column's cells as the file spells them."""
        if self.reread:
            return self.reread(name, len(self)).tolist()
        return self.words(name).tolist()

    def text_of(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Some rows' cells as the file spells them, by column."""
        if self.reread_rows:
            return self.reread_rows(rows)
        return {name: np.array(self.text(name), object)[rows] for name in self.columns}

    def words(self, name: str) -> Words:
        """A column as words; equal numbers are one word, spelled as in their first row."""
        cells = self.columns[name]
        if isinstance(cells, Words):
            return cells
        if self.reread and (np.isnan(cells).any() or np.abs(cells).max() >= 2**53):  # floats lose the difference
            return as_words(self.reread(name, len(self)))
        numbers, firsts, codes = np.unique(cells, return_index=True, return_inverse=True)
        if self.reread:
            return Words([tidy(cell) for cell in self.reread(name, firsts.max() + 1)[firsts]], codes)
        return Words([format_number(number) for number in numbers], codes)

    def numbers(self, name: str) -> np.ndarray:
        """A column as finite numbers and gaps, or an error that names the first other cell."""
        cells = self.columns[name]
        if isinstance(cells, Words):
            words, (cells, strays, in_doubt) = cells, _read_numbers(cells, self.dialect.decimal)
            if strays.any():
                row = strays.argmax()
                value = excerpt(words.values[words.codes[row]])
                if in_doubt[row]:
                    raise InputError(
                        f"{self.where(row, name)}: the comma in '{value}' may mark decimals or thousands."
                        " Give --decimal , or --decimal . to say which."
                    )
                raise InputError(
                    f"{self.where(row, name)}: '{value}' is not a number. Correct it, empty the cell to make it a gap,"
                    " or leave the column out."
                )
        if np.isinf(cells).any():
            raise InputError(
                f"{self.where(np.isinf(cells).argmax(), name)}: the number is infinite. Correct it, or empty the cell"
                " to make it a gap."
            )
        return cells

    def is_numeric(self, name: str) -> bool:
        """Whether a column is meant to hold numbers, even if some cells don't."""
        cells = self.columns[name]
        if name in self.nominal:
            return False
        if not isinstance(cells, Words):
            return True
        if not _has_numbers(cells):
            return False
        numbers, strays, in_doubt = _read_numbers(cells, self.dialect.decimal)
        good, strays = ~np.isnan(numbers) | in_doubt, strays & ~in_doubt
        kinds, stray_kinds = len(np.unique(cells.codes[good])), len(np.unique(cells.codes[strays]))
        if strays.sum() <= max(1, good.sum() // 20):
            return bool(good.sum() > strays.sum())
        # Many words among numbers: "2, 4, more" are categories and ticket codes are text, but "<0.1" is a stray.
        return kinds > _FEW and kinds > 4 * stray_kinds


def as_words(cells: Any) -> Words:
    """Tidy words from an array of strings."""
    import pandas as pd

    codes, values = pd.factorize(np.asarray(cells, object))
    joined = "\n" + "\n".join(values) + "\n"
    if joined.isascii() and not any(mark in joined for mark in ("\n ", " \n", "\t", "'", "\n\n")):
        return Words(values.tolist(), codes)
    merged, tidied = pd.factorize(np.array([tidy(value) for value in values], object))
    return Words(tidied.tolist(), merged[codes])


def typed(words: Words, decimal: str | None) -> np.ndarray | Words:
    """Numbers, if every cell is a number or a gap, however spelled."""
    if not all(read_number(word, ".") or read_number(word, ",") for word in words.values[:_SAMPLE]):
        return words
    numbers, strays, _ = _read_numbers(words, decimal)
    return words if strays.any() else numbers


def _has_numbers(words: Words) -> bool:
    sample = words.values[:: len(words.values) // _SAMPLE + 1]
    return any(read_number(word, ".") or read_number(word, ",") for word in sample)


def _read_numbers(words: Words, decimal: str | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row: its number, whether it holds none, and whether that is for want of the decimal mark."""
    mark = decimal or usual_mark(words.values[:_SAMPLE]) or usual_mark(word for word in words.values if "," in word)
    bare = read_bare_numbers(words.values, mark or ".")
    if bare is not None and (mark or "," not in "".join(words.values)):
        return bare[words.codes], np.zeros(len(words.codes), bool), np.zeros(len(words.codes), bool)
    read = [read_number(word, mark or ".") for word in words.values]
    numbers = np.array([item[0] if item else np.nan for item in read])
    units = [item[1] if item and not np.isnan(item[0]) else None for item in read]
    usual = Counter(unit for unit in units if unit is not None).most_common(1)
    strays = np.array([item is None or unit not in (None, usual and usual[0][0]) for item, unit in zip(read, units)])
    in_doubt = ~strays & np.array([not mark and "," in word for word in words.values])
    strays |= in_doubt
    numbers[strays] = np.nan
    return numbers[words.codes], strays[words.codes], in_doubt[words.codes]


def unique_names(names: Sequence[str]) -> list[str]:
    """Column names, with the empty and the repeated ones told apart as pandas does."""
    taken: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for place, written in enumerate(names):
        name = base = " ".join(tidy(written).split()) or f"Unnamed: {place}"
        while name in taken:
            repeats[base] += 1
            name = f"{base}.{repeats[base]}"
        taken[name] = None
    return list(taken)
