"""Finds the table in delimited text: its separator, its header, and the titles and footers around it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pcv.data.headers import Row, column_names, column_shapes, find_header, fit
from pcv.data.options import Dialect
from pcv.data.spelling import counted, decimal_marks, excerpt, shape, tidy
from pcv.errors import InputError

WHITESPACE = " "
_DELIMITERS = ("\t", ";", "|", ",", WHITESPACE)  # of equally good ones, the first wins
_SPELLED = {"\\t": "\t", "tab": "\t", "space": WHITESPACE, "whitespace": WHITESPACE, "comma": ",", "semicolon": ";"}
_TOTAL = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|average|mean|合计|总计", re.I)
_SAMPLE_ROWS = 80


@dataclass(frozen=True)
class Layout:
    delimiter: str
    width: int  # fields in a row
    names: list[str] | None  # None without a header
    start: int  # the rows lie between these offsets
    stop: int
    decimal: str | None = None
    quote: str = '"'
    notes: tuple[str, ...] = ()
    asides: tuple[bytes, ...] = ()  # how the lines among the rows begin that are no rows


def split_fields(text: str, delimiter: str, quote: str = '"') -> Any:
    if delimiter == WHITESPACE:
        text = re.sub(r" +$", "", text.replace("\t", " "), flags=re.M)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return csv.reader(io.StringIO(text), delimiter=delimiter, quotechar=quote, skipinitialspace=True)


def find_layout(
    source: str, data: bytes, dialect: Dialect, names: Collection[str] = (), values: Collection[str] = ()
) -> Layout:
    """`names` and `values` are those of the training file, if known: they tell a header from a row of words."""
    lines = _head(data)
    text, commented = _uncomment(b"".join(lines).decode())
    declared = re.match(r'"?sep=(.)"?\n', text, re.I)
    delimiter = _given_delimiter(dialect) or (declared[1] if declared else _best_delimiter(text, dialect))
    rows = _rows(text, delimiter)[bool(declared) :]
    if not rows:
        raise InputError(f"{source} has no rows.")
    width = _usual_width(rows)
    shapes = column_shapes(rows, width)
    if rows[0].line == commented and len(rows) > 1 and (len(rows[0].cells) != width or fit(rows[0], shapes)[0]):
        rows = rows[1:]
    header, first = find_header(rows, width, shapes, names, values)
    if first == len(rows):
        raise InputError(f"{source} has a header but no rows.")
    start = sum(map(len, lines[: rows[first].line]))
    stop, footer = _find_end(data, start, delimiter, width, shapes)
    skipped = [row.filled()[0] for row in rows[:first] if row is not header]
    notes = [f"Skipped {_lines(skipped)} above the rows."] if skipped else []
    notes += [f"Skipped {_lines(footer)} below the rows."] if footer else []
    decimal = dialect.decimal or _decimal_mark(source, rows[first:], delimiter)
    header_names = column_names(source, header, rows[:first], rows[first:], width) if header else None
    # Joined files repeat their header. A comment is plain only where rows begin with a number or a date.
    asides = [lines[header.line]] if header and width > 1 else []
    asides += [b"# ", b"##"] if 0 in shapes else []
    return Layout(delimiter, width, header_names, start, stop, decimal, notes=tuple(notes), asides=tuple(asides))


def _head(data: bytes) -> list[bytes]:
    """The first lines: enough to reach well past any titles, and few if they are long."""
    lines: list[bytes] = []
    rows = size = 0
    for line in io.BytesIO(data):
        lines.append(line)
        rows += bool(line.strip(b" \t\n,;")) and not line.startswith(b"#")
        size += len(line)
        if rows >= _SAMPLE_ROWS or (rows >= 12 and size > 1 << 15):
            break
    return lines


def _uncomment(text: str) -> tuple[str, int]:
    """Empty the comments at the top, except the last, where NumPy puts the header; and that one's line."""
    comments = re.match(r"((?:#(?:[ #].*)?\n|\n)*)# +(?!of )", text)
    if not comments:
        return text, -1
    return "\n" * comments[1].count("\n") + text[comments.end() :], comments[1].count("\n")


def _given_delimiter(dialect: Dialect) -> str | None:
    if dialect.decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be a point or a comma, not {dialect.decimal!r}.")
    delimiter = _SPELLED.get(dialect.delimiter or "", dialect.delimiter)
    if delimiter and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
        raise InputError(f"--delimiter must be one ASCII character, `tab` or `space`, not {delimiter!r}.")
    return delimiter


def _rows(text: str, delimiter: str) -> list[Row]:
    reader, rows, line = split_fields(text, delimiter), [], 0
    for fields in reader:
        if any(cells := list(map(tidy, fields))):
            rows.append(Row(line, cells))
        line = reader.line_num
    return rows


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows[len(rows) // 2 :])
    overall = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], overall[width], width))


def _some(cells: list[str]) -> list[str]:
    return cells if len(cells) <= 16 else cells[:8] + cells[-8:]


def _best_delimiter(text: str, dialect: Dialect) -> str:
    """The one that gives rows of equal width, with the most cells that are numbers or dates."""

    def merit(delimiter: str) -> float:
        if delimiter == dialect.decimal and '"' not in text:
            return 0
        if (delimiter not in text and delimiter != WHITESPACE) or not (rows := _rows(text, delimiter)):
            return 0
        width = _usual_width(rows)
        shapes = [shape(cell) for row in rows[-8:] for cell in _some(row.filled())]
        even = sum(len(row.cells) == width for row in rows) / len(rows)
        return (even + 1 - shapes.count("word") / len(shapes)) * (width > 1)

    best = max(_DELIMITERS, key=merit)
    return best if merit(best) else "\t"


def _decimal_mark(source: str, rows: list[Row], delimiter: str) -> str | None:
    """The mark of the whole file; None leaves it to each column."""
    marks = decimal_marks(cell for row in rows for cell in _some(row.cells))
    if not marks and delimiter == ";":  # such files come from both conventions
        for row in rows:
            if dotted := [cell for cell in _some(row.cells) if re.fullmatch(r"[-+]?\d+\.\d{3}", cell)]:
                raise InputError(
                    f"{source}, line {row.line + 1}: the point in '{dotted[0]}' may mark decimals or thousands. Give"
                    " --decimal . or --decimal , to say which."
                )
    return next(iter(marks)) if len(marks) == 1 else None


def _find_end(data: bytes, start: int, delimiter: str, width: int, shapes: dict[int, str]) -> tuple[int, list[str]]:
    """Where the rows end, and the totals and remarks below them."""
    stop = len(data)
    footer: list[str] = []
    while (begin := data.rfind(b"\n", start, stop - 1) + 1) and len(footer) < 20:
        line = data[begin:stop]
        if line.count(b'"') % 2:
            break
        for row in islice(_rows(line.decode(), delimiter), 1):
            label, (fits, misfits) = row.filled()[0], fit(row, shapes)
            is_remark = len(row.cells) < width or misfits > 1 or (misfits and len(row.filled()) == 1 < width)
            is_remark = is_remark and not fits and shape(label) == "word"
            if not (is_remark or _TOTAL.fullmatch(label.rstrip(": "))) or _starts_a_row(data, label, start, begin):
                return stop, footer
            footer.insert(0, label)
        stop = begin
    return stop, footer


def _starts_a_row(data: bytes, label: str, start: int, stop: int) -> bool:
    return bool(re.compile(rb"(?m)^\W*" + re.escape(label.encode()) + rb"\W").search(data, start, stop))


def _lines(starts: list[str]) -> str:
    return f"{counted(len(starts), 'line')} ('{excerpt(starts[0])}'{', ...' * (len(starts) > 1)})"
