"""Tells a table's header from its titles and its rows, by what its columns look like."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from pcv.data.spelling import counted, name_key, shape
from pcv.data.table import TARGET_NAMES, unique_names
from pcv.errors import InputError

_USUAL_NAMES = frozenset({*TARGET_NAMES, "id", "date", "close"})


@dataclass(frozen=True)
class Row:
    line: int  # from 0
    cells: list[str]

    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def column_shapes(rows: list[Row], width: int) -> dict[int, str]:
    """The columns of numbers or dates, by place."""
    body = [row.cells for row in rows[len(rows) // 2 :] if len(row.cells) == width][-15:]
    shapes = {}
    for place in range(width) if width <= 60 else [*range(40), *range(width - 20, width)]:
        seen = Counter(own for cells in body if (own := shape(cells[place])) != "gap")
        if seen and (usual := max(seen, key=lambda own: (seen[own], own != "word"))) != "word":
            shapes[place] = usual
    return shapes


def fit(row: Row, shapes: dict[int, str]) -> tuple[int, int]:
    """How many of a row's cells have the shape of their column, and how many have another."""
    found = [(shape(row.cells[place]), usual) for place, usual in shapes.items() if place < len(row.cells)]
    return sum(own == usual for own, usual in found), sum(own not in (usual, "gap") for own, usual in found)


def find_header(
    rows: list[Row], width: int, shapes: dict[int, str], names: Collection[str], values: Collection[str]
) -> tuple[Row | None, int]:
    """The row of names, if any, and the place of the first row of data."""
    names = _USUAL_NAMES | set(map(name_key, names))
    headers: list[Row] = []
    first = 0
    for place, row in enumerate(rows):
        fits, misfits = fit(row, shapes)
        below = [other for other in rows[place + 1 :] if len(other.cells) == width]
        is_title = len(row.filled()) <= width / 2 or len(row.cells) != width
        if not headers and not is_title and _looks_like_names(row, below, shapes, names, values):
            headers.append(row)
        elif (headers or fits or is_title or _plain_numbers(row)) and _has_category(row, below):
            break
        elif misfits and misfits >= fits:
            if len(row.filled()) > 1 or width == 1:
                headers.append(row)
            elif fits:
                break
        elif fits and (len(row.cells) == width or shape(row.cells[0]) != "word"):
            if headers or not is_title or shape(row.cells[0]) != "word" or not _header_follows(below, shapes):
                break
        elif (headers and len(row.cells) == width) or not is_title:
            break
        first = place + 1

    def merit(row: Row) -> tuple[bool, bool, int]:
        words = {cell for cell in row.filled() if cell[0] not in "[("}  # units come in brackets
        return len(row.cells) == width, any(name_key(cell) in names for cell in words), len(words)

    header = max(headers, key=merit, default=None)
    if header and len(header.cells) != width:  # of lines that don't fit the rows, the nearest is meant for them
        header = headers[-1]
    return header, first


def _has_category(row: Row, below: list[Row]) -> bool:
    """Whether one of its words comes again in rows of data."""
    words = [(place, cell) for place, cell in enumerate(row.cells[:200]) if shape(cell) == "word"]
    return any(other.cells[place : place + 1] == [cell] for other in below for place, cell in words)


def _header_follows(rows: list[Row], shapes: dict[int, str]) -> bool:
    return any(fit(row, shapes) == (0, len(shapes)) for row in rows[:10])


def _looks_like_names(
    row: Row, below: list[Row], shapes: dict[int, str], names: Collection[str], values: Collection[str]
) -> bool:
    """For headers that differ little from the rows: words above words, or numbers such as wavelengths."""
    words = {place: cell for place, cell in enumerate(row.cells) if shape(cell) == "word"}
    if any(cell in values for cell in words.values()):
        return False
    known = [
        cell if len(cell) > 1 and name_key(cell) in names and place in words else ""
        for place, cell in enumerate(row.cells)
    ]
    if any(known) and not _has_category(Row(row.line, known), below):
        return True
    if _has_category(row, below):
        return False
    if not shapes:
        return True
    numbers = _plain_numbers(row)
    if len(numbers) < (2 if words else 3):
        return False
    unlike_rows = len(numbers) > 5 or all("." in "".join(other.cells) for other in below[:5])
    is_counting = numbers == list(range(len(numbers))) and unlike_rows
    if numbers == [numbers[0] + step for step in range(len(numbers))] and 1900 < numbers[0] < 2100 and words:
        return not any(1800 < number < 2200 for other in below for number in _plain_numbers(other)[:1])  # years
    if all(_rises(_plain_numbers(other)) for other in below[:5]):
        return False
    return is_counting or (_rises(numbers) and len(numbers) >= (3 if set(words) & set(shapes) else 12))


def _plain_numbers(row: Row) -> list[float]:
    return [float(cell) for cell in row.cells if re.fullmatch(r"\d+(\.\d+)?", cell)]


def _rises(numbers: list[float]) -> bool:
    return all(a < b for a, b in pairwise(numbers)) or all(a > b for a, b in pairwise(numbers))


def column_names(source: str, header: Row, above: list[Row], body: list[Row], width: int) -> list[str]:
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
    return len(set(cells)) == len(cells) and all(shape(cell) == "word" for cell in cells)


def uneven_row(source: str, line: int, found: int, expected: int, other: str = "the other rows have") -> InputError:
    return InputError(
        f"{source}, line {line}: {counted(found, 'field')}, but {other} {expected}. The line is cut short or"
        " its separators are broken, as when commas also mark decimals. Mend or export the file again, or give"
        " --delimiter and --decimal."
    )
