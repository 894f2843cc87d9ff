"""What a task sends back for a cell: sums that add up over folds, and from which every metric follows."""

import numpy as np

from pcv.svm.schemes import Scheme


def class_sums(truth: np.ndarray, predicted: np.ndarray, classes: int, auc: float = np.nan) -> np.ndarray:
    """Per class the hits, the actual rows and the predicted rows; then the AUC, and 1 if there is one.

    A class that the model doesn't know (−1) counts as one more, which is never hit.
    """
    if (truth < 0).any():
        truth, classes = np.where(truth < 0, classes, truth), classes + 1
    truth, predicted = truth.astype(np.int64), predicted.astype(np.int64)
    counts = [np.bincount(rows, minlength=classes) for rows in (truth[truth == predicted], truth, predicted)]
    return np.concatenate([*counts, [0.0, 0.0] if np.isnan(auc) else [auc, 1.0]])


def quantity_sums(truth: np.ndarray, predicted: np.ndarray, origin: float) -> np.ndarray:
    """n, Σe², Σ|e|, Σ|e/y|, Σv, Σy, Σv², Σy², Σvy. The last five count from `origin`, lest large values cancel."""
    errors, v, y = np.abs(predicted - truth), predicted - origin, truth - origin
    relative = (errors / np.abs(truth)).sum() if truth.all() else np.nan
    squares = [(left * right).sum() for left, right in ((v, v), (y, y), (v, y))]
    return np.array([len(y), (errors**2).sum(), errors.sum(), relative, v.sum(), y.sum(), *squares])


def label_sums(truth: np.ndarray, decisions: np.ndarray) -> np.ndarray:
    """n, and summed over rows: the share of wrong labels, the ranking's average precision, and all labels right."""
    wrong, relevant = (decisions > 0) != truth, truth > 0
    precision = np.zeros(len(truth))
    for label in range(truth.shape[1]):
        above = decisions >= decisions[:, label, None]
        precision += relevant[:, label] * (above & relevant).sum(axis=1) / above.sum(axis=1)
    counts = relevant.sum(axis=1)
    precision = np.where(counts > 0, precision / np.maximum(counts, 1), 1)
    return np.array([len(truth), wrong.mean(axis=1).sum(), precision.sum(), (~wrong.any(axis=1)).sum()])


def mean_auc(scheme: Scheme, truth: np.ndarray, decisions: np.ndarray) -> float:
    """The mean over machines, each on the rows of its own classes; NaN if none has both sides."""
    areas = []
    for values, (rows, signs) in zip(decisions.T, scheme.parts(truth)):
        positives, negatives = values[rows[signs > 0]], np.sort(values[rows[signs < 0]])
        if len(positives) and len(negatives):
            below = sum(np.searchsorted(negatives, positives, side).sum() for side in ("left", "right"))
            areas.append(below / (2 * len(positives) * len(negatives)))
    return sum(areas) / len(areas) if areas else np.nan


def sums_of(scheme: Scheme, truth: np.ndarray, decisions: np.ndarray, origin: float = 0.0) -> np.ndarray:
    """The sums of any kind of target."""
    if scheme.kind == "quantity":
        return quantity_sums(truth, decisions[:, 0], origin)
    if scheme.kind == "labels":
        return label_sums(truth, decisions)
    known = truth >= 0
    auc = mean_auc(scheme, truth[known], decisions[known])
    return class_sums(truth, scheme.decode(decisions), scheme.classes, auc)
