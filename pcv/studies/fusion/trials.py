"""Tunes and tries the sensors. A fold's cells and reliabilities come from its training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pcv.data.splits import Split, whole
from pcv.search.experiment import Experiment
from pcv.search.nested import tune_within
from pcv.search.plan import Plan
from pcv.search.scores import Score
from pcv.search.session import Session
from pcv.search.sums import class_sums, mean_auc, sums_of
from pcv.search.task import check_fitted
from pcv.search.tune import refitted
from pcv.studies.fusion.evidence import Fused, Rule, dempster
from pcv.studies.fusion.sensors import Sensor
from pcv.svm.model import Model


@dataclass(frozen=True)
class Trial:
    """How some held-out rows fared. Lists go by sensor; `chosen` and `sums` end with the SVM on all columns."""

    rows: np.ndarray
    chosen: list[Score]
    sums: list[np.ndarray]
    reliabilities: list[float]
    fused: Fused
    fused_sums: np.ndarray


def run_trials(
    session: Session, plan: Plan, sensors: Sequence[Sensor], base: Experiment, rule: Rule
) -> tuple[list[Trial], Trial, list[Model]]:
    """The folds' trials, that of the final models on the test rows, and those models."""
    experiments = [*(replace(base, columns=sensor.in_dataset) for sensor in sensors), base]
    presence = [*(sensor.present for sensor in sensors), np.ones(len(plan.dataset), bool)]

    def by_sensor(split: Split) -> list[Split]:
        return [Split(split.train[present[split.train]], split.held_out) for present in presence]

    searched = [own for split in (*plan.splits, whole(plan.rows)) for own in by_sensor(split)]
    tuned = iter(tune_within(session, plan, experiments * (len(plan.splits) + 1), searched, "search"))
    splits = [*plan.splits, whole(plan.train_rows)]
    chosen = [[next(tuned) for _ in experiments] for _ in splits]
    fits = [
        [
            replace(experiment.refit(best.cell, handle), answer="decisions" if len(split.held_out) else "model")
            for experiment, best, handle in zip(experiments, scores, session.share_splits(by_sensor(split)))
        ]
        for split, scores in zip(splits, chosen)
    ]
    *folds, finals = session.run_groups(fits, "refit")
    trials = []
    for split, scores, results in zip(plan.splits, chosen, folds):
        for best, result in zip(scores, results):
            check_fitted(result, "a sensor", best.cell)
        decisions = [result["decisions"][:, 0] for result in results]
        trials.append(_trial(plan, rule, split, scores, decisions, presence))
    models = [refitted(session, best.cell, result) for best, result in zip(chosen[-1], finals)]
    decisions = [model.decide(plan.dataset.features[plan.test_rows]) for model in models]
    test = Split(plan.train_rows, plan.test_rows)
    return trials, _trial(plan, rule, test, chosen[-1], decisions, presence), models


def commonest_class(plan: Plan, rows: np.ndarray) -> int:
    return int(np.bincount(plan.dataset.truth[rows].astype(np.int64)).argmax())


def _trial(
    plan: Plan, rule: Rule, split: Split, chosen: list[Score], decisions: list[np.ndarray], presence: list[np.ndarray]
) -> Trial:
    rows = split.held_out
    truth, scheme, present = plan.dataset.truth[rows], rule.scheme, [each[rows] for each in presence]
    sums = [sums_of(scheme, truth[there], values[there]) for values, there in zip(decisions, present)]
    reliabilities = [rule.reliability(best.metrics["balanced_accuracy"]) for best in chosen[:-1]]
    fused = dempster(list(map(rule.masses, decisions, reliabilities, present)), commonest_class(plan, split.train))
    first, second = np.triu_indices(scheme.classes, 1)
    auc = mean_auc(scheme, truth, fused.beliefs[:, first] - fused.beliefs[:, second])
    return Trial(rows, chosen, sums, reliabilities, fused, class_sums(truth, fused.likeliest, scheme.classes, auc))
