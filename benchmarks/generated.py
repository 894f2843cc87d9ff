"""Inputs of any size that pcv was never tuned on, written to the current folder when they are first asked for."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import dump_svmlight_file, make_classification, make_friedman1
from sklearn.preprocessing import minmax_scale

SEED = 2027
SAMPLES_A_ROW = 10  # of a recording


class Inputs:
    def __init__(self, rows: int) -> None:
        self.rows = rows

    @cached_property
    def classes(self) -> pd.DataFrame:
        shape = {"n_informative": 8, "n_classes": 3, "flip_y": 0.05, "random_state": SEED}
        return _frame(*make_classification(self.rows, 16, **shape))

    @cached_property
    def scaled(self) -> np.ndarray:
        return minmax_scale(self.classes.drop(columns="target"), (-1, 1)).round(6)

    @cached_property
    def quantity(self) -> pd.DataFrame:
        return _frame(*make_friedman1(self.rows, noise=1, random_state=SEED))

    @cached_property
    def pool(self) -> pd.DataFrame:
        """A fifth of its rows have labels."""
        return self.classes.assign(target=self.classes["target"].where(np.arange(self.rows) < self.rows // 5))

    @cached_property
    def prices(self) -> pd.DataFrame:
        moves, above, below, gap = np.random.default_rng(SEED).normal(0, 0.01, (4, self.rows))
        close = 100 * np.exp(moves.cumsum())
        ranges = {"open": 1 + gap / 2, "high": 1 + abs(above), "low": 1 - abs(below), "close": 1}
        days = pd.bdate_range("2000-01-03", periods=self.rows, name="date")
        return pd.DataFrame({name: close * share for name, share in ranges.items()}, days).round(2).reset_index()

    @cached_property
    def a(self) -> pd.DataFrame:
        return self._recording(0.3)

    @cached_property
    def b(self) -> pd.DataFrame:
        return self._recording(0.5)

    def _recording(self, pitch: float) -> pd.DataFrame:
        times = np.arange(SAMPLES_A_ROW * self.rows)
        return pd.DataFrame({"x": np.sin(pitch * times) + np.random.default_rng(SEED).normal(size=len(times))}).round(5)

    def write(self, name: str) -> None:
        """If it is the name of a table above with .csv, or classes.libsvm."""
        stem, _, kind = name.partition(".")
        if kind == "csv" and hasattr(Inputs, stem) and not Path(name).exists():
            getattr(self, stem).to_csv(name, index=False)
        elif kind == "libsvm" and not Path(name).exists():
            dump_svmlight_file(self.scaled, self.classes["target"], name, zero_based=False)


def _frame(features: np.ndarray, target: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(features).add_prefix("x").assign(target=target).round(5)
