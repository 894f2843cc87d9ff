"""Compound faults: each combination of several 0/1 columns is a class of its own, named like A+B."""

from dataclasses import replace

import numpy as np

from pcv.data.dataset import Dataset, Schema
from pcv.data.limits import MAX_CLASSES, check_count
from pcv.errors import InputError

NORMAL = "normal"


def is_compound(schema: Schema) -> bool:
    return schema.kind == "classes" and len(schema.target) > 1


def as_read(schema: Schema) -> Schema:
    """The schema by which files are read, before their columns are combined."""
    return replace(schema, kind="multilabel", labels=schema.target) if is_compound(schema) else schema


def for_model(read: Dataset, schema: Schema) -> Dataset:
    return combine(read, schema) if is_compound(schema) else read


def faults(schema: Schema) -> np.ndarray:
    """A row of 0/1 for each class."""
    return np.array([[name in label.split("+") for name in schema.target] for label in schema.labels], float)


def combine(dataset: Dataset, like: Schema | None = None) -> Dataset:
    """With `like`, by a trained model's classes: a combination that it never saw is −1."""
    names = dataset.schema.target or dataset.schema.labels
    if dataset.target is None:
        return replace(dataset, schema=like or dataset.schema)
    if unclear := [name for name in names if "+" in name or name == NORMAL]:
        raise InputError(f"a fault's column can't be named {unclear[0]!r}: classes are named {NORMAL}, A and A+B")
    combinations, which = np.unique(np.nan_to_num(dataset.target), axis=0, return_inverse=True)
    found = ["+".join(name for name, present in zip(names, row) if present) or NORMAL for row in combinations]
    check_count("The target", len(found), MAX_CLASSES, "combinations", "Leave out --multiclass, for a machine a label.")
    schema = like or replace(dataset.schema, kind="classes", target=names, labels=tuple(sorted(found)))
    target = np.array([schema.labels.index(name) if name in schema.labels else -1.0 for name in found], float)[which]
    return replace(dataset, target=np.where(dataset.lacks_target(), np.nan, target), schema=schema)
