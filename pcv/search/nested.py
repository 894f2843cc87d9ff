"""Nested cross-validation: the whole search is repeated inside each outer fold, and its choice scored outside."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pcv.data.digest import digest
from pcv.data.splits import Split
from pcv.search.experiment import Experiment
from pcv.search.plan import Plan
from pcv.search.rounds import Search, run_searches
from pcv.search.scores import Score, best_of
from pcv.search.session import Session
from pcv.search.strategies import proposals
from pcv.search.task import check_fitted


def outer_folds(plan: Plan) -> list[Split]:
    count = plan.settings.nested
    return replace(plan.splitter, seed=plan.settings.seed + 1).folds(plan.rows, count) if count else []


def tune_within(
    session: Session, plan: Plan, experiments: Sequence[Experiment], outer: Sequence[Split], stage: str
) -> list[Score]:
    """The best cell of each experiment, by folds within the training rows of its outer split."""
    trains = {digest(split.train): split.train for split in outer}  # several experiments may share theirs
    folds = {name: session.share_splits(plan.folds_within(train)) for name, train in trains.items()}
    inner = [replace(experiment, splits=folds[digest(split.train)]) for experiment, split in zip(experiments, outer)]
    searches = [Search(experiment, proposals(plan.settings)) for experiment in inner]
    return [best_of(scores) for scores in run_searches(session, searches, stage)]


def nested_score(
    session: Session, plan: Plan, experiments: Sequence[Experiment], outer: Sequence[Split]
) -> dict[str, Any]:
    """The summary's `nested`. There is an experiment for each outer split, since its columns may be its own."""
    chosen = tune_within(session, plan, experiments, outer, "nested")
    tasks = [
        replace(experiment, splits=(handle,)).tasks((best.cell,))[0]
        for experiment, handle, best in zip(experiments, session.share_splits(outer), chosen)
    ]
    results = session.run(tasks, "nested")
    for best, result in zip(chosen, results):
        check_fitted(result, "an outer fold", best.cell)
    sums = np.concatenate([result["sums"] for result in results])
    return {
        "score": float(plan.metric.of(sums.sum(axis=0))),
        "metrics": plan.metric.all_of(sums.sum(axis=0)),
        "folds": plan.metric.of(sums).tolist(),
        "cells": [best.cell.given() for best in chosen],
    }
