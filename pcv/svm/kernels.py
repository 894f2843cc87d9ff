"""Kernel values and decision values in float64."""

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.spatial.distance import cdist

from pcv.data.dataset import Matrix
from pcv.svm.problem import Kernel, Machines

BLOCK_VALUES = 1 << 22


def kernel_matrix(kernel: Kernel, left: Matrix, right: Matrix) -> np.ndarray:
    """K[i, j] between row i of `left` and row j of `right`."""
    if issparse(left) or issparse(right):
        left, right = csr_array(left), csr_array(right)
        base = (left @ right.T).toarray()
        if kernel.kind == "rbf":
            base = np.maximum((left * left).sum(1)[:, None] + (right * right).sum(1) - 2 * base, 0)
    else:
        base = cdist(left, right, "sqeuclidean") if kernel.kind == "rbf" else np.einsum("ik,jk->ij", left, right)
    if kernel.kind == "rbf":
        return np.exp(-kernel.gamma * base)
    if kernel.kind == "linear":
        return base
    base = kernel.gamma * base + kernel.coef0
    return base**kernel.degree if kernel.kind == "poly" else np.tanh(base)


def decide(kernel: Kernel, support: Matrix, machines: Machines, points: Matrix) -> np.ndarray:
    """The decision value of each machine (columns) at each point (rows); the machines' columns index `support`."""
    used = np.unique(machines.coefficients.indices)
    coefficients, vectors = machines.coefficients[:, used], support[used]
    values = np.empty((points.shape[0], len(machines.offsets)))
    block = max(1, BLOCK_VALUES // max(len(used), 1))
    for start in range(0, len(values), block):
        rows = slice(start, start + block)
        values[rows] = (coefficients @ kernel_matrix(kernel, vectors, points[rows])).T + machines.offsets
    return values
