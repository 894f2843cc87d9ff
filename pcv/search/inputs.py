"""Reads the files that a search's settings name."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pcv.data.dataset import Dataset, Schema
from pcv.data.examples import example
from pcv.data.load import load_dataset, load_like
from pcv.data.options import Dialect, Roles
from pcv.data.tables import read_table
from pcv.errors import InputError
from pcv.run.tune_settings import TuneSettings, kind_of
from pcv.search import compound


def roles_of(settings: TuneSettings) -> Roles:
    for_classes = settings.multiclass or settings.tree or settings.class_weight or settings.probability
    model = settings.model or ("c-svc" if for_classes else None)
    return Roles(
        target=settings.target or (example(settings.example).roles.target if settings.example else ()),
        drop=settings.drop,
        group=settings.group,
        time=settings.time_column,
        weight=settings.weight_column,
        kind=kind_of(model),
    )


def data_path(settings: TuneSettings) -> Path:
    if settings.example:
        return example(settings.example).path
    if settings.data is None:
        raise InputError("give a DATA file, a --config file that names one, or an --example")
    return settings.data


def read_training(settings: TuneSettings) -> Dataset:
    dataset = load_dataset(data_path(settings), roles_of(settings), settings.dialect)
    if settings.example:
        dataset = replace(dataset, notes=(example(settings.example).note, *dataset.notes))
    return dataset


def read_for_model(
    path: Path, schema: Schema, dialect: Dialect, keep: Sequence[str] = ()
) -> tuple[Dataset, dict[str, list[str]]]:
    dataset, kept = load_like(path, compound.as_read(schema), dialect, keep)
    return compound.for_model(dataset, schema), kept


def labelled_rows(dataset: Dataset) -> np.ndarray:
    return np.flatnonzero(~dataset.lacks_target())


def read_test(path: Path, schema: Schema, dialect: Dialect) -> Dataset:
    test, _ = read_for_model(path, schema, dialect)
    if not len(labelled_rows(test)):
        raise InputError(f"{path} has no target to score against. Leave out --test, and use `pcv predict` afterwards.")
    return test


def read_fold_numbers(path: Path, rows: int) -> np.ndarray:
    table = read_table(path, Dialect())
    lines, columns = len(table), len(table.columns)
    if (lines, columns) != (rows, 1):
        raise InputError(
            f"{path} has {lines} rows of {columns} values. It needs one fold number for each of {rows} rows."
        )
    [name] = table.columns
    numbers = table.numbers(name)
    if (wrong := numbers != np.round(numbers)).any():
        row = wrong.argmax()
        raise InputError(f"{path}, line {table.lines[row]}: {table.text(name)[row]!r} is not a whole fold number")
    return numbers.astype(np.int64)
