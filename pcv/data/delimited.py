"""Parses the rows of delimited text, once its layout is known."""

import io
import re
import warnings
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pcv.data.headers import uneven_row
from pcv.data.layout import WHITESPACE, Layout, split_fields
from pcv.data.limits import check_shape
from pcv.data.options import Dialect
from pcv.data.spelling import GAPS, Words, counted
from pcv.data.table import Table, as_words, typed
from pcv.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_GAP_SPELLINGS = {spelled for gap in GAPS for spelled in (gap, gap.upper(), gap.title())} | {"NaN"}
_SMALL = 1 << 22  # bytes that numpy parses sooner than pandas is imported


def parse_rows(source: str, data: bytes, layout: Layout, dialect: Dialect) -> Table:
    rows = _Rows(source, data, layout)
    check_shape(source, rows.line_count, layout.width)
    names = layout.names or [str(number + 1) for number in range(layout.width)]
    cells = rows.plain_numbers() or rows.any_cells()
    # Separators at the ends of the lines make no column.
    while len(cells) > 1 and (not layout.names or names[-1].startswith("Unnamed: ")) and _is_empty(cells[-1]):
        names, cells = names[:-1], cells[:-1]
    if not len(rows.kept):
        raise InputError(f"{source} has no rows.")
    skipped = f"Skipped {counted(rows.skipped, 'line')} among the rows: comments, or the header again."
    return Table(
        source,
        dict(zip(names, _without_fillers(cells))),
        rows.first_line + rows.lines[rows.kept],
        has_header=layout.names is not None,
        notes=layout.notes + (skipped,) * bool(rows.skipped),
        dialect=replace(dialect, decimal=layout.decimal),
        reread=lambda name, count: rows.text(names.index(name), count),
        reread_rows=lambda chosen: dict(zip(names, rows.text_of(chosen).T)),
    )


def _without_fillers(cells: list[np.ndarray | Words]) -> list[np.ndarray | Words]:
    """In a row such as `-,-,-` or `NA,NA,NA`, the text columns have gaps too, and no new word."""
    numbers = [column for column in cells if not isinstance(column, Words)]
    if len(numbers) in (0, len(cells)):
        return cells
    rows = np.flatnonzero(np.isnan(numbers[0]))
    for column in cells:
        if len(rows):
            rows = rows[column.among(GAPS)[column.codes[rows]] if isinstance(column, Words) else np.isnan(column[rows])]
    return [column.blanked(rows) if len(rows) and isinstance(column, Words) else column for column in cells]


def _is_empty(cells: np.ndarray | Words) -> bool:
    return not isinstance(cells, Words) and bool(np.isnan(cells).all())


class _Rows:
    """The text of the rows. A record is a row or an empty line; a line break in quotes makes it span lines."""

    def __init__(self, source: str, data: bytes, layout: Layout) -> None:
        self.source, self.layout = source, layout
        self.body, self.skipped = data[layout.start : layout.stop], 0
        for aside in layout.asides:  # emptied, so that every line keeps its number
            if aside[:1] in self.body and aside in self.body:  # one byte is ruled out twenty times sooner
                self.body, count = re.subn(rb"(?m)^(?=%b).*" % re.escape(aside), b"", self.body)
                self.skipped += count
        self.first_line = data.count(b"\n", 0, layout.start) + 1
        self.line_count = self.body.count(b"\n")
        self.lines = self.kept = np.arange(0)  # each record's line, and the records that are rows
        self.is_plain = False

    def plain_numbers(self) -> list[np.ndarray | Words]:
        """The columns of a small table of nothing but numbers, without the time it takes to import pandas."""
        if len(self.body) > _SMALL or self.layout.decimal == ",":
            return []
        try:
            numbers = self._loadtxt()
        except ValueError:
            return []
        if numbers.shape != (self.line_count, self.layout.width):
            return []
        self.lines = self.kept = np.arange(self.line_count)
        self.is_plain = True
        return list(numbers.T)

    def _loadtxt(self, **options: Any) -> np.ndarray:
        delimiter = None if self.layout.delimiter == WHITESPACE else self.layout.delimiter
        with warnings.catch_warnings(action="ignore"):
            return np.loadtxt(io.BytesIO(self.body), delimiter=delimiter, comments=None, ndmin=2, **options)

    def any_cells(self) -> list[np.ndarray | Words]:
        read = partial(self._read_csv, na_values=_GAP_SPELLINGS, decimal=self.layout.decimal or ".")
        try:
            frame = read()
        except InputError:
            self._trim_stray_separators()
            frame = read()
        self.lines = np.arange(len(frame)) if len(frame) == self.line_count else self._record_lines()
        self.kept = self._full_records(frame)
        rows = slice(None) if len(self.kept) == len(frame) else self.kept
        textual = [place for place, dtype in enumerate(frame.dtypes) if dtype.kind not in "iufb"]
        # In these, pandas took words such as "None" for gaps, or read some of the cells as numbers.
        blurred = [place for place in textual if frame[place].dtype == object or frame[place].hasnans]
        if blurred:
            frame[blurred] = self._read_csv(usecols=blurred, dtype=object, na_filter=False)
        cells = {place: typed(as_words(frame[place].to_numpy()[rows]), self.layout.decimal) for place in textual}
        return [
            cells[place] if place in cells else column.to_numpy(float)[rows]
            for place, (_, column) in enumerate(frame.items())
        ]

    def _trim_stray_separators(self) -> None:
        """Some lines may end in empty cells past the last column."""
        mark = re.escape(self.layout.delimiter.encode())
        cell = b'(?:"[^"\\n]*+"|[^%b"\\n]*+)' % mark
        row = b"(?m)^((?:%b%b){%d}%b)%b++$" % (cell, mark, self.layout.width - 1, cell, mark)
        self.body = re.sub(row, rb"\1", self.body)

    def text(self, place: int, count: int) -> np.ndarray:
        if self.is_plain:
            return self._loadtxt(dtype=object, usecols=[place], max_rows=count)[:, 0]
        records = self.kept[:count]
        frame = self._read_csv(usecols=[place], dtype=object, na_filter=False, nrows=records[-1] + 1)
        return frame[place].to_numpy()[records]

    def text_of(self, rows: np.ndarray) -> np.ndarray:
        records, order = np.unique(self.kept[rows], return_inverse=True)
        lines, starts = io.BytesIO(self.body).readlines(), np.append(self.lines, self.line_count)
        body = b"".join(line for record in records for line in lines[starts[record] : starts[record + 1]])
        return self._read_csv(body, dtype=object, na_filter=False).to_numpy()[order]

    def _read_csv(self, body: bytes | None = None, **options: Any) -> "pd.DataFrame":
        import pandas as pd

        layout = self.layout
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                warnings.simplefilter("error", pd.errors.ParserWarning)
                return pd.read_csv(
                    io.BytesIO(body or self.body),
                    sep=r"\s+" if layout.delimiter == WHITESPACE else layout.delimiter,
                    quotechar=layout.quote,
                    names=range(layout.width),
                    index_col=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    keep_default_na=False,
                    **options,
                )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            raise self._explain(str(error)) from error

    def _records(self) -> tuple[np.ndarray, np.ndarray]:
        """Each record's line and its number of fields. Slow, and so only for unusual files."""
        reader = split_fields(self.body.decode(), self.layout.delimiter, self.layout.quote)
        ends, widths = np.array([(reader.line_num, len(fields)) for fields in reader]).T
        return np.append(0, ends[:-1]), widths

    def _record_lines(self) -> np.ndarray:
        lines, _ = self._records()
        spans = np.diff(lines, append=self.line_count)
        text = self.body.split(b"\n")
        # Two stray quotes would swallow the rows between them.
        for line, span in zip(lines[spans > 1], spans[spans > 1]):
            separators = [part.count(self.layout.delimiter.encode()) for part in text[line : line + span]]
            if min(separators) >= self.layout.width - 1 > 1:
                raise self._open_quote(line)
        return lines

    def _open_quote(self, line: int) -> InputError:
        return InputError(f"{self.source}, line {self.first_line + line}: a quote is not closed. Close or remove it.")

    def _explain(self, complaint: str) -> InputError:
        lines, widths = self._records()
        if "EOF inside string" in complaint or widths.max() <= self.layout.width:
            return self._open_quote(lines[-1])
        record = (widths > self.layout.width).argmax()
        return uneven_row(self.source, self.first_line + lines[record], widths[record], self.layout.width)

    def _has_every_separator(self) -> bool:
        layout = self.layout
        if layout.delimiter == WHITESPACE or layout.quote.encode() in self.body:
            return False
        return self.body.count(layout.delimiter.encode()) == (layout.width - 1) * self.line_count

    def _full_records(self, frame: "pd.DataFrame") -> np.ndarray:
        """The records that aren't empty. One that ends early is an error, since its cells may have shifted."""
        kept = np.ones(len(frame), bool)
        last = frame[self.layout.width - 1]
        suspects = np.flatnonzero(last.isna())
        if len(suspects) and self._has_every_separator():
            suspects = suspects[frame.iloc[suspects].isna().all(axis=1)]
        if len(suspects):
            text = np.array(self.body.decode().split("\n"), object)
            spans = np.diff(self.lines, append=self.line_count)
            suspects = suspects[spans[suspects] == 1]
            lines = text[self.lines[suspects]]
            is_blank = re.compile(rf'[\s"{re.escape(self.layout.delimiter)}]*').fullmatch
            kept[suspects] = ~np.fromiter(map(bool, map(is_blank, lines)), bool)
            if self.layout.width == 1:
                kept[suspects] |= lines == '""'
            fields = split_fields("\n".join(lines) + "\n", self.layout.delimiter, self.layout.quote)
            widths = np.fromiter(map(len, fields), int)[: len(suspects)]
            needed = self.layout.width - (widths.max(initial=0) == self.layout.width and not last.count())
            short = np.flatnonzero(kept[suspects] & (widths < needed))
            if len(short):
                line = self.first_line + self.lines[suspects[short[0]]]
                raise uneven_row(self.source, line, widths[short[0]], self.layout.width)
        return np.flatnonzero(kept)
