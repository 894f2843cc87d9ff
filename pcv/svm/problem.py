"""What an engine is asked, and what it answers.

Every machine solves one problem, with K the kernel matrix of its rows:

    minimise  ½ βᵀKβ − yᵀβ + ε‖β‖₁   subject to  Σβ = 0  and  loᵢ ≤ βᵢ ≤ hiᵢ

ε-SVR has the bounds ±C·wᵢ. C-SVC has ε = 0, y = ±1, and the bounds [0, C·wᵢ] or [−C·wᵢ, 0].
The machine's decision value at x is Σ βᵢ K(xᵢ, x) + offset.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

State = dict[str, np.ndarray]


@dataclass(frozen=True)
class Kernel:
    """LIBSVM's kernels: rbf exp(−γ‖u−v‖²), linear uᵀv, poly (γuᵀv + coef0)^degree, sigmoid tanh(γuᵀv + coef0)."""

    kind: str = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0


@dataclass(frozen=True)
class Problem:
    """The training rows of one machine. A classifier's rows hold both signs."""

    rows: np.ndarray  # int64, distinct, in any order: which points it trains on
    target: np.ndarray  # float64 per row: ±1, or a quantity
    weights: np.ndarray  # float64 per row, positive: the row's bound is C times this

    @cached_property
    def rising(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The three, by rising row."""
        if not len(self.rows) == len(self.target) == len(self.weights):
            raise ValueError("A problem needs a target and a weight for each row.")
        order = np.argsort(self.rows, kind="stable") if (np.diff(self.rows) < 0).any() else slice(None)
        return self.rows[order], self.target[order], self.weights[order]


class Step(NamedTuple):
    cost: float
    epsilon: float = 0.0


@dataclass(frozen=True)
class Walk:
    """Fits that share a kernel: from the largest ε to the smallest, and within each ε up C.

    A step's answer may depend on the steps before it, never on those after it.
    """

    model: str  # c-svc, epsilon-svr, nu-svc, nu-svr, ls-svc or ls-svr
    kernel: Kernel
    steps: tuple[Step, ...]
    tol: float = 1e-3
    nu: float = 0.5


@dataclass(frozen=True)
class Machines:
    """Fitted machines, step by step and within a step problem by problem."""

    coefficients: csr_array  # float64, a row of β per machine and a column per point; no stored zeros
    offsets: np.ndarray  # float64 per machine
    converged: np.ndarray  # bool per machine: False if it hit the cap on work


class Checkpoints(Protocol):
    """Lets a long walk outlive its process. A resumed walk ends in the very same numbers."""

    @property
    def resumed(self) -> State | None:
        """The state last saved by an earlier attempt at this walk."""

    def checkpoint(self, state: Callable[[], State]) -> None:
        """Cheap, and to be called every half second or sooner.

        It calls `state` only when a save is due, and raises `Stopped` after saving when the job must stop.
        """


class NoCheckpoints:
    """For a walk that nobody will resume."""

    resumed: State | None = None

    def checkpoint(self, state: Callable[[], State]) -> None:
        """Saves nothing."""
