"""Times pcv on one prepared search, as peers.py does a peer: `python ours.py ENGINE SEARCH.npz [MEMORY]`.

The time covers the search as a job does it, from writing data.h5 to the pooled scores, journal included.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from peers import Search, cells, peak_mb

from pcv.cluster.launch import run_together
from pcv.cluster.work import Executor
from pcv.data.dataset import Dataset, Schema
from pcv.data.splits import by_number
from pcv.run.tune_settings import TuneSettings
from pcv.run.values import size
from pcv.search.compiled import code_fingerprint
from pcv.search.experiment import Experiment
from pcv.search.metrics import Metric
from pcv.search.rounds import Search as Cells
from pcv.search.rounds import once, run_searches
from pcv.search.session import Session
from pcv.search.task import Fit
from pcv.svm.method import Cell, Method


def measure(engine: str, search: Search, memory: int, executor: Executor) -> dict:
    regression, target, scaled = len(search["epsilons"]) > 0, search["target"].astype(float), bool(search["scaled"])
    labels = () if regression else tuple(map(str, np.unique(search["target"])))
    schema = Schema("quantity" if regression else "classes", search["features"].shape[1], labels=labels)
    method = Method(
        model="epsilon-svr" if regression else "c-svc",
        kernel=str(search["kernel"]),
        engine=engine,
        scale="none" if scaled else "minmax",
        scale_target=not scaled,
    )
    grid = [Cell(cost, gamma, epsilon if regression else None) for gamma, epsilon, cost in cells(search)]
    splits = by_number(np.arange(len(target)), search["fold"])
    executor.configure(1, memory)
    with tempfile.TemporaryDirectory() as folder, Session(executor, quiet=True) as session:
        session.open(TuneSettings(out=Path(folder)), "benchmark", {})
        session.warm_up()
        code_fingerprint(Fit.__module__)  # like the imports, this is done once in a process
        start = time.process_time()
        shared = session.share(Dataset(search["features"], target, schema), splits)
        experiment = Experiment(*shared, method, Metric.named(schema.kind, None))
        [found] = run_searches(session, [Cells(experiment, once(grid))])
        seconds = time.process_time() - start
    by_cell, whole = {score.cell: score for score in found}, search["peer_folds"] == len(splits)
    return {
        "seconds": seconds,
        "peak_mb": peak_mb(),
        "folds": len(splits),
        "scores": [by_cell[cell].value if whole else by_cell[cell].folds[0] for cell in grid],
        "unconverged": sum(not score.converged for score in found),
    }


if __name__ == "__main__":
    arrays, budget = dict(np.load(sys.argv[2])), size(sys.argv[3] if len(sys.argv) > 3 else "4000M")
    print(json.dumps(run_together(lambda executor: measure(sys.argv[1], arrays, budget, executor))))
