"""How much each feature moves an RBF machine f(x) = Σₛ βₛ K(x, s) + b, on features in [0, 1].

Both measures follow from the moments Mₚ(x) = Σₛ βₛ K(x, s) sᵖ, taken feature by feature, so the kernel is computed
once for all features:

    ∂f/∂x     = 2γ (M₁ − x M₀)
    f(x + δ) − b = exp(−γδ² − 2γδx) Σₚ (2γδ)ᵖ/p! Mₚ
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, takewhile

import numpy as np

from pcv.cluster.work import Context
from pcv.data.blocks import in_blocks
from pcv.data.dataset import Matrix, dense
from pcv.data.digest import KeyedByFields
from pcv.run.journal import Arrays
from pcv.search import held
from pcv.search.task import Fit
from pcv.svm.kernels import kernel_matrix
from pcv.svm.model import Model

_NUDGE = 0.1
_NEGLIGIBLE = 1e-12

# (γ, rows, βₛK(x, s) by row and support vector, the support vectors) -> a value by row and feature
Measure = Callable[[float, np.ndarray, np.ndarray, Matrix], np.ndarray]


def impact_values(gamma: float, rows: np.ndarray, terms: np.ndarray, support: Matrix) -> np.ndarray:
    """f(x × 1.1) − f(x × 0.9), nudging one feature at a time."""
    step = 2 * gamma * _NUDGE * rows
    largest = float(np.abs(step).max())
    even, odd = np.zeros_like(rows) + terms.sum(axis=1, keepdims=True), np.zeros_like(rows)
    factor = np.ones_like(rows)
    for power in takewhile(lambda power: largest**power / math.factorial(power) > _NEGLIGIBLE, count(1)):
        factor *= step / power
        series = odd if power % 2 else even
        series += factor * (terms @ support**power)
    shift = step * rows
    return 2 * np.exp(-gamma * (_NUDGE * rows) ** 2) * (odd * np.cosh(shift) - even * np.sinh(shift))


def slopes(gamma: float, rows: np.ndarray, terms: np.ndarray, support: Matrix) -> np.ndarray:
    """|∂f/∂x|."""
    return np.abs(2 * gamma * (terms @ support - rows * terms.sum(axis=1, keepdims=True)))


MEASURES: dict[str, Measure] = {"miv": impact_values, "influence": slopes}


def mean_effect(measure: Measure, model: Model, points: Matrix, target: np.ndarray) -> np.ndarray:
    """By feature: the mean over each machine's own rows, then over the machines."""

    def by_machine() -> Iterator[np.ndarray]:
        for machine, (rows, _) in enumerate(model.scheme.parts(target)):
            betas = model.machines.coefficients[[machine]]
            yield of_machine(points[rows], model.support[betas.indices], betas.data)

    def of_machine(own: Matrix, support: Matrix, betas: np.ndarray) -> np.ndarray:
        def total(block: slice) -> np.ndarray:
            rows = own[block]
            terms = kernel_matrix(model.kernel, rows, support) * betas
            return measure(model.kernel.gamma, dense(rows), terms, support).sum(axis=0, keepdims=True)

        if not len(betas):
            return np.zeros(own.shape[1])
        return in_blocks(own.shape[0], max(support.shape), total).sum(axis=0) / own.shape[0]

    return sum(by_machine(), np.zeros(points.shape[1])) / model.scheme.machines


@dataclass(frozen=True)
class Effects(KeyedByFields):
    """Fits a machine on all of a scaled dataset, and gives each feature's `effect`."""

    fit: Fit
    measure: str
    affinity = None

    @property
    def cost(self) -> float:
        return 2 * self.fit.cost

    def run(self, context: Context) -> Arrays:
        model, dataset = Model.from_arrays(self.fit.run(context)), held.dataset(context, self.fit.data)
        return {"effect": mean_effect(MEASURES[self.measure], model, dataset.features, dataset.truth)}
