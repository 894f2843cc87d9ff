"""Fuzzy c-means in the feature space of an RBF kernel. Each cluster takes the class of most of its rows.

A centre is a mix v of the rows, so the squared distance from x is K(x, x) − 2 K(x, ·)v + vᵀKv.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from pcv.svm.kernels import decide, kernel_matrix
from pcv.svm.problem import Checkpoints, Kernel, Machines

_MOST_ROWS = 1500  # that place the centres; every row helps to name them
_STARTS = 8
_MOST_ROUNDS = 300
_SETTLED = 1e-6  # the relative fall of the objective in a round
_TINY = 1e-12


def memberships(distances: np.ndarray, fuzzifier: float) -> np.ndarray:
    """From squared distances, with the clusters along the last axis."""
    closeness = (distances.min(axis=-1, keepdims=True) / distances) ** (1 / (fuzzifier - 1))
    return closeness / closeness.sum(axis=-1, keepdims=True)


def settle(gram: np.ndarray, seeds: np.ndarray, fuzzifier: float, checkpoints: Checkpoints) -> np.ndarray:
    """The mixes (by row and cluster) with the least objective. Each row of `seeds` is a start; they run together."""
    distances, before = np.maximum(2 - 2 * gram[:, seeds], _TINY), np.inf
    for _ in range(_MOST_ROUNDS):
        checkpoints.checkpoint(dict)
        weights = memberships(distances, fuzzifier) ** fuzzifier + _TINY**2
        mixes = weights / weights.sum(axis=0)
        pulls = (gram @ mixes.reshape(len(gram), -1)).reshape(mixes.shape)
        distances = np.maximum(1 - 2 * pulls + (mixes * pulls).sum(axis=0), _TINY)
        objectives = (weights * distances).sum(axis=(0, 2))
        if np.all(before - objectives <= _SETTLED * objectives):
            break
        before = objectives
    return mixes[:, objectives.argmin()]


def _spread_seeds(gram: np.ndarray, clusters: int, random: np.random.Generator) -> np.ndarray:
    """As in k-means++, a row is drawn by its squared distance from those drawn before."""
    seeds, distances = np.empty((_STARTS, clusters), np.int64), np.ones((_STARTS, len(gram)))
    for cluster in range(clusters):
        seeds[:, cluster] = (distances / random.exponential(size=distances.shape)).argmax(axis=1)
        distances = np.minimum(distances, 1 - gram[seeds[:, cluster]])
    return seeds


@dataclass(frozen=True)
class CMeans:
    clusters: int
    fuzzifier: float = 1.2

    def seconds(self, rows: int) -> float:
        return min(rows, _MOST_ROWS) * self.clusters * 3e-5

    def classify(
        self, rows: np.ndarray, classes: np.ndarray, new: np.ndarray, random: np.random.Generator, stops: Checkpoints
    ) -> np.ndarray:
        sample = rows[random.permutation(len(rows))[:_MOST_ROWS]]
        kernel = Kernel("rbf", 1 / (2 * sample.var(axis=0).sum() or 1))  # 1 / the mean squared distance of two rows
        gram = kernel_matrix(kernel, sample, sample)
        mixes = settle(gram, _spread_seeds(gram, min(self.clusters, len(sample)), random), self.fuzzifier, stops)
        offsets = 1 + (mixes * (gram @ mixes)).sum(axis=0)
        centres = Machines(csr_array(-2 * mixes.T), offsets, np.ones(len(offsets), bool))  # they decide the distance
        votes = np.zeros((len(offsets), classes.max() + 1), np.int64)
        np.add.at(votes, (decide(kernel, sample, centres, rows).argmin(axis=1), classes), 1)
        named = votes.any(axis=1)
        return votes[named].argmax(axis=1)[decide(kernel, sample, centres, new)[:, named].argmin(axis=1)]
