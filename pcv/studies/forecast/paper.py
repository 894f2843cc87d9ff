"""The published study's further results: a random test sample, and the error against C on both test splits."""

from dataclasses import replace
from typing import Any

import numpy as np

from pcv.data.files import write_csv
from pcv.data.splits import Split
from pcv.search.experiment import Experiment
from pcv.search.rounds import Search, once, run_searches
from pcv.search.scores import Score
from pcv.search.session import Session
from pcv.studies.forecast.comparison import errors_of
from pcv.studies.forecast.planning import Study
from pcv.studies.forecast.rivals import Contest, Tuned

BY_COST = "error_by_cost.csv"


def published_tests(session: Session, study: Study, experiment: Experiment, tuned: dict[str, Tuned]) -> dict[str, Any]:
    """Writes the table of error against C, and gives the summary's `random_sample`."""
    plan = study.plan
    sample = plan.splitter.set_aside(np.arange(len(plan.dataset)), len(plan.test_rows))
    # The main search's folds hold the sample's days, so the sample gets a search of its own.
    searched = plan.splitter.sample(sample.train, plan.settings.subsample or len(sample.train))
    others = replace(experiment, splits=session.share_splits(plan.folds_within(searched)))
    splits = {
        "last_days": (study.test_splits(None)[0], tuned),
        "random_sample": (sample, Contest(study, others).run(session)),
    }
    cases = {(name, rival): (split, each) for name, (split, rivals) in splits.items() for rival, each in rivals.items()}
    searches = [_along_cost(session, study, split, each) for split, each in cases.values()]
    rows, chosen = [], {}
    for ((name, rival), (_, each)), scores in zip(cases.items(), run_searches(session, searches, "refit")):
        in_folds = {score.cell: score.metrics.get("rmse") for score in each.scores}
        for score in sorted(scores, key=lambda score: score.cell.simplicity()):
            found = {part: getattr(score.cell, part) for part in ("C", "gamma", "epsilon")} | _errors(study, score)
            rows.append({"split": name, "model": rival, **found, "folds_rmse": in_folds.get(score.cell)})
            if name == "random_sample" and score.cell == each.best.cell:
                chosen[rival] = found
    write_csv(session.folder.file(BY_COST), {column: [row[column] for row in rows] for column in rows[0]})
    last = study.series.values[study.days(sample.held_out)]
    return chosen | {"no_change": errors_of(plan.dataset.truth[sample.held_out], last, study.is_positive)}


def _along_cost(session: Session, study: Study, split: Split, tuned: Tuned) -> Search:
    best = tuned.best.cell
    cells = [best, *(best._replace(C=cost) for cost in study.settings.cost or ())]
    return Search(replace(tuned.experiment, splits=session.share_splits([split])), once(cells))


def _errors(study: Study, score: Score) -> dict[str, float]:
    return {"rmse": score.metrics["rmse"], "mape": score.metrics["mape"] if study.is_positive else np.nan}
