"""Scores the forecasts of the test period, and says whether the model beats "no change"."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from pcv.search.metrics import Metric
from pcv.search.sums import quantity_sums
from pcv.studies.forecast.intervals import LEVELS

_SIGNIFICANT = 0.05
_FORECASTS = {"multivariate": "forecast", "univariate": "univariate", "no_change": "no_change"}


class Difference(NamedTuple):
    statistic: float  # negative where the first forecast is the better; NaN if the days are too few or all alike
    p: float  # two-sided

    @property
    def is_better(self) -> bool:
        return self.p < _SIGNIFICANT and self.statistic < 0

    @property
    def is_worse(self) -> bool:
        return self.p < _SIGNIFICANT and self.statistic > 0


def diebold_mariano(errors: np.ndarray, rival_errors: np.ndarray, horizon: int) -> Difference:
    """On squared errors, with Harvey, Leybourne and Newbold's correction for few days."""
    losses, days = errors**2 - rival_errors**2, len(errors)
    if days <= 2 * horizon or not np.ptp(losses):
        return Difference(math.nan, math.nan)
    centred, lags = losses - losses.mean(), np.arange(1, horizon)
    covariances = np.array([(centred[lag:] * centred[:-lag]).sum() for lag in lags]) / days
    # The plain sum can come out too small, even negative; Bartlett's weights keep it positive.
    overlap = max(covariances.sum(), (covariances * (1 - lags / horizon)).sum())
    correction = (days + 1 - 2 * horizon + horizon * (horizon - 1) / days) / days
    statistic = float(losses.mean() * math.sqrt(correction * days / (centred.var() + 2 * overlap)))
    return Difference(statistic, float(2 * stdtr(days - 1, -abs(statistic))))


def errors_of(actual: np.ndarray, forecasts: np.ndarray, positive: bool) -> dict[str, float]:
    """MAPE is a fraction, and NaN unless the series is `positive`."""
    found = Metric("quantity", "rmse").all_of(quantity_sums(actual, forecasts, actual[0]))
    errors = {name: float(found[name]) for name in ("rmse", "mse", "mae")}
    return errors | {"mape": float(found["mape"]) if positive else math.nan}


def _direction(actual: np.ndarray, forecasts: np.ndarray) -> float:
    """The share of the moves whose direction was foreseen."""
    moved = actual != 0
    return float((actual * forecasts > 0)[moved].mean()) if moved.any() and forecasts.any() else math.nan


def compare(test: dict[str, np.ndarray], horizon: int, positive: bool, in_folds: Difference) -> dict[str, Any]:
    """The summary's part on the test's rows of forecast.csv. `in_folds` is the model against "no change" before it."""
    actual, last = test["actual"], test["no_change"]
    errors = {name: test[column] - actual for name, column in _FORECASTS.items()}
    against = {name: diebold_mariano(errors[name], errors["no_change"], horizon) for name in _FORECASTS}
    scores: dict[str, dict[str, Any]] = {
        name: errors_of(actual, test[column], positive)
        | {"direction": _direction(actual - last, test[column] - last), "diebold_mariano": against[name]._asdict()}
        for name, column in _FORECASTS.items()
    }
    in_test, rmse = against["multivariate"], {name: score["rmse"] for name, score in scores.items()}
    over_one = diebold_mariano(errors["multivariate"], errors["univariate"], horizon)
    return {
        "comparison": scores,
        "against_univariate": over_one._asdict(),
        "against_no_change_in_folds": in_folds._asdict(),
        "coverage": {
            str(level): float(((test[f"lower_{level}"] <= actual) & (actual <= test[f"upper_{level}"])).mean())
            for level in LEVELS
        },
        "beats_no_change": in_test.is_better and in_folds.is_better,
        "beats_univariate": over_one.is_better,
        "verdict": _verdict(rmse["multivariate"], rmse["no_change"], in_test, in_folds),
    }


def spell_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def _verdict(rmse: float, rival: float, in_test: Difference, in_folds: Difference) -> str:
    """One random walk in 40 passes a test by luck, so the folds before the test period must agree with it."""
    if math.isnan(in_test.p) or not rival:
        return 'The model does not beat "no change": the test period is too short, or too still, to show a difference.'
    figures = f"its RMSE is {abs(rmse / rival - 1):.1%} {'lower' if rmse < rival else 'higher'}"
    p = f"(Diebold–Mariano {spell_p(in_test.p)})"
    if in_test.is_better and in_folds.is_better:
        return f'The model beats "no change": {figures} {p}, and the folds before the test period agree.'
    if in_test.is_better:
        reason = f" {p}, but the folds before the test period show no such gain, so it is probably luck"
    elif in_test.is_worse:
        reason = f", which is more than chance {p}"
    else:
        hint = ". It did gain in the folds before the test period: a larger --test-size may tell"
        reason = f", which is within chance {p}" + hint * in_folds.is_better
    return f'The model does not beat "no change": {figures}{reason}.'
