"""What a task sends back for a cell: sums that add up over folds, and from which every metric follows.

Predictions and decisions may have a first axis of cells, which the sums then have too.
"""

import math

import numpy as np

from pcv.svm.schemes import Scheme


def class_sums(truth: np.ndarray, predicted: np.ndarray, classes: int, auc: np.ndarray | float = np.nan) -> np.ndarray:
    """Per class the hits, the actual rows and the predicted rows; then the AUC, and 1 if there is one.

    A class that the model doesn't know (−1) counts as one more, which is never hit.
    """
    if (truth < 0).any():
        truth, classes = np.where(truth < 0, classes, truth), classes + 1
    by_cell = np.atleast_2d(predicted).astype(np.int64)
    slots, sums = by_cell + classes * np.arange(len(by_cell))[:, None], np.empty((len(by_cell), 3 * classes + 2))
    for start, counted in ((0, slots[by_cell == truth]), (2 * classes, slots.ravel())):
        sums[:, start : start + classes] = np.bincount(counted, minlength=len(sums) * classes).reshape(-1, classes)
    sums[:, classes : 2 * classes] = np.bincount(truth.astype(np.int64), minlength=classes)
    sums[:, -2], sums[:, -1] = np.where(np.isnan(auc), 0, auc), ~np.isnan(auc)
    return sums.reshape(*predicted.shape[:-1], -1)


def quantity_sums(truth: np.ndarray, predicted: np.ndarray, origin: float) -> np.ndarray:
    """n, Σe², Σ|e|, Σ|e/y|, Σv, Σy, Σv², Σy², Σvy. The last five count from `origin`, lest large values cancel."""
    predicted = np.ascontiguousarray(predicted)
    errors, v, y = np.abs(predicted - truth), predicted - origin, truth - origin
    relative = errors / (np.abs(truth) if truth.all() else np.nan)
    sums = np.empty((*predicted.shape[:-1], 9))
    for place, term in enumerate((np.ones(len(y)), errors**2, errors, relative, v, y, v * v, y * y, v * y)):
        sums[..., place] = term.sum(axis=-1)
    return sums


def label_sums(truth: np.ndarray, decisions: np.ndarray) -> np.ndarray:
    """n, and summed over rows: the share of wrong labels, the ranking's average precision, and all labels right."""
    wrong, relevant = (decisions > 0) != truth, truth > 0
    precision = np.zeros(decisions.shape[:-1])
    for label in range(truth.shape[1]):
        above = decisions >= decisions[..., label, None]
        precision += relevant[:, label] * (above & relevant).sum(axis=-1) / above.sum(axis=-1)
    counts = relevant.sum(axis=1)
    precision = np.where(counts > 0, precision / np.maximum(counts, 1), 1)
    terms = (np.ones_like(precision), wrong.mean(axis=-1), precision, ~wrong.any(axis=-1))
    return np.stack([term.sum(axis=-1) for term in terms], axis=-1)


def _auc(values: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """For each row of values, from the positives' ranks.

    A value carries its side in its last bit through a plain sort, which is thrice as quick as searching. Ties then
    fall all one way, so a second sort with the sides swapped lets them count half.
    """
    bits = (values.clip(-1e300, 1e300) + 0.0).view(np.int64) & -2  # finite, and with one kind of zero
    marked = np.sort(np.stack([bits | positive, bits | ~positive]).view(float)).view(np.int64) & 1
    of_positives, of_negatives = marked @ np.arange(len(positive))
    count, others = np.count_nonzero(positive), np.count_nonzero(~positive)
    twice_above = of_positives - of_negatives + math.comb(len(positive), 2) - count * (count - 1)
    return twice_above / (2 * count * others)


def mean_auc(scheme: Scheme, truth: np.ndarray, decisions: np.ndarray) -> np.ndarray | float:
    """The mean over machines, each on the rows of its own classes; NaN if none has both sides."""
    areas = [
        _auc(np.atleast_2d(decisions[..., machine]).take(rows, axis=1), signs > 0)
        for machine, (rows, signs) in enumerate(scheme.parts(truth))
        if len(rows) and signs.min() < 0 < signs.max()
    ]
    return np.mean(areas, axis=0).reshape(decisions.shape[:-2])[()] if areas else np.nan


def sums_of(scheme: Scheme, truth: np.ndarray, decisions: np.ndarray, origin: float = 0.0) -> np.ndarray:
    """The sums of any kind of target."""
    if scheme.kind == "quantity":
        return quantity_sums(truth, decisions[..., 0], origin)
    if scheme.kind == "labels":
        return label_sums(truth, decisions)
    known = truth >= 0
    auc = mean_auc(scheme, truth[known], decisions if known.all() else decisions[..., known, :])
    predicted = scheme.decode(decisions.reshape(-1, scheme.machines)).reshape(decisions.shape[:-1])
    return class_sums(truth, predicted, scheme.classes, auc)
