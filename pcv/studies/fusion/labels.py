"""The cases' classes, and whatever else the labels' file says of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pcv.data.columns import default_target, training_rows
from pcv.data.dataset import Dataset, Schema
from pcv.data.limits import MAX_CLASSES, check_count
from pcv.data.options import GROUP_COLUMN, Roles
from pcv.data.spelling import counted, listing, match_words, name_key
from pcv.data.table import Table
from pcv.data.targets import other_notes, read_target
from pcv.errors import InputError
from pcv.studies.fusion.evidence import UNCERTAIN
from pcv.studies.fusion.files import SensorFile
from pcv.studies.fusion.settings import FusionSettings

_STAND_IN, _FILLER = " target", " feature"  # no file's names begin with a space
_FEW_FRACTIONS = 12


@dataclass(frozen=True)
class Labels:
    file: SensorFile
    used: list[str]  # the columns that have a role, and so are no features
    cases: np.ndarray  # those to learn from
    dataset: Dataset  # of those cases, without features


def without_target(table: Table, roles: Roles) -> Dataset:
    """A table read by the rules for training files, though it has no target."""
    padded = replace(table, columns=table.columns | {_STAND_IN: np.zeros(len(table))})
    read = training_rows(padded, replace(roles, target=(_STAND_IN,), kind="quantity"))
    schema = replace(read.schema, target=(), file_columns=tuple(table.columns))
    notes = other_notes(read.notes)
    return replace(read, target=None, schema=schema, notes=notes)


def columns_of(table: Table, wanted: Sequence[str]) -> list[str]:
    """Those of the wanted columns that this table has."""
    found = []
    for name in wanted:
        try:
            found += table.select([name], "")
        except InputError:
            continue
    return found


def columns_named(table: Table, names: Sequence[str]) -> list[str]:
    """As `columns_of`, but a name such as 3 never stands for a place."""
    keys = set(map(name_key, names))
    return [name for name in table.columns if name_key(name) in keys]


def read_labels(file: SensorFile, settings: FusionSettings) -> Labels:
    table = file.table
    names = table.select(settings.target, "--target")
    names = names or (list(table.columns) if len(table.columns) == 1 else default_target(table, []))
    classes, labels = _classes(table, names)
    wanted = {
        "--group": settings.group,
        "--time-column": settings.time_column,
        "--weight-column": settings.weight_column,
    }
    group, time, weight = (name and table.find(name, option) for option, name in wanted.items())
    roles = [name for name in (group, time, weight, GROUP_COLUMN) if name in table.columns]
    part = replace(table, columns={name: table.columns[name] for name in roles} | {_FILLER: np.zeros(len(table))})
    read = without_target(part, Roles(group=group, time=time, weight=weight))
    notes, kept = list(read.notes), ~np.isnan(classes)
    if not kept.all():
        notes.append(f"Left out {counted(int((~kept).sum()), 'row')} without a target.")
    if settings.where:
        name, value = settings.where.split("=", 1)
        roles.append(table.find(name.strip(), "--where"))
        kept &= match_words(table.words(roles[-1]), [value.strip()]) == 0
    if not kept.any():
        raise InputError(f"{table.source}: no row has a target{f' and {settings.where}' * bool(settings.where)}.")
    present, target = np.unique(classes[kept].astype(np.int64), return_inverse=True)
    schema = Schema("classes", 0, target=tuple(names), labels=tuple(labels[number] for number in present))
    if UNCERTAIN in schema.labels:
        raise InputError(f"{table.source}: a class is named {UNCERTAIN!r}, as doubtful predictions are. Rename it.")
    notes.append(
        f"The target, column {listing(names)}, has {counted(len(present), 'class')} ({listing(schema.labels)})."
    )
    dataset = replace(read.take(np.flatnonzero(kept)), target=target.astype(float), schema=schema, notes=tuple(notes))
    return Labels(file, [*names, *roles], file.places[kept], dataset)


def _classes(table: Table, names: list[str]) -> tuple[np.ndarray, list[str]]:
    """Each row's class, NaN if it has none, and the classes' names. Several columns' values are joined by +."""
    for name in filter(table.is_numeric, names):
        numbers = np.unique(table.numbers(name))
        if (numbers % 1 > 0).sum() > _FEW_FRACTIONS:
            raise InputError(
                f"{table.source}: column {listing([name])} is a quantity, and sensors are fused to tell classes apart."
                " Give the classes' column with --target, and their file with --labels."
            )
    parts = [read_target(table, [name], "classes") for name in names]
    values = np.column_stack([part.values for part in parts])
    known, classes = ~np.isnan(values).any(axis=1), np.full(len(table), np.nan)
    found, classes[known] = np.unique(values[known].astype(np.int64), axis=0, return_inverse=True)
    check_count(table.source, len(found), MAX_CLASSES, "classes", "Give fewer --target columns.")
    return classes, ["+".join(part.labels[number] for part, number in zip(parts, row)) for row in found]
