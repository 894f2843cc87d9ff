"""A cell's predictions for the rows that each fold left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcv.data.splits import Split
from pcv.run.journal import Arrays
from pcv.search.experiment import Experiment
from pcv.search.scores import Score
from pcv.search.task import Fit
from pcv.svm.probability import fit_sigmoids, probabilities
from pcv.svm.schemes import Scheme


def held_out_tasks(experiment: Experiment, score: Score, decisions: bool = False) -> list[Fit]:
    """They repeat the walk that led to the cell, so the predictions give exactly its score."""
    return experiment.tasks(score.walk, "decisions" if decisions else "predictions", only_last=True)


@dataclass(frozen=True)
class HeldOut:
    """In the rows' order. A row appears once for each fold that left it out."""

    rows: np.ndarray
    folds: np.ndarray  # from 0
    predictions: np.ndarray
    decisions: np.ndarray  # by row and machine; empty unless asked for

    @classmethod
    def gather(cls, splits: Sequence[Split], results: Sequence[Arrays]) -> "HeldOut":
        rows = np.concatenate([split.held_out for split in splits])
        folds = np.repeat(np.arange(len(splits)), [len(split.held_out) for split in splits])
        order = np.argsort(rows, kind="stable")
        predictions, decisions = (
            np.concatenate([result[name][:, -1] for result in results])[order] if name in results[0] else np.empty(0)
            for name in ("predictions", "decisions")
        )
        return cls(rows[order], folds[order], predictions, decisions)

    def probabilities(self, scheme: Scheme, truth: np.ndarray) -> np.ndarray:
        """Each fold's by sigmoids fitted on the other rows, so that their reliability can be judged fairly."""
        result = np.empty((len(self.rows), scheme.classes))
        for fold in np.unique(self.folds):
            own = self.folds == fold
            others = ~np.isin(self.rows, self.rows[own])
            sigmoids = fit_sigmoids(scheme, self.decisions[others], truth[self.rows[others]])
            result[own] = probabilities(scheme, sigmoids, self.decisions[own])
        return result
