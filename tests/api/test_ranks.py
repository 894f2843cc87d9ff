"""The Python interface under a real mpirun."""

import json
import subprocess
import sys
from pathlib import Path

PROGRAM = """
import json, pickle, time
from pathlib import Path
from mpi4py import MPI
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
import pcv
from pcv.search import compiled
from pcv.search.task import Fit

world, (X, y) = MPI.COMM_WORLD, load_iris(return_X_y=True)
tasks, run_task = [], Fit.run
# Both ranks are ready, and tasks take a while, or rank 0 would finish them all by itself.
Fit.run = lambda task, context: tasks.append(task) or time.sleep(0.03) or run_task(task, context)
compiled.warm_up()
world.Barrier()

pipeline, grid = make_pipeline(StandardScaler(), SVC()), {"svc__C": [1, 9], "svc__gamma": [0.01, 0.03, 0.1, 0.3, 1, 3]}
together = clone(pcv.SVCSearchCV(pipeline, grid, comm=world.Dup(), scoring=lambda *a: a[0].score(*a[1:]))).fit(X, y)
seen = {"tasks": len(tasks), "scores": together.cv_results_["mean_test_score"].tolist()}
seen["predicted"] = pickle.loads(pickle.dumps(together.best_estimator_)).predict(X).tolist()
seen["pickled"] = pickle.loads(pickle.dumps(clone(together).set_params(scoring=None))).comm
if world.rank:  # without comm= a rank is on its own, and waits for nobody
    seen["alone"] = pcv.SVCSearchCV(pipeline, grid).fit(X, y).cv_results_["mean_test_score"].tolist()
try:
    pcv.tune(X, y, folds=1)
except pcv.InputError as error:
    seen["error"] = str(error)
run = pcv.tune(*((None, None) if world.rank else (X, y)), cost=[1, 8], gamma=0.5, quiet=True)
seen |= {"ranks": run.summary["ranks"], "accuracy": float((run.predict(X) == y).mean())}
Path(f"{world.rank}.json").write_text(json.dumps(seen))
"""


def test_ranks_share_the_work_and_all_get_the_result(tmp_path):
    mpirun = Path(sys.executable).with_name("mpirun")
    subprocess.run([mpirun, "-n", "2", sys.executable, "-c", PROGRAM], cwd=tmp_path, check=True, timeout=180)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    tasks = first.pop("tasks"), second.pop("tasks")
    assert sum(tasks) == 30 and min(tasks) > 0
    assert second.pop("alone") == first["scores"]
    assert first == second
    assert (first["ranks"], first["pickled"]) == (2, None)
    assert first["accuracy"] > 0.95
    assert "--folds" in first["error"]
