"""Turns a target's cells into classes, a quantity or several labels."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from pcv.data.dataset import Dataset, Schema, dense
from pcv.data.limits import MAX_CLASSES, check_count
from pcv.data.options import Kind
from pcv.data.spelling import Words, counted, distinct_words, listing, match_words
from pcv.data.table import Table
from pcv.errors import InputError

_SUBJECT = "The target"
_FEW_INTEGERS = 12
_MANY_INTEGERS = 50


class Undecided(InputError):
    """The file is sound, but the user has to say what its target is."""


@dataclass(frozen=True)
class Target:
    kind: Kind
    values: np.ndarray  # as in a Dataset, with NaN for a gap
    labels: tuple[str, ...]
    notes: tuple[str, ...]


def other_notes(notes: tuple[str, ...]) -> tuple[str, ...]:
    """Without what `read_target` said of the target."""
    return tuple(note for note in notes if not note.startswith(_SUBJECT))


def read_target(table: Table, names: list[str], kind: Kind | None) -> Target:
    subject = _SUBJECT + (f", column {listing(names)}," if len(table.columns) > len(names) else "")
    if len(names) > 1:
        if kind == "quantity":
            raise InputError(f"{table.source}: a regression takes one --target column, not {len(names)}.")
        return Target("multilabel", _memberships(table, names), tuple(names), (f"{subject} is 0 or 1 for each label.",))
    name = names[0]
    is_numeric = table.is_numeric(name)
    kind = kind or (_judge_kind(table, name) if is_numeric else "classes")
    if kind == "quantity":
        return Target(kind, table.numbers(name), (), (f"{subject} is a quantity.",))
    words = table.words(name)
    if not isinstance(table.columns[name], Words) and is_numeric and (gaps := np.isnan(table.numbers(name))).any():
        words = words.blanked(gaps)
    fix = "If the target is a quantity, give --model epsilon-svr."
    check_count(table.source, len(words.values) - 1, 10 * MAX_CLASSES, "classes", fix)
    labels, merged = distinct_words(words)
    check_count(table.source, len(labels), MAX_CLASSES, "classes", fix)
    notes = (f"{subject} has {counted(len(labels), 'class')} ({listing(labels)}).", *merge_notes(name, merged))
    return Target("classes", match_words(words, labels), labels, notes)


def merge_notes(name: str, merged: list[tuple[str, str]]) -> tuple[str, ...]:
    pairs = [f"'{other}' as '{usual}'" for other, usual in merged]
    return (f"In column {listing([name])}, read {listing(pairs)}.",) if pairs else ()


def _judge_kind(table: Table, name: str) -> Kind:
    numbers = table.numbers(name)
    numbers = numbers[~np.isnan(numbers)]
    if (numbers != np.round(numbers)).any():
        return "quantity"
    count = len(np.unique(numbers))
    mostly_once = count > max(3, len(numbers) / 2)
    if count <= _FEW_INTEGERS and not mostly_once:
        return "classes"
    if count > _MANY_INTEGERS or (count > _FEW_INTEGERS and mostly_once):
        return "quantity"
    raise Undecided(
        f"{table.source}: the target holds {count} whole numbers from {numbers.min():.0f} to {numbers.max():.0f}, which"
        " may be classes or a quantity. Give --model c-svc for classes, or --model epsilon-svr for a quantity."
    )


def _memberships(table: Table, names: list[str]) -> np.ndarray:
    values = np.column_stack([table.numbers(name) for name in names])
    wrong = ~np.isin(values, (-1, 0, 1)) & ~np.isnan(values)
    if wrong.any():
        row, place = np.argwhere(wrong)[0]
        raise InputError(
            f"{table.where(row, names[place])}: {values[row, place]:g} is not 0 or 1. Several --target columns must"
            " each mark one label; for anything else give one column."
        )
    return np.maximum(values, 0)


def match_target(table: Table, names: list[str], schema: Schema) -> tuple[np.ndarray | None, tuple[str, ...]]:
    """The target of a file read for a trained model, or None if it is all gaps; and notes."""
    notes: tuple[str, ...] = ()
    if schema.kind == "multilabel":
        values = _memberships(table, names)
    elif schema.kind == "quantity":
        values = table.numbers(names[0])
    else:
        words = table.words(names[0])
        values = match_words(words, schema.labels)
        if (strangers := values == -1).any():
            classes = listing(words.take(strangers).values)
            notes = (f"The model doesn't know the class of {counted(strangers.sum(), 'row')} ({classes}).",)
    return None if np.isnan(values).all() else values, notes


def copies_of_target(dataset: Dataset) -> tuple[str, ...]:
    """A note on the features from which the target can be read off."""
    target = dataset.truth.reshape(len(dataset), -1)
    if len(dataset) < 10:
        return ()
    features: np.ndarray | csr_array = dataset.features
    # A few rows rule out nearly every feature.
    probe = np.union1d(np.linspace(0, len(dataset) - 1, 50, dtype=int), [*target.argmin(0), *target.argmax(0)])
    sample = features[probe]
    places = np.unique(sample.indices) if isinstance(sample, csr_array) else np.arange(sample.shape[1])
    for rows in (probe, slice(None)):
        block = dense(features[:, places] if isinstance(rows, slice) else sample[:, places])
        is_copy = [_determine(block, values, dataset.schema.kind) for values in target[rows].T]
        places = places[np.any(is_copy, axis=0)]
        if not len(places):
            return ()
    schema = dataset.schema
    owners = [column for column in schema.columns for _ in column.categories or [None]]
    names = []
    for place in places:
        needed = len(schema.labels) if schema.kind == "classes" else 0
        if owners and owners[place].categories:
            distinct = sum(owners[other] is owners[place] for other in places)
        else:
            distinct = len(np.unique(dense(features[:, [place]])))
        if distinct >= needed:
            names.append(owners[place].name if owners else str(place + schema.first_index))
    return tuple(
        f"Feature {listing([name])} is a copy of the target, so the scores will be too good. Leave it out unless it is"
        " known before the target is."
        for name in list(dict.fromkeys(names))[:5]
    )


def _determine(block: np.ndarray, target: np.ndarray, kind: Kind) -> np.ndarray:
    """Which columns vary, yet are constant in each class or lie on a line with the quantity."""
    if kind != "quantity":
        _, firsts, codes = np.unique(target, return_index=True, return_inverse=True)
        return (block == block[firsts[codes]]).all(axis=0) & (block != block[0]).any(axis=0)
    with np.errstate(all="ignore"):
        block, target = block - block.mean(axis=0), target - target.mean()
        return (target @ block) ** 2 > (1 - 1e-9) * (target @ target) * (block**2).sum(axis=0)
