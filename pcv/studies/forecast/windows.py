"""From a series to rows that an SVR can learn from, and from its answers back to the series' units.

A day's row holds nothing from a later day.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pcv.data.dataset import Column, Dataset, Schema
from pcv.data.options import Dialect, PriceColumns
from pcv.errors import InputError
from pcv.studies.forecast.series import Series, read_series

PAPER_WINDOW = 4
_USUAL_LEVEL_DAYS = 50


@dataclass(frozen=True)
class Windows:
    """The layout of a row: each column on each of `depth` days, oldest first, then the `_drifting` columns' levels."""

    target: str
    columns: tuple[str, ...]
    prices: tuple[str, ...]
    depth: int
    levels: bool  # the values as they are, instead of their changes
    relative: bool  # changes are shares of the price

    @property
    def first_day(self) -> int:
        """The first day with a whole window behind it."""
        return self.depth - self.levels

    @property
    def learns(self) -> str:
        return "level" if self.levels else "relative change" if self.relative else "change"

    @property
    def _drifting(self) -> list[str]:
        """A reading, unlike a price, may tend back to its usual level, so its distance from that is a feature too."""
        return [] if self.levels else [name for name in self.columns if name not in self.prices]

    def _layout(self) -> list[tuple[str, int]]:
        return [(name, lag) for lag in reversed(range(self.depth)) for name in self.columns]

    def within(self, window: int, target_alone: bool) -> tuple[int, ...]:
        """The features of a shorter window."""
        features = [*self._layout(), *((name, 0) for name in self._drifting)]
        return tuple(
            place
            for place, (name, lag) in enumerate(features)
            if lag < window and (name == self.target or not target_alone)
        )

    def unit(self, series: Series) -> np.ndarray:
        """What each day's changes are measured in."""
        return np.abs(series.values) if self.relative else np.ones(len(series))

    def change(self, series: Series, ahead: int = 1) -> np.ndarray:
        """From each day to the one `ahead` of it, for the days that have one."""
        return (series.values[ahead:] - series.values[:-ahead]) / self.unit(series)[:-ahead]

    def _daily(self, series: Series, name: str) -> np.ndarray:
        values = series.columns[name]
        if self.levels:
            return values
        if name == self.target:
            return np.append(np.nan, self.change(series))
        if name in self.prices:
            return (values - series.values) / self.unit(series)
        return np.diff(values, prepend=np.nan)

    def features(self, series: Series) -> np.ndarray:
        """A row for each day from `first_day` on."""
        daily, first = {name: self._daily(series, name) for name in self.columns}, self.first_day
        lagged = [daily[name][first - lag : len(series) - lag] for name, lag in self._layout()]
        readings = (pd.Series(series.columns[name]) for name in self._drifting)
        distances = [(each - each.rolling(_USUAL_LEVEL_DAYS, 1).mean()).to_numpy()[first:] for each in readings]
        return np.column_stack([*lagged, *distances])

    def dataset(self, series: Series, ahead: int) -> Dataset:
        """Row r is the window that ends on day `first_day` + r."""
        target = series.values[ahead:] if self.levels else self.change(series, ahead)
        names = [f"{name}[t-{lag}]" for name, lag in self._layout()] + [f"{name}[level]" for name in self._drifting]
        schema = Schema("quantity", len(names), tuple(map(Column, names)), (self.target,))
        return Dataset(self.features(series)[:-ahead], target[self.first_day :], schema, notes=series.notes)

    def forecasts(self, series: Series, days: np.ndarray, answers: np.ndarray) -> np.ndarray:
        """The model's answers for the windows that end on these days, in the series' units."""
        return answers if self.levels else series.values[days] + answers * self.unit(series)[days]


def paper_windows(
    path: Path, dialect: Dialect = Dialect(), start: str | None = None, end: str | None = None
) -> Dataset:
    """The published study's rows, unscaled: open, high, low and close of four days, and the fifth day's close."""
    series = read_series(path, dialect, PriceColumns(), None).between(start, end)
    if not series.prices or len(series) <= PAPER_WINDOW:
        raise InputError(f"{path} needs a column of closes, and more than {PAPER_WINDOW} days of them.")
    return Windows(series.target, series.prices, series.prices, PAPER_WINDOW, True, False).dataset(series, 1)
