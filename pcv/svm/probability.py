"""Class probabilities as LIBSVM gives them: Platt's sigmoid for each pair of classes, coupled by Wu, Lin and Weng."""

import numpy as np

from pcv.data.blocks import in_blocks
from pcv.svm.schemes import Scheme

_LEAST = 1e-7  # LIBSVM keeps a pair's probability this far from 0 and 1


def _platt(decisions: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """A and B of P(positive) = 1 / (1 + exp(A·f + B)), by Newton's method with halved steps."""
    ones, zeros = positive.sum(), (~positive).sum()
    wanted = np.where(positive, (ones + 1) / (ones + 2), 1 / (zeros + 2))
    design = np.stack([decisions, np.ones(len(decisions))], axis=1)

    def loss(parameters: np.ndarray) -> float:
        exponent = design @ parameters
        return float((np.logaddexp(0, exponent) - (1 - wanted) * exponent).sum())

    parameters = np.array([0.0, np.log((zeros + 1) / (ones + 1))])
    for _ in range(100):
        chance = _sigmoid(design @ parameters)
        gradient = design.T @ (wanted - chance)
        if np.abs(gradient).max() < 1e-5:
            break
        step = np.linalg.lstsq((design.T * (chance * (1 - chance))) @ design, gradient)[0]
        before = loss(parameters)
        while loss(parameters - step) > before and np.abs(step).max() > 1e-12:
            step /= 2
        parameters -= step
    return parameters


def _sigmoid(exponent: np.ndarray) -> np.ndarray:
    return 0.5 - 0.5 * np.tanh(exponent / 2)


def fit_sigmoids(scheme: Scheme, decisions: np.ndarray, target: np.ndarray) -> np.ndarray:
    """A row (A, B) per machine, from decision values on rows that the machines were not trained on."""
    sigmoids = []
    for values, (rows, signs) in zip(decisions.T, scheme.parts(target)):
        known = np.isfinite(values[rows])  # a fold that lacked one of the two classes tells nothing
        sigmoids.append(_platt(values[rows][known], signs[known] > 0))
    return np.array(sigmoids)


def probabilities(scheme: Scheme, sigmoids: np.ndarray, decisions: np.ndarray) -> np.ndarray:
    """A column per class; for several labels, each label's own chance."""
    known = np.isfinite(decisions)
    chances = np.where(known, _sigmoid(np.where(known, decisions, 0) * sigmoids[:, 0] + sigmoids[:, 1]), decisions > 0)
    chances = chances.clip(_LEAST, 1 - _LEAST)
    if scheme.kind == "labels":
        return chances
    if scheme.classes == 2:
        return np.hstack([chances, 1 - chances])
    return in_blocks(len(chances), scheme.classes**2, lambda rows: _couple(chances[rows], scheme.classes))


def _couple(chances: np.ndarray, classes: int) -> np.ndarray:
    """Minimises Σᵢ Σⱼ (rⱼᵢpᵢ − rᵢⱼpⱼ)² over Σp = 1, which is one linear system a row."""
    (first, second), diagonal = np.triu_indices(classes, 1), np.arange(classes)
    beats = np.zeros((len(chances), classes, classes))
    beats[:, first, second], beats[:, second, first] = chances, 1 - chances
    system = 1 - beats * beats.transpose(0, 2, 1)  # adding 1 throughout makes it regular, and moves only the scale
    system[:, diagonal, diagonal] += (beats**2).sum(axis=1)
    solved = np.maximum(np.linalg.solve(system, np.ones((len(chances), classes, 1)))[:, :, 0], 0)
    return solved / solved.sum(axis=1, keepdims=True)
