"""What multiplies C for each row: its class's cost, and its fuzzy membership of that class."""

import numpy as np
from scipy.sparse import csr_array

from pcv.data.dataset import Matrix
from pcv.svm.problem import Kernel, Machines

_MARGIN = 1e-3  # δ, as a share of the class's radius, so that the farthest row keeps some weight
_RIDGE = 0.05  # ρ, as a share of the class's variance; a tiny one drives the recall to 0
_FLOOR = 0.05


def class_costs(target: np.ndarray, class_weight: str | tuple[float, ...] | None) -> np.ndarray:
    if class_weight is None:
        return np.ones(len(target))
    if class_weight != "balanced":
        return np.array(class_weight)[target.astype(np.int64)]
    _, which, counts = np.unique(target, return_inverse=True, return_counts=True)
    return len(target) / (len(counts) * counts[which])


def memberships(kind: str, kernel: Kernel, points: Matrix, classes: np.ndarray) -> np.ndarray:
    result = np.ones(len(classes))
    for number in np.unique(classes):
        rows = np.flatnonzero(classes == number)
        if kind == "triangular":
            result[rows] = np.maximum(_triangular(points[rows]), _FLOOR)
            continue
        squares = (_euclidean if kind == "euclidean" else _mahalanobis)(kernel, points[rows])
        distances = np.sqrt(np.maximum(squares, 0))
        if distances.max() > 0:
            near = 1 - distances / (distances.max() * (1 + _MARGIN))
            result[rows] = near / near.mean()
    return result


def _triangular(points: Matrix) -> np.ndarray:
    """The mean over features of max(0, 1 − |z − mean| / 2sd)."""
    mean = points.mean(axis=0)

    def closeness(values: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        varies = variance > 1e-12 * mean**2
        return np.maximum(0, 1 - varies * np.abs(values - mean) / (2 * np.sqrt(np.where(varies, variance, 1))))

    if not isinstance(points, csr_array):
        return closeness(points, mean, points.var(axis=0)).mean(axis=1)
    variance, at = (points * points).mean(axis=0) - mean**2, points.indices
    of_zero = closeness(np.zeros_like(mean), mean, variance)
    changes = csr_array((closeness(points.data, mean[at], variance[at]) - of_zero[at], at, points.indptr), points.shape)
    return (of_zero.sum() + changes.sum(axis=1)) / points.shape[1]


def _euclidean(kernel: Kernel, points: Matrix) -> np.ndarray:
    """Squared distances to the centre in feature space: Kᵢᵢ − 2 meanⱼ Kᵢⱼ + mean K."""
    from pcv.svm.kernels import decide, kernel_matrix

    count, block = points.shape[0], 128
    centre = Machines(csr_array(np.full((1, count), 1 / count)), np.zeros(1), np.ones(1, bool))
    means = decide(kernel, points, centre, points)[:, 0]
    blocks = (points[start : start + block] for start in range(0, count, block))
    return np.concatenate([kernel_matrix(kernel, rows, rows).diagonal() for rows in blocks]) - 2 * means + means.mean()


def _mahalanobis(kernel: Kernel, points: Matrix) -> np.ndarray:
    """Σₖ Vᵢₖ² λₖ/(λₖ/n + ρ) is n(1 − nρ[(K̃ + nρI)⁻¹]ᵢᵢ), which needs no eigenvectors of the centred K̃."""
    from pcv.svm.kernels import kernel_matrix
    from pcv.svm.lapack import inverse_diagonal

    centred, count = kernel_matrix(kernel, points, points), points.shape[0]
    size, means = np.trace(centred), centred.mean(axis=0)
    centred -= means
    centred -= (means - means.mean())[:, None]
    ridge = _RIDGE * np.trace(centred)
    if ridge <= 1e-13 * size:  # the rows are all but equal
        return np.zeros(count)
    centred[np.diag_indices(count)] += ridge
    return count * (1 - ridge * inverse_diagonal(centred))
