"""The setting that names groups of columns. Free of heavy imports, since `--help` loads it."""

from collections.abc import Mapping
from typing import Any

from pcv.run import values
from pcv.run.settings import setting

ColumnGroups = tuple[tuple[str, tuple[str, ...]], ...]


def groups_setting(help: str) -> Any:
    return setting((), help, _parse, '"NAME=COLUMNS;..."')


def _parse(value: Any) -> ColumnGroups:
    """From `a=1-4;b=x,y`, a mapping or pairs. A group without a name is named after its columns."""
    if isinstance(value, str):
        value = [part.split("=", 1) if "=" in part else (part, part) for part in value.split(";") if part.strip()]
    pairs = value.items() if isinstance(value, Mapping) else value
    groups = tuple((str(name).strip(), values.names(columns)) for name, columns in pairs)
    if len({name for name, _ in groups if name}) < len(groups):
        raise ValueError('every group needs a name of its own, as in "heat=1-4;noise=5,7"')
    return groups
