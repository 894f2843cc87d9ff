"""Intervals from held-out errors.

Each error is divided by the volatility on the day of its forecast, so that errors of calm and of wild years can be
pooled. An interval is a quantile of those ratios, times the volatility on its own day.
"""

import numpy as np
import pandas as pd

from pcv.studies.forecast.series import Series
from pcv.studies.forecast.windows import Windows

LEVELS = (80, 95)
# Half-lives in days, and their shares: the slow one keeps a lull from closing the interval.
_MEMORIES = ((6, 0.7), (30, 0.3))
_LATEST_ERRORS = 1000  # for each step ahead, since the errors of longer forecasts overlap


def volatility(windows: Windows, series: Series) -> np.ndarray:
    """The typical size of a day's change, in `windows.unit`, from each day and those before it."""
    sizes = pd.Series(np.append(np.nan, np.abs(windows.change(series))))
    return np.sum([share * sizes.ewm(halflife=days).mean().to_numpy() for days, share in _MEMORIES], axis=0)


def reaches(scale: np.ndarray, days: np.ndarray, errors: np.ndarray, ahead: int) -> np.ndarray:
    """By day and level, the half-width in multiples of `scale`, from the errors that are known by that day.

    The errors are those of forecasts made on `days`, in rising order, and each becomes known `ahead` days later.
    """
    moving = scale[days] > 0
    ratios = pd.Series(np.abs(errors[moving]) / scale[days[moving]], days[moving] + ahead)
    latest = ratios.rolling(_LATEST_ERRORS * ahead, 1)
    quantiles = pd.DataFrame({level: latest.quantile(level / 100, "higher") for level in LEVELS})
    return quantiles.reindex(range(len(scale))).ffill().fillna(0).to_numpy()


def bounds(windows: Windows, last: np.ndarray, forecasts: np.ndarray, widths: np.ndarray) -> dict[str, np.ndarray]:
    """The columns of the intervals. `widths` has a column for each level; a positive price stays positive."""
    floor = np.where(windows.relative & (last > 0) & (forecasts > 0), 0, -np.inf)
    columns: dict[str, np.ndarray] = {}
    for level, width in zip(LEVELS, widths.T):
        columns |= {f"lower_{level}": np.maximum(forecasts - width, floor), f"upper_{level}": forecasts + width}
    return columns
