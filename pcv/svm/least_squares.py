"""Least-squares SVMs, plain and fuzzy. With μ the rows' weights, a machine solves

    [0  1ᵀ              ] [b]   [0]
    [1  K + diag(1/Cμᵢ) ] [a] = [y]

As (K + M⁻¹/C)⁻¹ = M^½ (M^½KM^½ + I/C)⁻¹ M^½, one factorisation serves every C and every y.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from pcv.svm.kernels import kernel_matrix
from pcv.svm.lapack import solve_shifted
from pcv.svm.problem import Checkpoints, Machines, Problem, Walk
from pcv.svm.space import Space


def _sharing_a_matrix(problems: Sequence[Problem]) -> Iterator[list[int]]:
    groups: dict[tuple[bytes, bytes], list[int]] = {}
    for number, problem in enumerate(problems):
        groups.setdefault((problem.rows.tobytes(), problem.weights.tobytes()), []).append(number)
    return iter(groups.values())


def fit(space: Space, problems: Sequence[Problem], walk: Walk, checkpoints: Checkpoints) -> Machines:
    steps = len(walk.steps)
    coefficients: list[np.ndarray] = [np.empty(0)] * len(problems)
    offsets = np.empty((steps, len(problems)))
    for group in _sharing_a_matrix(problems):
        points, root = space.points[problems[group[0]].rows], np.sqrt(problems[group[0]].weights)
        matrix = np.ascontiguousarray(kernel_matrix(walk.kernel, points, points))
        if (root != 1).any():
            matrix *= root
            matrix *= root[:, None]
        right = root * np.array([np.ones(len(root)), *(problems[number].target for number in group)])
        solved = root * solve_shifted(matrix, right, [1 / step.cost for step in walk.steps])
        for place, number in enumerate(group, 1):
            offsets[:, number] = solved[:, place].sum(axis=1) / solved[:, 0].sum(axis=1)
            coefficients[number] = solved[:, place] - offsets[:, number, None] * solved[:, 0]
    rows = np.tile(np.concatenate([problem.rows for problem in problems]), steps)
    starts = np.cumsum([0, *[len(problem.rows) for problem in problems] * steps])
    stacked = csr_array((np.hstack(coefficients).ravel(), rows, starts), (offsets.size, space.points.shape[0]))
    stacked.eliminate_zeros()
    return Machines(stacked.sorted_indices(), offsets.ravel(), np.isfinite(offsets).ravel())
