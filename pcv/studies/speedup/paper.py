"""The published scheme: one cell at a time, its folds divided statically among the ranks, rank 0 included."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcv.cluster.work import Context
from pcv.data.digest import KeyedByFields
from pcv.run.journal import Arrays
from pcv.search.experiment import Experiment
from pcv.search.scores import Score, pool
from pcv.search.session import Session
from pcv.search.task import Fit
from pcv.studies.speedup.workload import Workload, static_shares
from pcv.svm.method import Cell


@dataclass(frozen=True)
class Share(KeyedByFields):
    """One worker's folds of one cell. A round has a share for each worker, so nothing is left to balance."""

    fits: dict[int, Fit]  # by fold
    affinity: int  # the same from cell to cell; with equal costs, that keeps each worker to its folds
    cost = 1.0

    def run(self, context: Context) -> Arrays:
        results: Arrays = {}
        for fold, fit in self.fits.items():
            start = time.perf_counter()
            result = fit.run(context) | {"seconds": np.array(time.perf_counter() - start)}
            results |= {f"{fold}/{name}": array for name, array in result.items()}
        return results


def search(session: Session, experiment: Experiment, cells: Sequence[Cell]) -> tuple[list[Score], Workload]:
    shares, scores, seconds = static_shares(len(experiment.splits), session.executor.workers), [], []
    for cell in cells:
        fits = list(enumerate(experiment.tasks((cell,))))
        folds: list[Arrays] = [{} for _ in fits]
        for result in session.run([Share(dict(fits[share]), share.start) for share in shares], "search"):
            for label, array in result.items():
                fold, name = label.split("/")
                folds[int(fold)][name] = array
        scores += pool(experiment.metric, (cell,), folds)
        seconds.append([fold["seconds"] for fold in folds])
    return scores, Workload(np.array(seconds))
