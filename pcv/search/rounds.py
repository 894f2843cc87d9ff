"""Runs searches: each proposes a round of cells, hears their scores, and proposes the next."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from pcv.run.journal import Arrays
from pcv.search.experiment import Experiment
from pcv.search.scores import Score, pool, ranked
from pcv.search.session import Session
from pcv.svm.method import Cell

Proposals: TypeAlias = Generator[list[Cell], list[Score], None]


def once(cells: Sequence[Cell]) -> Proposals:
    """The search that scores just these cells."""
    yield list(cells)


@dataclass
class _Walk:
    cells: tuple[Cell, ...]
    round: int
    folds: dict[int, Arrays] = field(default_factory=dict)


@dataclass
class Search:
    experiment: Experiment
    proposals: Proposals
    _scores: dict[Cell, Score] = field(default_factory=dict)
    _walks: list[_Walk] = field(default_factory=list)  # of the round under way
    _proposed: list[Cell] | None = None

    def scores(self) -> list[Score]:
        """Of the cells whose every fold is in, even in the middle of a round."""
        folds = len(self.experiment.splits)
        return [*self._scores.values(), *self._pooled(folds)]

    def best_so_far(self) -> str | None:
        """Until some cell has all its folds, the cells with the most stand in."""
        folds = max((len(walk.folds) for walk in self._walks), default=0)
        complete = ranked(self.scores())
        if not (order := complete or ranked(self._pooled(max(folds, 1)))):
            return None
        part = "" if complete else f" on {folds} of {len(self.experiment.splits)} folds"
        return f"{self.experiment.metric.name} {order[0].value:.5g} at {order[0].cell}{part}"

    def _pooled(self, folds: int) -> list[Score]:
        return [
            score
            for walk in self._walks
            if len(walk.folds) >= folds
            for score in pool(self.experiment.metric, walk.cells, _in_order(walk.folds), walk.round)
        ]

    def _next_round(self, round: int) -> bool:
        """Takes in the last round and plans the next; False once the search is over."""
        finished, self._walks = self._pooled(0), []
        self._scores |= {score.cell: score for score in finished}
        try:
            if self._proposed is None:
                self._proposed = next(self.proposals)
            else:
                self._proposed = self.proposals.send([self._scores[cell] for cell in self._proposed])
        except StopIteration:
            return False
        new = [cell for cell in dict.fromkeys(self._proposed) if cell not in self._scores]
        self._walks = [_Walk(cells, round) for cells in self.experiment.walks(new)]
        return True


def _in_order(folds: dict[int, Arrays]) -> list[Arrays]:
    """Sums are always added in the folds' order, so that the last bit doesn't depend on who finished first."""
    return [result for _, result in sorted(folds.copy().items(), key=lambda item: item[0])]


def run_searches(session: Session, searches: Sequence[Search], stage: str = "search") -> list[list[Score]]:
    """Each search's scores. Their rounds run side by side, and the first one's best is shown as progress."""
    session.progress.best = searches[0].best_so_far
    going, round = list(searches), 0
    while going := [search for search in going if search._next_round(round)]:
        _run_round(session, going, stage)
        round += 1
    return [search.scores() for search in searches]


def _run_round(session: Session, searches: list[Search], stage: str) -> None:
    planned = [
        (task, walk, fold)
        for search in searches
        for walk in search._walks
        for fold, task in enumerate(search.experiment.tasks(walk.cells))
    ]

    def seen(place: int, result: Arrays) -> None:
        _, walk, fold = planned[place]
        walk.folds[fold] = result

    session.run([task for task, _, _ in planned], stage, seen)
