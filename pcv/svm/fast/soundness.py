"""Finds fits that meet the stopping rule only because the kernel was rounded to float32.

Unlike RBF, the other kernels have no upper bound, and their rounding can exceed the targets themselves.
"""

from collections.abc import Sequence

import numpy as np

from pcv.svm.problem import Machines, Problem, Walk
from pcv.svm.space import Space

ROUNDING = 2.0**-24


def sound(space: Space, problems: Sequence[Problem], walk: Walk, machines: Machines) -> np.ndarray:
    """By machine: False if, on the exact kernel, a row that could still move is off by half the targets' range."""
    kernel, result = walk.kernel, np.ones(len(machines.offsets), bool)
    if kernel.kind == "rbf":
        return result
    with np.errstate(over="ignore", invalid="ignore"):
        diagonal = (space.points * space.points).sum(axis=1)
        if kernel.kind == "poly":
            diagonal = (kernel.gamma * diagonal + abs(kernel.coef0)) ** kernel.degree
        noise = ROUNDING * np.sqrt(diagonal.max() * (machines.coefficients.power(2) @ diagonal))
    slack = np.tile([np.ptp(problem.target) / 2 + walk.tol for problem in problems], len(walk.steps))
    # The estimate counts held-out rows too, so it only says where to look, and errs well on the side of looking.
    for machine in np.flatnonzero(machines.converged & ~(100 * noise < slack)).tolist():
        step, problem = walk.steps[machine // len(problems)], problems[machine % len(problems)]
        own = Machines(machines.coefficients[[machine]], machines.offsets[[machine]], result[:1])
        residual = problem.target - space.decide(kernel, own, problem.rows)[:, 0]
        beta, way = own.coefficients.toarray()[0, problem.rows], np.sign(residual)
        room = step.cost * problem.weights * (way == problem.target if walk.model == "c-svc" else 1)
        stuck = way * beta >= room * (1 - 1e-9)
        result[machine] = np.all(stuck | (np.abs(residual) <= step.epsilon + slack[machine]))
    return result
