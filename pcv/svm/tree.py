"""Binary trees of classes, as nested pairs of class numbers.

The similarity tree splits each node so as to maximise the mean similarity of the pairs on one side,
minus that of the pairs across: look-alikes are parted last.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from pcv.data.dataset import Matrix, dense

_MOST_FOR_ALL_SPLITS = 12
_STARTS = 8


def leaves(tree: Any) -> list[Any]:
    return [leaf for branch in tree for leaf in leaves(branch)] if isinstance(tree, tuple) else [tree]


def sides_of(tree: Any, classes: int) -> np.ndarray:
    """A row per node, parents first: +1 for the classes on its left, −1 for those on its right."""
    if not isinstance(tree, tuple):
        return np.empty((0, classes), np.int8)
    node = np.zeros((1, classes), np.int8)
    node[0, leaves(tree[0])], node[0, leaves(tree[1])] = 1, -1
    return np.vstack([node, *(sides_of(branch, classes) for branch in tree)])


def tree_of(sides: np.ndarray, names: tuple[str, ...]) -> Any:
    """The nested pairs again, with names for leaves."""
    nodes = iter(sides)

    def grow(members: np.ndarray) -> Any:
        if len(members) == 1:
            return names[members[0]]
        node = next(nodes)
        return grow(np.flatnonzero(node > 0)), grow(np.flatnonzero(node < 0))

    return grow(np.arange(len(names)))


def similarity(points: Matrix, target: np.ndarray, classes: int) -> np.ndarray:
    """The correlation of the classes' mean rows, less the mean of those; 0 for a class without rows."""
    numbers = target.astype(np.int64)
    counts = np.bincount(numbers, minlength=classes)
    means = csr_array((1 / counts[numbers], (numbers, np.arange(len(numbers)))), (classes, len(numbers))) @ points
    means = dense(means)
    means = np.where(counts[:, None] > 0, means - means[counts > 0].mean(axis=0), 0)
    means -= means.mean(axis=1, keepdims=True)
    means /= np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-300)
    return means @ means.T


def similarity_tree(alike: np.ndarray, members: np.ndarray | None = None) -> Any:
    members = np.arange(len(alike)) if members is None else members
    if len(members) == 1:
        return int(members[0])
    left = _best_split(alike[np.ix_(members, members)] * (1 - np.eye(len(members))))
    left = left == left[0]
    return similarity_tree(alike, members[left]), similarity_tree(alike, members[~left])


def _merits(alike: np.ndarray, splits: np.ndarray) -> np.ndarray:
    count, left = len(alike), splits.sum(axis=1)
    across, pairs_across = ((splits @ alike) * ~splits).sum(axis=1), left * (count - left)
    together = (alike.sum() / 2 - across) / np.maximum(count * (count - 1) / 2 - pairs_across, 1)
    return np.where(pairs_across > 0, together - across / np.maximum(pairs_across, 1), -np.inf)


def _best_split(alike: np.ndarray) -> np.ndarray:
    count = len(alike)
    if count <= _MOST_FOR_ALL_SPLITS:
        splits = (np.arange(1, 2 ** (count - 1))[:, None] >> np.arange(count)) & 1 == 1
    else:
        leading = np.linalg.eigh(alike)[1].T[-_STARTS:]
        splits = np.array([_climb(alike, vector > 0) for vector in leading])
    return splits[_merits(alike, splits).argmax()]


def _climb(alike: np.ndarray, split: np.ndarray) -> np.ndarray:
    """Moves one class across at a time, for as long as that helps."""
    while True:
        near = np.vstack([split, split ^ np.eye(len(split), dtype=bool)])
        merits = _merits(alike, near)
        if merits.max() <= merits[0] + 1e-12:
            return split
        split = near[merits.argmax()]
