"""Whole commands by the wall clock, start-up, refit and report included. Each prints a Markdown table.

python commands.py peer [SET...]    `mpirun -n 2 pcv-tune` against a GridSearchCV(n_jobs=2) script
python commands.py ranks SET 1,2,8 [FLAG...]    the same search on so many ranks, in 1 GB each
python commands.py growth           20,000 to 200,000 generated rows in 1 GB
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from suite import CASES, read

BIN = Path(sys.executable).parent
GRID_SEARCH = """
import json, sys
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, scale
from sklearn.svm import SVC, SVR

X, grid = pd.read_csv("data.csv"), json.loads(sys.argv[1])
y, regression = X.pop("target"), "svr__epsilon" in grid
model = make_pipeline(MinMaxScaler((-1, 1)), (SVR if regression else SVC)(cache_size=2000))
folds = (KFold if regression else StratifiedKFold)(5, shuffle=True, random_state=0)
print(GridSearchCV(model, grid, cv=folds, n_jobs=2).fit(X.to_numpy(), scale(y) if regression else y).best_params_)
"""


def timed(*command: object) -> tuple[float, float]:
    """The seconds, and the largest process's peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert not status, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def job(*words: object, ranks: int = 0, repeats: int = 1) -> dict[str, float]:
    """The summary's seconds by stage, with `wall` and `peak`, of the median run."""
    launcher, runs = [BIN / "mpirun", "-n", ranks] * bool(ranks), []
    for _ in range(repeats):
        wall, peak = timed(*launcher, BIN / "pcv", *words, "--out", "run", "--overwrite")
        runs.append(json.loads(Path("run/summary.json").read_text())["seconds"] | {"wall": wall, "peak": peak})
    return sorted(runs, key=lambda run: run["wall"])[repeats // 2]


def write(features: np.ndarray, target: np.ndarray, name: str = "data.csv") -> None:
    pd.DataFrame(features).add_prefix("x").assign(target=target).to_csv(name, index=False)


def prepared(name: str) -> tuple[list[str], dict]:
    """Writes a set of the suite as data.csv, and gives its grid as pcv's flags and as scikit-learn's."""
    case = CASES[name]
    write(*read(case))
    step, model = ("svr", "epsilon-svr") if case.epsilons else ("svc", "c-svc")
    axes = {
        axis: values
        for axis, values in {"C": case.costs, "gamma": case.gammas, "epsilon": case.epsilons}.items()
        if values
    }
    flags = [f"--{axis.replace('C', 'cost')}={','.join(map(str, values))}" for axis, values in axes.items()]
    return [*flags, "--model", model], {f"{step}__{axis}": values for axis, values in axes.items()}


def peer(*names: str) -> None:
    print("| set | GridSearchCV script, s | pcv-tune, s | ratio |\n|---|---:|---:|---:|")
    for name in names or ("heart_scale", "svmguide1", "spambase", "space_ga"):
        flags, grid = prepared(name)
        theirs = timed(sys.executable, "-c", GRID_SEARCH, json.dumps(grid))[0]
        ours = job("tune", "data.csv", *flags, ranks=2, repeats=3)["wall"]
        print(f"| {name} | {theirs:.1f} | {ours:.2f} | {theirs / ours:.1f}× |", flush=True)


def ranks(name: str = "spambase", counts: str = "1,2,8", *more: str) -> None:
    print("| ranks | search, s | speedup | whole command, s | peak MB |\n|---|---:|---:|---:|---:|")
    flags, found = prepared(name)[0], []
    for count in map(int, counts.split(",")):
        found.append(run := job("tune", "data.csv", *flags, *more, "--mem-per-rank", "1G", ranks=count))
        speedup = found[0]["search"] / run["search"]
        print(f"| {count} | {run['search']:.1f} | {speedup:.2f}× | {run['wall']:.1f} | {run['peak']:.0f} |", flush=True)


def growth(*sizes: str) -> None:
    print("| rows | search, s | whole command, s | peak MB |\n|---|---:|---:|---:|")
    for rows in map(int, sizes or (20_000, 60_000, 200_000)):
        write(*make_classification(rows, 10, n_informative=6, class_sep=1.5, random_state=0))
        run = job("tune", "data.csv", "--cost", "1,4,16", "--gamma", 1, "--folds", 2, "--mem-per-rank", "1G", ranks=2)
        print(f"| {rows:,} | {run['search']:.1f} | {run['wall']:.1f} | {run['peak']:.0f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        {each.__name__: each for each in (peer, ranks, growth)}[sys.argv[1]](*sys.argv[2:])
