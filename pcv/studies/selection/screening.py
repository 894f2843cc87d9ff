"""Tests which features differ between the classes."""

from dataclasses import dataclass

import numpy as np

from pcv.cluster.work import Context
from pcv.data.blocks import blocks
from pcv.data.dataset import dense
from pcv.data.digest import KeyedByFields
from pcv.data.scaling import fit_scaler
from pcv.data.shared import SharedData, SharedSplit
from pcv.run.journal import Arrays
from pcv.search import held

_NORMALITY_LEVEL = 0.05
_BANDS = 5  # a quantity is cut into so many classes


@dataclass(frozen=True)
class Screen(KeyedByFields):
    """For some features, on a split's training rows: `level` and `spread`, two p-values each."""

    data: SharedData
    split: SharedSplit
    features: range
    affinity = None

    @classmethod
    def covering(cls, data: SharedData, split: SharedSplit, width: int) -> list["Screen"]:
        return [cls(data, split, range(width)[block]) for block in blocks(width, split.train_size)]

    @property
    def cost(self) -> float:
        return 1e-6 * self.split.train_size * len(self.features)

    def run(self, context: Context) -> Arrays:
        dataset, rows = held.dataset(context, self.data), held.split(context, self.split).train
        block = dataset.features[:, self.features.start : self.features.stop][rows]
        block, target = dense(block), dataset.truth[rows]
        if dataset.schema.kind == "quantity":
            edges = np.quantile(target, np.arange(1, _BANDS) / _BANDS)
            target = np.searchsorted(edges, target, "left") + np.searchsorted(edges, target, "right")
        filled = fit_scaler(block, "none").apply(block)
        by_label = np.array([p_values(filled, classes) for classes in target.reshape(len(rows), -1).T])
        return dict(zip(("level", "spread"), np.minimum(by_label.min(axis=0) * len(by_label), 1)))


def p_values(features: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Two rows: whether each feature's level differs between the classes, and whether its spread does.

    The level is tested by ANOVA where Kolmogorov–Smirnov finds the residuals normal, else by Kruskal–Wallis.
    """
    from scipy import stats

    found, varies = np.ones((2, features.shape[1])), np.ptp(features, axis=0) > 0
    members = [classes == number for number in np.unique(classes)]
    if len(members) < 2 or not varies.any():
        return found
    values = features.T[varies]
    samples = [values[:, rows] for rows in members]
    residuals = np.hstack([sample - sample.mean(axis=1, keepdims=True) for sample in samples])
    distances = np.abs(values - np.median(values, axis=1, keepdims=True))
    with np.errstate(all="ignore"):
        deviation = residuals.std(axis=1, keepdims=True)
        scores = residuals / np.where(deviation > 0, deviation, 1)
        normal = stats.ks_1samp(scores, stats.norm.cdf, method="asymp", axis=1).pvalue > _NORMALITY_LEVEL
        level = np.where(normal, stats.f_oneway(*samples, axis=1).pvalue, stats.kruskal(*samples, axis=1).pvalue)
        spread = stats.kruskal(*(distances[:, rows] for rows in members), axis=1).pvalue
    found[:, varies] = np.nan_to_num([level, spread], nan=1.0)
    return found
