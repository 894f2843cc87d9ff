"""Variables are a file's own columns: a text column is one variable, however many features it gives."""

import numpy as np

from pcv.data.dataset import Schema
from pcv.data.table import Table
from pcv.errors import InputError
from pcv.studies.column_groups import ColumnGroups


def variable_names(schema: Schema) -> list[str]:
    return [column.name for column in schema.columns] or schema.feature_names()


def features_of(schema: Schema, variables: np.ndarray) -> tuple[int, ...]:
    return tuple(np.flatnonzero(np.isin(schema.owners(), variables)).tolist())


def find_groups(schema: Schema, source: str, groups: ColumnGroups, option: str) -> dict[str, np.ndarray]:
    """Each group's variables. Columns are named or numbered as in the file, and belong to one group at most."""
    names = variable_names(schema)
    header = Table(source, dict.fromkeys(schema.file_columns or names, np.empty(0)), np.empty(0), schema.has_header)
    found: dict[str, np.ndarray] = {}
    for name, wanted in groups:
        members = np.flatnonzero(np.isin(names, header.select(wanted, option)))
        if not len(members):
            raise InputError(f"{option}: {name!r} has no column to learn from. Give it others, or leave it out.")
        for other, taken in found.items():
            if len(both := np.intersect1d(members, taken)):
                raise InputError(f"{option}: column {names[both[0]]!r} is in {other!r} and in {name!r}. Keep one.")
        found[name] = members
    return found
