"""The folds of `svm-train -v`, so that a cell gets the very rate that grid.py gives it."""

import ctypes
from dataclasses import replace

import numpy as np

from pcv.data.dataset import Dataset
from pcv.data.splits import Split, by_number


def whole_label(label: str) -> int | None:
    try:
        return int(float(label))
    except (ValueError, OverflowError):
        return None


def in_libsvm_order(dataset: Dataset) -> Dataset:
    """Numbers the classes as they first appear, but +1 before −1. The order decides folds, and tied votes."""
    classes, firsts = np.unique(dataset.truth.astype(np.int64), return_index=True)
    order = classes[np.argsort(firsts)]
    if [whole_label(dataset.schema.labels[number]) for number in order] == [-1, 1]:
        order = order[::-1]
    numbers = np.empty(len(dataset.schema.labels))
    numbers[order] = np.arange(len(order))
    schema = replace(dataset.schema, labels=tuple(dataset.schema.labels[number] for number in order))
    return replace(dataset, target=numbers[dataset.truth.astype(np.int64)], schema=schema)


def svm_train_folds(dataset: Dataset, count: int) -> list[Split]:
    """Each class is shuffled and cut into equal parts. svm-train never seeds C's generator, so its shuffle is fixed."""
    rows = np.arange(len(dataset))
    if count >= len(rows):
        return by_number(rows, rows)
    libc, fold = ctypes.CDLL(None), np.empty(len(rows), np.int64)
    libc.srand(1)
    for members in [rows[dataset.truth == number] for number in range(len(dataset.schema.labels))] or [rows]:
        order = members.tolist()
        for place in range(len(order)):  # each swap depends on those before it
            other = place + libc.rand() % (len(order) - place)
            order[place], order[other] = order[other], order[place]
        fold[order] = np.repeat(np.arange(count), np.diff(np.arange(count + 1) * len(order) // count))
    return by_number(rows, fold)
