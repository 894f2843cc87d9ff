"""Fits and scores candidates on folds, as pcv's tasks."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sklearn.model_selection._validation import _score

from pcv.api.scikit.estimators import UNCONVERGED, is_calibrated, with_last_step
from pcv.api.scikit.folds import Fold, Rows, svm_input
from pcv.api.scikit.models import FitModels, WalkModels
from pcv.api.scikit.scoring import Scoring
from pcv.api.scikit.translation import cell_of, method_of, obstacle
from pcv.data.shared import SharedData, SharedSplit
from pcv.run.journal import Arrays
from pcv.search import costs
from pcv.search.metrics import Metric
from pcv.search.session import Session
from pcv.search.task import Fit
from pcv.svm.method import Cell, Method

Outcomes = dict[tuple[int, int], dict]  # by candidate and fold


@dataclass(frozen=True)
class _Walk:
    number: int  # the fold's
    fold: Fold
    candidates: list[list[int]]  # for each cell, those that come to it on this fold
    metrics: dict[str, Metric] | None
    tasks: list[Fit]


@dataclass(frozen=True)
class Trials:
    session: Session
    rows: Rows
    scoring: Scoring
    obstacles: set[str]  # gathers why some fits are left to scikit-learn

    def run(self, svms: dict[int, Any], folds: dict[int, Fold]) -> Outcomes:
        """One round, for unfitted SVMs by candidate. A fit that it leaves out is for scikit-learn to do."""
        shared = self._share(folds)
        walks = [walk for number, fold in folds.items() for walk in self._walks(svms, number, fold, *shared[number])]
        outcomes: Outcomes = {}
        for walk, results in zip(walks, self.session.run_groups([walk.tasks for walk in walks], "search")):
            if not any("failed" in result for result in results):
                for candidate, outcome in self._outcomes(svms, walk, results):
                    outcomes[candidate, walk.number] = outcome
        return outcomes

    def _share(self, folds: dict[int, Fold]) -> dict[int, tuple[SharedData, list[SharedSplit]]]:
        shared: dict[int, tuple[SharedData, list[SharedSplit]]] = {}
        for _, group in groupby(folds, key=lambda number: id(folds[number].dataset)):
            together = {number: folds[number] for number in group}
            splits = [split for fold in together.values() for split in fold.splits]
            data, handles = self.session.share(next(iter(together.values())).dataset, splits)
            left = iter(handles)
            shared |= {number: (data, [next(left) for _ in fold.splits]) for number, fold in together.items()}
        return shared

    def _walks(
        self, svms: dict[int, Any], number: int, fold: Fold, data: SharedData, splits: Sequence[SharedSplit]
    ) -> Iterator[_Walk]:
        metrics = self.scoring.metrics(fold.classes) if fold.scored and not self.rows.score_params else None
        calibrates = not metrics and self.scoring.may_need_probabilities
        groups: dict[tuple[Method, bool], dict[Cell, list[int]]] = {}
        for candidate, svm in svms.items():
            if reason := obstacle(svm, fold.is_weighted):
                self.obstacles.add(reason)
            elif not (calibrates and is_calibrated(svm)) and (method := _method(svm, fold)):
                by_votes = len(fold.classes) == 2 or not getattr(svm, "break_ties", False)
                cells = groups.setdefault((method, by_votes), {})
                cells.setdefault(cell_of(svm, fold.gamma(svm.gamma)), []).append(candidate)
        for (method, by_votes), cells in groups.items():
            summed = metrics if by_votes else None
            for walk in costs.walks(data, len(fold.train), method, cells):
                if summed:
                    tasks = [Fit(data, split, method, walk) for split in splits]
                else:
                    tasks = [FitModels(data, splits[0], method, walk, answer="model")]
                yield _Walk(number, fold, [cells[cell] for cell in walk], summed, tasks)

    def _outcomes(self, svms: dict[int, Any], walk: _Walk, results: list[Arrays]) -> Iterator[tuple[int, dict]]:
        seconds = self.session.busy_with(walk.tasks[:1]) / len(walk.candidates)
        steps = []
        for step, candidates in enumerate(walk.candidates):
            if all(result["converged"][step] for result in results):
                steps.append(step)
            else:
                yield from ((candidate, self.scoring.failure(UNCONVERGED, seconds)) for candidate in candidates)
        if walk.metrics:
            by_cell = list(zip(*(self.scoring.from_sums(walk.metrics, result["sums"]) for result in results)))
            for step in steps:
                if None not in (scores := list(by_cell[step])):
                    yield from ((each, self.scoring.outcome(scores, seconds)) for each in walk.candidates[step])
        else:
            for candidate, scores, score_time in self._by_scorer(svms, walk, results[0], steps):
                yield candidate, self.scoring.outcome(scores, seconds, score_time)

    def _by_scorer(
        self, svms: dict[int, Any], walk: _Walk, result: Arrays, steps: list[int]
    ) -> Iterator[tuple[int, list[Any], float]]:
        """Gives the scorer what GridSearchCV would: a fitted estimator, and the user's own rows."""
        fold, rows, scoring = walk.fold, self.rows, self.scoring
        models, (train, held_out) = WalkModels(result, fold.dataset, fold.train), rows.splits[walk.number]
        scored = [held_out, *[train] * scoring.train_scores]
        sides = [(rows.take(side), rows.cut(rows.score_params, side)) for side in scored]
        first = None
        for step in steps:
            model = models.model(step)
            for candidate in walk.candidates[step]:
                if first is None:
                    first = svms[candidate].fitted_as(model, *svm_input(fold, rows))
                estimator = with_last_step(fold.pipeline, first.refitted_as(model, svms[candidate]))
                start = time.perf_counter()
                scores = [
                    _score(estimator, *side, scoring.scorer, params, scoring.error_score) for side, params in sides
                ]
                yield candidate, scores, time.perf_counter() - start


def _method(svm: Any, fold: Fold) -> Method | None:
    try:
        return method_of(svm, fold.class_weights(svm.class_weight))
    except ValueError:  # scikit-learn repeats it, as a failed fit
        return None
