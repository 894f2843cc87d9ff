"""What follows the search: the test period's forecasts, and the models for the days to come."""

from dataclasses import dataclass, replace

import numpy as np

from pcv.data.splits import whole
from pcv.run.journal import Arrays
from pcv.search.held_out import HeldOut, held_out_tasks
from pcv.search.session import Session
from pcv.search.task import Fit
from pcv.search.tune import refitted
from pcv.studies.forecast import intervals
from pcv.studies.forecast.comparison import Difference, diebold_mariano
from pcv.studies.forecast.forecaster import Forecaster, forecast_columns
from pcv.studies.forecast.planning import Study
from pcv.studies.forecast.rivals import RIVALS, Tuned


@dataclass(frozen=True)
class Backtest:
    test: dict[str, np.ndarray]  # the columns of forecast.csv
    held_out: dict[str, np.ndarray]  # those of held_out.csv
    in_folds: Difference  # the model against "no change" on the held-out rows
    forecaster: Forecaster


def backtest(session: Session, study: Study, tuned: dict[str, Tuned]) -> Backtest:
    """One round. The steps before the horizon borrow its cells, but have models and errors of their own."""
    series, windows, horizon = study.series, study.windows, study.settings.horizon
    splits = study.test_splits(study.settings.refit_every)
    blocks, steps = session.share_splits(splits), range(1, horizon + 1)
    groups: dict[tuple[str, str | int], list[Fit]] = {
        ("test", rival): replace(each.experiment, splits=blocks).tasks((each.best.cell,), "predictions")
        for rival, each in tuned.items()
    }
    for step in steps:
        dataset = windows.dataset(series, step)
        data, (everything,) = session.share(dataset, [whole(np.arange(len(dataset)))])
        experiments = {rival: replace(each.experiment, data=data) for rival, each in tuned.items()}
        groups["folds", step] = held_out_tasks(experiments["multivariate"], tuned["multivariate"].best)
        for rival, experiment in experiments.items():
            groups[rival, step] = [experiment.refit(tuned[rival].best.cell, everything)]
    results = dict(zip(groups, session.run_groups(list(groups.values()), "refit")))

    _check_converged(session, [result for rival in RIVALS for result in results["test", rival]])
    answers = {rival: HeldOut.gather(splits, results["test", rival]).predictions for rival in RIVALS}
    folds = {step: HeldOut.gather(study.plan.splits, results["folds", step]) for step in steps}
    volatility = intervals.volatility(windows, series)
    scale = volatility * windows.unit(series)

    def reaches(step: int) -> np.ndarray:
        rows, predicted = folds[step].rows, folds[step].predictions
        if step == horizon:
            rows, predicted = np.append(rows, study.plan.test_rows), np.append(predicted, answers["multivariate"])
        days = study.days(rows)
        errors = windows.forecasts(series, days, predicted) - series.values[days + step]
        return intervals.reaches(scale, days, errors, step)

    days = study.days(study.plan.test_rows)
    test = {
        "date": series.dates[days + horizon],
        "horizon": np.full(len(days), horizon),
        "actual": series.values[days + horizon],
        **forecast_columns(windows, series, days, answers, reaches(horizon)[days] * scale[days, None]),
    }
    models = {
        rival: [refitted(session, tuned[rival].best.cell, results[rival, step][0]) for step in steps]
        for rival in RIVALS
    }
    forecaster = Forecaster(windows, models, np.array([reaches(step)[-1] for step in steps]), volatility[-1])
    return Backtest(test, *_in_folds(study, folds[horizon]), forecaster)


def _check_converged(session: Session, results: list[Arrays]) -> None:
    if not all(result["converged"].all() for result in results):
        session.note("A fit for the test period reached the cap on work without converging. Try a smaller C.")


def _in_folds(study: Study, held_out: HeldOut) -> tuple[dict[str, np.ndarray], Difference]:
    series, windows, horizon = study.series, study.windows, study.settings.horizon
    days = study.days(held_out.rows)
    actual, last, unit = series.values[days + horizon], series.values[days], windows.unit(series)[days]
    forecasts = windows.forecasts(series, days, held_out.predictions)
    columns = {
        "date": series.dates[days + horizon],
        "fold": held_out.folds + 1,
        "actual": actual,
        "prediction": forecasts,
        "no_change": last,
    }
    return columns, diebold_mariano((forecasts - actual) / unit, (last - actual) / unit, horizon)
