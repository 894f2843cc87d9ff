"""The whole job of `pcv forecast`."""

import numpy as np

from pcv.data.files import write_csv
from pcv.run.folder import Summary
from pcv.search import advice, dry_run, outputs, summary
from pcv.search.experiment import Experiment
from pcv.search.plan import check_matrix_fits
from pcv.search.scores import ranked, write_results
from pcv.search.session import Session
from pcv.studies.forecast.backtest import Backtest, backtest
from pcv.studies.forecast.comparison import compare
from pcv.studies.forecast.future import usual_step
from pcv.studies.forecast.paper import published_tests
from pcv.studies.forecast.planning import Study, make_study
from pcv.studies.forecast.rivals import RIVALS, Contest
from pcv.studies.forecast.settings import ForecastSettings
from pcv.studies.forecast.wording import result_lines

_RESULTS = {"multivariate": "results.csv", "univariate": "results_univariate.csv"}


def run(settings: ForecastSettings, session: Session) -> Summary:
    study = make_study(settings)
    plan, executor = study.plan, session.executor
    check_matrix_fits(plan, executor.memory)
    if settings.dry_run:
        session.note(*plan.notes)
        searches = len(study.lengths) * min(len(RIVALS), len(study.series.columns))
        return {"result": [study.line(), *dry_run.describe(plan, executor.workers, executor.memory, searches=searches)]}

    session.open(plan.settings, plan.name, {"series": study.fingerprint()})
    session.note(*plan.notes)
    session.progress.say(study.line())
    experiment = Experiment(*session.share(plan.dataset, plan.splits), plan.method, plan.metric)
    contest = Contest(study, experiment)
    session.on_stop = lambda: _searched(session, study, contest)
    tuned = contest.run(session)
    best = tuned["multivariate"].best
    session.note(*advice.unfit_cells(tuned["multivariate"].scores))

    result = _searched(session, study, contest) | _tested(session, study, backtest(session, study, tuned))
    result["best_univariate"] = summary.of_best(tuned["univariate"].best)
    result["random_sample"] = published_tests(session, study, experiment, tuned) if settings.preset else None
    # Where there is no skill the smallest C wins, and a wider grid would find nothing.
    result["advice"] = advice.edges(plan.settings, best, session.folder.path) if result["beats_no_change"] else []
    return result | {"result": result_lines(result)}


def _searched(session: Session, study: Study, contest: Contest) -> Summary:
    """Writes the cells' scores, as far as the search has got."""
    for rival, name in _RESULTS.items():
        if scores := contest.scores(rival):
            write_results(session.folder.file(name), scores)
    series, settings, scores = study.series, study.settings, contest.scores("multivariate")
    return summary.of_search(study.plan, scores, next(iter(ranked(scores)), None)) | {
        "target": series.target,
        "columns": list(series.columns),
        "learns": study.windows.learns,
        "dates": {
            "count": len(series),
            "from": str(series.dates[0]),
            "to": str(series.dates[-1]),
            "step_seconds": usual_step(series.dates) / np.timedelta64(1, "s"),
        },
        **{name: getattr(settings, name) for name in ("preset", "horizon", "gap", "refit_every")},
    }


def _tested(session: Session, study: Study, found: Backtest) -> Summary:
    """Writes the forecasts and the models."""
    folder, test, future = session.folder, found.test, found.forecaster.ahead(study.series)
    write_csv(folder.file("forecast.csv"), {name: np.append(values, future[name]) for name, values in test.items()})
    write_csv(folder.file("held_out.csv"), found.held_out)
    found.forecaster.save(folder)
    model = found.forecaster.models["multivariate"][-1]
    session.note(*outputs.save_model(folder, model))

    result = compare(test, study.settings.horizon, study.is_positive, found.in_folds)
    metrics = {name: value for name, value in result["comparison"]["multivariate"].items() if name != "diebold_mariano"}
    period = {"rows": len(test["date"]), "from": str(test["date"][0]), "to": str(test["date"][-1])}
    shown = {name: values for name, values in future.items() if name != "actual"} | {"date": future["date"].astype(str)}
    return result | {
        "test": {"score": metrics[study.plan.metric.name], **period, "metrics": metrics},
        "support_vectors": len(model.support_rows),
        "forecast": [dict(zip(shown, row)) for row in zip(*(values.tolist() for values in shown.values()))],
    }
