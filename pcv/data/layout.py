"""Finds the table in delimited text: its separator, its header, and the titles and footers around it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise

from pcv.data import spelling
from pcv.data.options import Dialect
from pcv.data.spelling import decimal_marks, excerpt, name_key, tidy
from pcv.data.table import TARGET_NAMES, unique_names
from pcv.errors import InputError

WHITESPACE = " "
_DELIMITERS = ("\t", ";", "|", ",", WHITESPACE)  # of equally good ones, the first wins
_SPELLED = {"\\t": "\t", "tab": "\t", "space": WHITESPACE, "whitespace": WHITESPACE, "comma": ",", "semicolon": ";"}
_USUAL_NAMES = frozenset({*TARGET_NAMES, "id", "date", "close"})
_TOTAL = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|average|mean|合计|总计", re.I)
_SAMPLE_ROWS = 80
_shape = lru_cache(4096)(spelling.shape)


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


@dataclass(frozen=True)
class _Row:
    line: int  # from 0
    cells: list[str]

    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def split_fields(text: str, delimiter: str, quote: str = '"') -> "csv._reader":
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
    shapes = _column_shapes(rows, width)
    if rows[0].line == commented and len(rows) > 1 and (len(rows[0].cells) != width or _fit(rows[0], shapes)[0]):
        rows = rows[1:]
    header, first = _find_header(rows, width, shapes, _USUAL_NAMES | set(map(name_key, names)), values)
    if first == len(rows):
        raise InputError(f"{source} has a header but no rows.")
    start = sum(map(len, lines[: rows[first].line]))
    stop, footer = _find_end(data, start, delimiter, width, shapes)
    skipped = [row.filled()[0] for row in rows[:first] if row is not header]
    notes = [f"Skipped {_lines(skipped)} above the rows."] if skipped else []
    notes += [f"Skipped {_lines(footer)} below the rows."] if footer else []
    decimal = dialect.decimal or _decimal_mark(source, rows[first:], delimiter)
    header_names = _names(source, header, rows[:first], rows[first:], width) if header else None
    return Layout(delimiter, width, header_names, start, stop, decimal, notes=tuple(notes))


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


def _rows(text: str, delimiter: str) -> list[_Row]:
    reader, rows, line = split_fields(text, delimiter), [], 0
    for fields in reader:
        if any(cells := list(map(tidy, fields))):
            rows.append(_Row(line, cells))
        line = reader.line_num
    return rows


def _usual_width(rows: list[_Row]) -> int:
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
        shapes = [_shape(cell) for row in rows[-8:] for cell in _some(row.filled())]
        even = sum(len(row.cells) == width for row in rows) / len(rows)
        return (even + 1 - shapes.count("word") / len(shapes)) * (width > 1)

    best = max(_DELIMITERS, key=merit)
    return best if merit(best) else "\t"


def _decimal_mark(source: str, rows: list[_Row], delimiter: str) -> str | None:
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


def _column_shapes(rows: list[_Row], width: int) -> dict[int, str]:
    """The columns of numbers or dates, by place."""
    body = [row.cells for row in rows[len(rows) // 2 :] if len(row.cells) == width][-15:]
    shapes = {}
    for place in range(width) if width <= 60 else [*range(40), *range(width - 20, width)]:
        seen = Counter(shape for cells in body if (shape := _shape(cells[place])) != "gap")
        if seen and (usual := max(seen, key=lambda shape: (seen[shape], shape != "word"))) != "word":
            shapes[place] = usual
    return shapes


def _fit(row: _Row, shapes: dict[int, str]) -> tuple[int, int]:
    """How many of a row's cells have the shape of their column, and how many have another."""
    found = [(_shape(row.cells[place]), shape) for place, shape in shapes.items() if place < len(row.cells)]
    return sum(own == usual for own, usual in found), sum(own not in (usual, "gap") for own, usual in found)


def _find_header(
    rows: list[_Row], width: int, shapes: dict[int, str], names: Collection[str], values: Collection[str]
) -> tuple[_Row | None, int]:
    """The row of names, if any, and the place of the first row of data."""
    headers: list[_Row] = []
    first = 0
    for place, row in enumerate(rows):
        fits, misfits = _fit(row, shapes)
        below = rows[place + 1 :]
        is_title = len(row.filled()) <= width / 2 or len(row.cells) != width
        if not headers and not is_title and _looks_like_names(row, below, shapes, names, values):
            headers.append(row)
        elif (headers or fits or _plain_numbers(row)) and not is_title and _has_category(row, below):
            break
        elif misfits and misfits >= fits:
            if len(row.filled()) > 1 or width == 1:
                headers.append(row)
            elif fits:
                break
        elif fits and (len(row.cells) == width or _shape(row.cells[0]) != "word"):
            if headers or not is_title or _shape(row.cells[0]) != "word" or not _header_follows(below, shapes):
                break
        elif (headers and len(row.cells) == width) or not is_title:
            break
        first = place + 1

    def merit(row: _Row) -> tuple[bool, bool, int]:
        words = {cell for cell in row.filled() if cell[0] not in "[("}  # units come in brackets
        return len(row.cells) == width, any(name_key(cell) in names for cell in words), len(words)

    header = max(headers, key=merit, default=None)
    if header and len(header.cells) != width:  # of lines that don't fit the rows, the nearest is meant for them
        header = headers[-1]
    return header, first


def _has_category(row: _Row, below: list[_Row]) -> bool:
    """Whether one of its words comes again in rows of data."""
    words = [(place, cell) for place, cell in enumerate(row.cells[:200]) if _shape(cell) == "word"]
    return any(other.cells[place : place + 1] == [cell] for other in below for place, cell in words)


def _header_follows(rows: list[_Row], shapes: dict[int, str]) -> bool:
    return any(_fit(row, shapes) == (0, len(shapes)) for row in rows[:10])


def _looks_like_names(
    row: _Row, below: list[_Row], shapes: dict[int, str], names: Collection[str], values: Collection[str]
) -> bool:
    """For headers that differ little from the rows: words above words, or numbers such as wavelengths."""
    words = {place: cell for place, cell in enumerate(row.cells) if _shape(cell) == "word"}
    if any(cell in values for cell in words.values()) or _has_category(row, below):
        return False
    if not shapes or any(name_key(cell) in names and len(cell) > 1 for cell in words.values()):
        return True
    numbers = _plain_numbers(row)
    if len(numbers) < (2 if words else 3) or all(_rises(_plain_numbers(other)) for other in below[:5]):
        return False
    unlike_rows = len(numbers) > 5 or all("." in "".join(other.cells) for other in below[:5])
    is_counting = numbers == list(range(len(numbers))) and unlike_rows
    return is_counting or (_rises(numbers) and len(numbers) >= (3 if set(words) & set(shapes) else 12))


def _plain_numbers(row: _Row) -> list[float]:
    return [float(cell) for cell in row.cells if re.fullmatch(r"\d+(\.\d+)?", cell)]


def _rises(numbers: list[float]) -> bool:
    return all(a < b for a, b in pairwise(numbers)) or all(a > b for a, b in pairwise(numbers))


def _names(source: str, header: _Row, above: list[_Row], body: list[_Row], width: int) -> list[str]:
    names = list(header.cells)
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) < width and not any(cell for row in body for cell in row.cells[len(names) :]):
        names += [""] * (width - len(names))
    if len(names) == width - 1 and _are_row_names([row.cells[0] for row in body]):  # as R writes them
        names.insert(0, "")
    if len(names) != width:
        row = next(row for row in body if len(row.cells) == width)
        raise uneven_row(source, row.line + 1, width, len(names), f"the header on line {header.line + 1} has")
    if above[-1].line > header.line and above[-1].filled() == above[-1].cells[:1]:  # pandas' name for its index
        names[0] = above[-1].cells[0]
    return unique_names(names)


def _are_row_names(cells: list[str]) -> bool:
    if all(cell.isdecimal() for cell in cells):
        return all(int(a) < int(b) for a, b in pairwise(cells)) and int(cells[0]) <= 1
    return len(set(cells)) == len(cells) and all(_shape(cell) == "word" for cell in cells)


def uneven_row(source: str, line: int, found: int, expected: int, other: str = "the other rows have") -> InputError:
    return InputError(
        f"{source}, line {line}: {spelling.counted(found, 'field')}, but {other} {expected}. The line is cut short or"
        " its separators are broken, as when commas also mark decimals. Mend or export the file again, or give"
        " --delimiter and --decimal."
    )


def _find_end(data: bytes, start: int, delimiter: str, width: int, shapes: dict[int, str]) -> tuple[int, list[str]]:
    """Where the rows end, and the totals and remarks below them."""
    stop = len(data)
    footer: list[str] = []
    while (begin := data.rfind(b"\n", start, stop - 1) + 1) and len(footer) < 20:
        line = data[begin:stop]
        if line.count(b'"') % 2:
            break
        for row in islice(_rows(line.decode(), delimiter), 1):
            label, (fits, misfits) = row.filled()[0], _fit(row, shapes)
            is_total = _TOTAL.fullmatch(label.rstrip(": ")) and data.find(label.encode(), start, begin) < 0
            is_short = len(row.cells) < width or (misfits and len(row.filled()) == 1 < width)
            if not (is_total or (is_short and not fits and _shape(label) == "word")):
                return stop, footer
            footer.insert(0, label)
        stop = begin
    return stop, footer


def _lines(starts: list[str]) -> str:
    return f"{spelling.counted(len(starts), 'line')} ('{excerpt(starts[0])}'{', ...' * (len(starts) > 1)})"
