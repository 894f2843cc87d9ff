"""The grid's axes, and the box that they span."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from pcv.run.tune_settings import TuneSettings
from pcv.svm.method import Cell

SETTINGS = {"C": "cost", "gamma": "gamma", "epsilon": "epsilon", "degree": "degree", "coef0": "coef0", "nu": "nu"}
_DIGITS = 2  # of an exponent: cells nearer than this give the same model, and needn't be scored twice


@dataclass(frozen=True)
class Axes:
    values: dict[str, tuple[Any, ...]]  # rising, by the cell's parameter

    @classmethod
    def of(cls, settings: TuneSettings, window: int | None = None) -> "Axes":
        given = {name: getattr(settings, setting) for name, setting in SETTINGS.items()}
        return cls(
            {name: values for name, values in given.items() if values} | ({"window": (window,)} if window else {})
        )

    @property
    def size(self) -> int:
        return math.prod(map(len, self.values.values()))

    @property
    def varied(self) -> list[str]:
        return [name for name, values in self.values.items() if len(values) > 1]

    def cells(self) -> list[Cell]:
        return [Cell(**dict(zip(self.values, point))) for point in product(*self.values.values())]

    def is_logarithmic(self, name: str) -> bool:
        """Whether the axis is a range in log₂, rather than a list to pick from."""
        return name in ("C", "gamma", "epsilon") and name in self.varied and self.values[name][0] > 0

    def spacing(self, name: str) -> float:
        """The mean step of a logarithmic axis, in log₂."""
        values = self.values[name]
        return math.log2(values[-1] / values[0]) / (len(values) - 1)

    def cell_at(self, point: np.ndarray) -> Cell:
        """The cell at a point of the unit box, which has a side for each varied axis."""
        cell = {name: values[0] for name, values in self.values.items()}
        for name, share in zip(self.varied, point.tolist()):
            values = self.values[name]
            if self.is_logarithmic(name):
                exponent = math.log2(values[0]) + share * math.log2(values[-1] / values[0])
                cell[name] = min(max(2.0 ** round(exponent, _DIGITS), values[0]), values[-1])
            else:
                cell[name] = values[min(int(share * len(values)), len(values) - 1)]
        return Cell(**cell)
