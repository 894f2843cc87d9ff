"""Fills gaps and scales features, by what the training rows alone show."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from pcv.data.dataset import Matrix, stored_values

_QUANTILES = 257


@dataclass(frozen=True)
class Scaler:
    """Maps each feature's `centre` to 0 and `centre + reach` to 1; a feature with no reach becomes 0.

    With `quantiles` (a row per feature) it maps ranks to [−1, 1] instead.
    """

    fill: np.ndarray
    centre: np.ndarray
    reach: np.ndarray
    quantiles: np.ndarray

    def apply(self, features: Matrix) -> Matrix:
        values = stored_values(features)
        gaps = np.isnan(values)
        if not (gaps.any() or self.quantiles.size or self.centre.any() or (self.reach != 1).any()):
            return features  # no copy, so that a node's workers go on sharing the rows
        factor = np.divide(1.0, self.reach, out=np.zeros(len(self.reach)), where=self.reach > 0)
        if isinstance(features, csr_array):
            scaled = np.where(gaps, self.fill[features.indices], values) * factor[features.indices]
            return csr_array((scaled, features.indices, features.indptr), features.shape)
        scaled = np.ascontiguousarray(np.where(gaps, self.fill, features))
        for feature, quantiles in enumerate(self.quantiles):
            scaled[:, feature] = _ranks(scaled[:, feature], quantiles)
        scaled -= self.centre
        scaled *= factor
        return scaled


def _ranks(values: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank."""
    distinct, which, counts = np.unique(quantiles, return_inverse=True, return_counts=True)
    return np.interp(values, distinct, np.bincount(which, np.linspace(-1, 1, len(quantiles))) / counts)


def fit_scaler(features: Matrix, kind: str) -> Scaler:
    """`kind` is minmax ([−1, 1]), unit ([0, 1]), standard, rank or none. Sparse features keep their zeros."""
    width = features.shape[1]
    centre, reach, quantiles = np.zeros(width), np.ones(width), np.empty((0, 0))
    if isinstance(features, csr_array):
        return Scaler(centre, centre, reach if kind == "none" else _sparse_reach(features, kind), quantiles)
    fill = _medians(features)
    if kind == "none":
        return Scaler(fill, centre, reach, quantiles)
    filled = np.where(np.isnan(features), fill, features)
    low, high = filled.min(axis=0), filled.max(axis=0)
    if kind == "minmax":
        centre, reach = low / 2 + high / 2, high / 2 - low / 2
    elif kind == "unit":
        centre, reach = low, high - low
    elif kind == "standard":
        centre, reach = filled.mean(axis=0), filled.std(axis=0)
    else:
        quantiles = np.quantile(filled, np.linspace(0, 1, _QUANTILES), axis=0).T.copy()
    return Scaler(fill, centre, np.where(high > low, reach, 0.0), quantiles)


def _medians(features: np.ndarray) -> np.ndarray:
    """Of each column's known values; 0 for a column that has none."""
    ordered, known = np.sort(features, axis=0), (~np.isnan(features)).sum(axis=0)
    columns = np.arange(features.shape[1])
    return np.nan_to_num(ordered[(known - 1) // 2, columns] / 2 + ordered[known // 2, columns] / 2)


def _sparse_reach(features: csr_array, kind: str) -> np.ndarray:
    (rows, width), values = features.shape, np.nan_to_num(features.data)
    if kind == "standard":
        mean, square = (np.bincount(features.indices, power, width) / rows for power in (values, values**2))
        return np.where(square - mean**2 > 1e-12 * square, np.sqrt(np.abs(square - mean**2)), 0.0)
    largest = np.zeros(width)
    np.maximum.at(largest, features.indices, np.abs(values))
    return largest
