"""How machines are trained: the method, which a search keeps fixed, and the cell, which it varies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pcv.svm.problem import Kernel, Step, Walk


class Unfittable(Exception):
    """This cell has no model on these rows, and the message says why. Other cells may have one."""


class Cell(NamedTuple):
    """Named parameters; None for those that the model or kernel doesn't have."""

    C: float | None = None
    gamma: float | None = None
    epsilon: float | None = None
    degree: int | None = None
    coef0: float | None = None
    nu: float | None = None
    window: int | None = None

    def given(self) -> dict[str, float]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    def simplicity(self) -> tuple[float, ...]:
        """Sorts ties: the smaller C, then the smaller γ, then the larger ε."""
        return tuple(-(value or 0) if name == "epsilon" else value or 0 for name, value in zip(self._fields, self))

    def __str__(self) -> str:
        return " ".join(f"{name}={value:.10g}" for name, value in self.given().items())


@dataclass(frozen=True)
class Method:
    model: str = "c-svc"
    kernel: str = "rbf"
    engine: str = "fast"
    tol: float = 1e-3
    scale: str = "minmax"  # or unit, standard, rank, none
    scale_target: bool = True  # standardise a quantity
    multiclass: str = "ovo"
    tree: Any = None  # nested pairs of class numbers; None builds the similarity tree
    class_weight: str | tuple[float, ...] | None = None  # balanced, or a weight per class
    membership: str | None = None

    @property
    def least_squares(self) -> bool:
        return self.model.startswith("ls-")

    def kernel_at(self, cell: Cell) -> Kernel:
        gamma, degree = 1.0 if cell.gamma is None else cell.gamma, 3 if cell.degree is None else cell.degree
        return Kernel(self.kernel, float(gamma), int(degree), float(cell.coef0 or 0))

    def walk(self, cells: Sequence[Cell]) -> Walk:
        """The cells differ in C and ε alone."""
        steps = tuple(Step(float(cell.C or 1), float(cell.epsilon or 0)) for cell in cells)
        return Walk(self.model, self.kernel_at(cells[0]), steps, self.tol, cells[0].nu or 0.5)
