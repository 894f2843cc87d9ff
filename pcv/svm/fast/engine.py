"""The fast engine: C-SVC and ε-SVR, warm-started up C."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from pcv.svm.kernels import kernel_matrix
from pcv.svm.problem import Checkpoints, Kernel, Machines, NoCheckpoints, Problem, Step, Walk
from pcv.svm.space import Space

BURSTS = 100


@njit(cache=True, nogil=True, error_model="numpy")
def _smo(
    gram: np.ndarray, r: np.ndarray, beta: np.ndarray, lo: np.ndarray, hi: np.ndarray, eps: float, tol: float
) -> tuple[bool, float]:
    n, offset = len(r), 0.0
    for _ in range(50_000_000 // n):
        i, j, top, bottom, best, gain, total, free = 0, 0, -np.inf, np.inf, -1.0, 0.0, 0.0, 0
        for t in range(n):
            up = r[t] + (-eps if beta[t] >= 0 else eps)
            if beta[t] < hi[t] and up > top:
                i, top = t, up
        for t in range(n):
            if beta[t] > lo[t]:
                down = r[t] + (-eps if beta[t] > 0 else eps)
                bottom = min(bottom, down)
                if beta[t] < hi[t] and beta[t] != 0:
                    total, free = total + down, free + 1
                if down < top:
                    step = (top - down) / max(gram[i, i] + gram[t, t] - 2 * gram[i, t], 1e-12)
                    if step * (top - down) > best:
                        j, best, gain = t, step * (top - down), step
        offset = total / free if free else (top + bottom) / 2
        if top - bottom < tol:
            return True, offset
        end_i, end_j = hi[i] if beta[i] >= 0 else 0.0, lo[j] if beta[j] <= 0 else 0.0
        room_i, room_j = end_i - beta[i], beta[j] - end_j
        step = min(gain, room_i, room_j)
        beta[i] = end_i if step == room_i else beta[i] + step
        beta[j] = end_j if step == room_j else beta[j] - step
        for t in range(n):
            r[t] -= step * (gram[i, t] - gram[j, t])
    return False, offset


def fit(space: Space, problems: Sequence[Problem], walk: Walk, checkpoints: Checkpoints) -> Machines:
    """Fits every problem at every step of the walk."""
    shape = (len(walk.steps), len(problems))
    state = {
        "betas": np.zeros((*shape, space.points.shape[0])),
        "offsets": np.zeros(shape),
        "converged": np.zeros(shape, bool),
        "done": np.zeros(shape, bool),
    }
    state.update({name: values.copy() for name, values in (checkpoints.resumed or {}).items()})
    for p, problem in enumerate(problems):
        points, y = space.points[problem.rows], problem.target.astype(float)
        gram = kernel_matrix(walk.kernel, points, points)
        for s, step in enumerate(walk.steps):
            if state["done"][s, p]:
                continue
            beta = np.zeros(len(y))
            if s and walk.steps[s - 1].cost < step.cost:
                beta = state["betas"][s - 1, p, problem.rows]
            box, r = step.cost * problem.weights, y - np.einsum("ij,j->i", gram, beta)
            lo, hi, eps = -box, box, float(step.epsilon)
            if walk.model == "c-svc":
                lo, hi, eps = -box * (y < 0), box * (y > 0), 0.0
            for _ in range(BURSTS):
                checkpoints.checkpoint(lambda: state)
                converged, offset = _smo(gram, r, beta, lo, hi, eps, walk.tol)
                if converged:
                    break
            state["betas"][s, p, problem.rows], state["offsets"][s, p] = beta, offset
            state["converged"][s, p], state["done"][s, p] = converged, True
    coefficients = csr_array(state["betas"].reshape(-1, space.points.shape[0]))
    return Machines(coefficients, state["offsets"].ravel(), state["converged"].ravel())


def warm_up() -> None:
    """Compiles the engine, or loads it from the cache on disk."""
    problem = Problem(np.arange(2), np.array([1.0, -1.0]), np.ones(2))
    fit(Space(np.eye(2), 1 << 20), [problem], Walk("c-svc", Kernel(), (Step(1.0),)), NoCheckpoints())


def is_compiled() -> bool:
    """Whether the cache on disk is warm."""
    return bool(_smo._cache._cache_file._load_index())
