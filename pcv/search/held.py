"""What a worker holds from task to task: the mapped data, some prepared folds, and one fold's points."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from scipy.sparse import csr_array

from pcv.cluster.work import Context
from pcv.data.dataset import Dataset, Matrix, stored_values
from pcv.data.digest import digest
from pcv.data.shared import SharedData, SharedSplit, cut_split, map_dataset, map_split_rows
from pcv.data.splits import Split
from pcv.svm.method import Method
from pcv.svm.model import select
from pcv.svm.training import Training

if TYPE_CHECKING:
    from pcv.svm.space import Space

_SHARE_FOR_FOLDS = 1 / 8
_MOST_FOLDS = 64
_MOST_FILES = 32  # each stays open

T = TypeVar("T")


def _mapped(context: Context, fingerprint: str, path: Path, read: Callable[[Path], T]) -> T:
    mapped = context.cache.setdefault("mapped", {})
    if fingerprint not in mapped:
        if len(mapped) == _MOST_FILES:
            del mapped[next(iter(mapped))]
        mapped[fingerprint] = read(context.local_path(path))
    return mapped[fingerprint]


def dataset(context: Context, data: SharedData) -> Dataset:
    return _mapped(context, data.fingerprint, data.path, map_dataset)


def split(context: Context, handle: SharedSplit) -> Split:
    return cut_split(_mapped(context, handle.neighbours, handle.path, map_split_rows), handle)


def fold(
    context: Context, data: SharedData, rows: SharedSplit, method: Method, columns: tuple[int, ...]
) -> tuple[Training, "Space"]:
    from pcv.svm.space import Space

    @cache
    def chosen() -> Dataset:
        whole = dataset(context, data)
        return replace(whole, features=select(whole.features, np.array(columns, np.int64)))

    folds, name = context.cache.setdefault("folds", {}), (data, rows.fingerprint, method, columns)
    if name not in folds:
        training = Training.prepare(chosen(), split(context, rows), method)
        room = min(_MOST_FOLDS, _SHARE_FOR_FOLDS * context.memory / _fold_bytes(training))
        while folds and len(folds) >= room:
            del folds[next(iter(folds))]
        folds[name] = training, _points_key(context, data, columns, training)
    training, key = folds[name]
    if context.cache.get("points") != key:
        points = training.points(chosen().features)
        memory = max(int((1 - _SHARE_FOR_FOLDS) * context.memory) - _matrix_bytes(points), context.memory // 8)
        context.cache.update(points=key, space=Space(points, memory, previous=context.cache.get("space")))
    return training, context.cache["space"]


def _points_key(context: Context, data: SharedData, columns: tuple[int, ...], training: Training) -> str:
    """Equal for folds whose scaled points are equal."""
    features, scaler = dataset(context, data).features, training.scaler
    has_gaps = np.isnan(stored_values(features).sum())
    scaling = scaler.centre, scaler.reach, scaler.quantiles, has_gaps and scaler.fill
    return digest(data, columns, training.rows, training.origin, *scaling)


def _fold_bytes(training: Training) -> int:
    return 48 * (
        sum(len(problem.rows) for problem in training.problems) + len(training.rows) + len(training.scaler.fill)
    )


def _matrix_bytes(points: Matrix) -> int:
    return int(12 * points.nnz if isinstance(points, csr_array) else points.nbytes)
