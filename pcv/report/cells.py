"""A search's table of results, as its pictures need it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pcv.report.heatmap import BEST, NEAR, UNFIT
from pcv.report.run import Csv
from pcv.report.style import metric_name, number, power_of_two

# In the order in which they get a picture's axes.
SYMBOLS = {"C": "C", "gamma": "γ", "nu": "ν", "epsilon": "ε", "degree": "degree", "coef0": "coef0", "window": "window"}
LOGARITHMIC = ("C", "gamma", "epsilon")


def exponent_of(name: str, value: float) -> int | None:
    """For a parameter that is searched in powers of two, and is one."""
    fraction, exponent = math.frexp(value)
    return exponent - 1 if name in LOGARITHMIC and fraction == 0.5 else None


def tick_labels(name: str, values: Sequence[float] | np.ndarray) -> list[str]:
    exponents = [exponent_of(name, value) for value in values]
    if all(exponent is not None for exponent in exponents):
        return [power_of_two(exponent or 0) for exponent in exponents]
    return [number(value) for value in values]


class Cells:
    def __init__(self, table: Csv, about: Mapping[str, Any], repeats: int = 1) -> None:
        self.metric = metric_name(about["metric"])
        self.scores = table.numbers("score")
        columns = {name: table.numbers(name) for name in SYMBOLS if name in table}
        self.parameters = {name: values for name, values in columns.items() if not np.isnan(values).all()}
        self.varied = [name for name, values in self.parameters.items() if len(np.unique(values)) > 1]
        self.generations = table.numbers("generation") if "generation" in table else None
        self.scattered = self.generations is not None or about.get("search") in ("genetic", "immune")
        self.problems = table.text("problem")
        self.fit = self.problems == ""
        self.merits = np.where(self.fit, self.scores if about["larger_is_better"] else -self.scores, -np.inf)
        # The table runs from simple to complex, so a stable sort breaks ties as the search does.
        self.order = np.argsort(-self.merits, kind="stable")[: self.fit.sum()]
        folds = np.column_stack([table.numbers(name) for name in table.names if name.startswith("fold_")])
        self.errors = _standard_errors(folds, repeats)
        self.marks = np.where(self.fit, "", UNFIT).astype(object)
        if len(self.order):
            best = self.order[0]
            self.marks[self.merits >= self.merits[best] - self.errors[best] * (1 + 1e-9)] = NEAR
            self.marks[best] = BEST

    def __len__(self) -> int:
        return len(self.scores)

    def levels(self) -> np.ndarray:
        """By rank, so that a few hopeless cells don't make all the good ones look alike."""
        distinct = np.unique(self.merits[self.fit])
        above = np.searchsorted(distinct, self.merits)
        return np.where(self.fit, above / (len(distinct) - 1) if len(distinct) > 1 else 0.5, np.nan)

    def named(self, cell: int, names: list[str] | None = None) -> str:
        shown = self.parameters if names is None else names
        return ", ".join(f"{SYMBOLS[name]} = {self.parameters[name][cell]:.6g}" for name in shown)

    def outcome(self, cell: int) -> str:
        return self.problems[cell] or f"{number(self.scores[cell], 6)} ± {number(self.errors[cell], 2)}"


def _standard_errors(folds: np.ndarray, repeats: int) -> np.ndarray:
    """Repeats reuse the same rows, so they don't count as further folds."""
    known = np.ma.masked_invalid(folds)
    return np.ma.filled(known.std(axis=1, ddof=1) / np.ma.sqrt(known.count(axis=1) / repeats), np.nan)
