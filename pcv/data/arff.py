"""The headers of ARFF and KEEL files; their rows are delimited text."""

import re
from dataclasses import replace

from pcv.data.delimited import parse_rows
from pcv.data.layout import WHITESPACE, Layout
from pcv.data.options import Dialect
from pcv.data.table import TARGET_NAMES, Table, unique_names
from pcv.errors import InputError

_ATTRIBUTE = re.compile(r"""^[ \t]*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.I | re.M)
_VALUE = r"""('[^']*'|"[^"]*"|[^,}]+)"""
_SPARSE_ENTRY = re.compile(rf"(\d+)\s+{_VALUE}")


def read_arff(source: str, data: bytes, dialect: Dialect) -> Table:
    data = re.sub(rb"(?m)^[ \t]*%.*", b"", data) if b"%" in data else data
    marker = re.search(rb"(?im)^[ \t]*@data\s*\n", data)
    if not marker or marker.end() == len(data):
        raise InputError(f"{source} has no rows: an ARFF or KEEL file lists them after a line `@data`.")
    head, body = data[: marker.end()], data[marker.end() :]
    attributes = _ATTRIBUTE.findall(head.decode())
    names = unique_names([name.strip('"') for name, _ in attributes])
    kinds = dict(zip(names, (kind for _, kind in attributes)))
    if body.lstrip().startswith(b"{"):
        body = _fill_sparse_rows(source, body.decode(), list(kinds.values())).encode()
    delimiter = "," if b"," in body or len(names) == 1 else WHITESPACE
    quote = '"' if body.count(b'"') > body.count(b"'") else "'"
    layout = Layout(delimiter, len(names), names, len(head), len(head) + len(body), ".", quote)
    table = parse_rows(source, head + body, layout, dialect)

    inputs, outputs = (_listed(table, head.decode(), keyword) for keyword in ("inputs", "outputs"))
    # Weka takes the last attribute for the target.
    target = outputs or [name for name in names if name.casefold() in TARGET_NAMES][-1:] or names[-1:]
    # Two numbers are as good as two categories.
    nominal = {name for name, kind in kinds.items() if kind.startswith("{") and (kind.count(",") > 1 or name in target)}
    spare = set(names) - {*inputs, *target} if inputs else set()
    return replace(table, target=tuple(target), nominal=frozenset(nominal), spare=frozenset(spare))


def _listed(table: Table, head: str, keyword: str) -> list[str]:
    line = re.search(rf"^[ \t]*@{keyword}?\s+(.*\S)", head, re.I | re.M)
    return table.select([name.strip(" '") for name in line[1].split(",")], f"@{keyword}") if line else []


def _fill_sparse_rows(source: str, body: str, kinds: list[str]) -> str:
    """Spell out rows like `{1 x, 4 2.5}`, where an absent cell is 0 or its attribute's first category."""
    absent = [first[1] if (first := re.match(r"\{\s*" + _VALUE, kind)) else "0" for kind in kinds]

    def fill(row: re.Match[str]) -> str:
        cells = absent.copy()
        for place, value in _SPARSE_ENTRY.findall(row[0]):
            if int(place) >= len(cells):
                raise InputError(f"{source}: a row gives attribute {place}, but only {len(cells)} are declared.")
            cells[int(place)] = value
        return ",".join(cells)

    return re.sub(r"\{.*\}", fill, body)
