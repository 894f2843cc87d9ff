"""Every command and Python entry point beside its obvious alternative, on inputs that grow tenfold.

It prints two Markdown tables of wall seconds. `submit` and `status` need a Slurm, to which they send jobs that are
held and then cancelled; `predict` and `libsvm-grid` need LIBSVM's tools.
"""

import io
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import alternatives
import click
import joblib
from alternatives import COSTS, EPSILONS, GAMMAS, seconds
from generated import Inputs
from sklearn.base import clone
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

import pcv
from pcv.cli.main import run as run_in_process

BIN = Path(sys.executable).parent
SEARCHED, STREAMED = (500, 5000), (1000, 100_000, 1_000_000)  # rows
STAGES = ("start-up", "reading", "search", "refit", "report")
GRID = {"cost": COSTS, "gamma": GAMMAS}
FLAGS = "--log2c -1,7,2 --log2g -5,1,2"
GRID_PY = "-log2c -1,7,2 -log2g 1,-5,-2 -gnuplot null classes.libsvm"
SVM_GRID = f"svm-grid -svmtrain {shutil.which('svm-train')}"
HELLO = f"{BIN}/mpirun -n 2 {sys.executable} -m mpi4py.bench helloworld"
HELD = f"pcv-benchmark-{uuid.uuid4().hex}"  # names the jobs to cancel
Stages = dict[str, float]


@dataclass(frozen=True)
class Job:
    command: str  # pcv's arguments
    rival: str  # for the table
    alternative: str  # a function of alternatives.py, or a line of shell
    sizes: tuple[int, ...] = SEARCHED
    stage: str | None = None  # all of its work, if it writes no run folder


def _estimator(inputs: Inputs, quantity: bool) -> None:
    peer, frame = alternatives.grid_search(), inputs.quantity if quantity else inputs.classes
    model, grid, features = peer.estimator, peer.param_grid, frame.drop(columns="target").to_numpy()
    if quantity:
        search = pcv.SVRSearchCV(clone(model).set_params(svc=SVR()), grid | {"svc__epsilon": EPSILONS}, n_jobs=2)
        search.fit(features, scale(frame["target"]))
    else:
        pcv.SVCSearchCV(model, grid, n_jobs=2).fit(features, frame["target"])


ONE_LAP = {"engine": "fast", "sizes": 1, "ranks": (1, 2), "repeats": 1}
COMMANDS = {
    "tune": Job(f"tune classes.csv {FLAGS}", "GridSearchCV", "tune"),
    "tune, a quantity": Job(f"tune quantity.csv {FLAGS} --epsilon 0.1", "GridSearchCV", "tune_quantity"),
    "forecast": Job("forecast prices.csv", "GridSearchCV on windows", "forecast"),
    "libsvm-grid": Job(f"libsvm-grid {GRID_PY}", "grid.py", f"{SVM_GRID} {GRID_PY}", stage="search"),
    "speedup": Job(
        f"speedup classes.csv {FLAGS} --engine fast --sizes 1 --ranks 1,2 --repeats 1", "GridSearchCV twice", "speedup"
    ),
    "select-features": Job(f"select-features classes.csv --top 4 {FLAGS}", "nested SelectKBest", "select_features"),
    "fuse": Job(f"fuse classes.csv --sensors 'a=1-8;b=9-16' {FLAGS}", "a nested search a sensor", "fuse"),
    "suggest-labels": Job(f"suggest-labels pool.csv {FLAGS}", "margin sampling", "suggest_labels"),
    "compare": Job(f"compare classes.csv {FLAGS}", "SVC, MLP and k-means", "compare"),
    "extract-features": Job("extract-features a.csv b.csv", "pandas and PyWavelets", "extract_features", STREAMED),
    "predict": Job(
        "predict ../model classes.libsvm -o ours.csv", "svm-predict",
        "svm-predict classes.libsvm ../model/model.libsvm theirs", STREAMED, "search",
    ),
    "inspect": Job("inspect classes.csv", "pandas", "inspect", STREAMED, "reading"),
    "prepare": Job("prepare classes.csv --overwrite", "pandas and h5py", "prepare", STREAMED, "reading"),
    "report": Job("report tuned", "pandas and matplotlib", "report", stage="report"),
    "status": Job("status tuned", "squeue", "squeue", stage="reading"),
    "submit": Job(
        f"submit --sbatch '--hold -J {HELD}' -n 2 -- tune classes.csv", "sbatch",
        f"sbatch --hold -J {HELD} -n 2 --wrap 'mpirun pcv tune classes.csv'", stage="reading",
    ),
    "doctor": Job("doctor", "mpi4py's hello", HELLO, (0,), "search"),
}  # fmt: skip
RUN = {"out": "run", "overwrite": True, "quiet": True}
# Each with the command whose alternative it shares, less that one's imports.
FUNCTIONS: dict[str, tuple[Job, Callable[[Inputs], Any]]] = {
    "SVCSearchCV": (COMMANDS["tune"], partial(_estimator, quantity=False)),
    "SVRSearchCV": (COMMANDS["tune, a quantity"], partial(_estimator, quantity=True)),
    "tune": (COMMANDS["tune"], lambda given: pcv.tune(given.classes, **GRID, **RUN)),
    "forecast": (COMMANDS["forecast"], lambda given: pcv.forecast(given.prices, **RUN)),
    "speedup": (COMMANDS["speedup"], lambda given: pcv.speedup(given.classes, **GRID, **ONE_LAP, **RUN)),
    "select_features": (
        COMMANDS["select-features"], lambda given: pcv.select_features(given.classes, top=4, **GRID, **RUN)
    ),
    "fuse": (COMMANDS["fuse"], lambda given: pcv.fuse(given.classes, sensors="a=1-8;b=9-16", **GRID, **RUN)),
    "suggest_labels": (COMMANDS["suggest-labels"], lambda given: pcv.suggest_labels(given.pool, **GRID, **RUN)),
    "compare": (COMMANDS["compare"], lambda given: pcv.compare(given.classes, **GRID, **RUN)),
    "extract_features": (COMMANDS["extract-features"], lambda given: pcv.extract_features([given.a, given.b], **RUN)),
    "load and predict": (
        Job("classes.csv", "joblib and SVC", "predict", STREAMED),
        lambda given: pcv.load("../model").predict(given.scaled),
    ),
}  # fmt: skip


def shell(line: str) -> tuple[float, str]:
    """Its seconds and its output."""
    said = []
    took = seconds(
        lambda: said.append(subprocess.check_output(shlex.split(line), stderr=subprocess.DEVNULL, text=True))
    )
    return took, said[0]


def often(measure: Callable[[], Stages]) -> Stages:
    """The median of five runs, of three if they are slow, or the only one if it is very slow."""
    runs = [measure()]
    runs += [measure() for _ in range(4 if runs[0]["whole"] < 2 else 2 if runs[0]["whole"] < 10 else 0)]
    return next(run for run in runs if run["whole"] == median(each["whole"] for each in runs))


def split(whole: float, summary: Stages) -> Stages:
    """What a run's summary doesn't account for is start-up; its own further stages count as the search."""
    known = {stage: summary.get(stage, 0.0) for stage in ("reading", "refit", "report")}
    search = sum(summary[stage] for stage in summary.keys() - {*known, "imports", "compiling", "total"})
    return {"whole": whole, "start-up": whole - search - sum(known.values()), "search": search, **known}


def of_command(job: Job) -> Stages:
    if not job.stage:
        whole, _ = shell(f"{BIN}/pcv {job.command} --out run --overwrite")
        return split(whole, json.loads(Path("run/summary.json").read_text())["seconds"])
    whole, _ = shell(f"{BIN}/pcv {job.command}")
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # this process has its imports behind it
        work = min(seconds(partial(run_in_process, shlex.split(job.command))), whole)
    return {"whole": whole, "start-up": whole - work, job.stage: work}


def of_function(call: Callable[[Inputs], Any], inputs: Inputs) -> Stages:
    results = []
    whole = seconds(lambda: results.append(call(inputs)))
    return split(whole, results[0].summary["seconds"]) if isinstance(results[0], pcv.Run) else {"whole": whole}


def of_alternative(line: str) -> Stages:
    if not hasattr(alternatives, line):
        return {"whole": shell(line)[0]}
    whole, said = shell(f"{sys.executable} {alternatives.__file__} {line}")
    return {"whole": whole, "job": float(said)}


def train_models() -> None:
    """For the predictions: the same cell and rows in pcv and in scikit-learn."""
    inputs = Inputs(2000)
    inputs.write("classes.libsvm")
    pcv.tune("classes.libsvm", cost=8, gamma=0.5, scale="none", out="model", quiet=True)
    joblib.dump(SVC(C=8, gamma=0.5).fit(inputs.scaled, inputs.classes["target"]), "model.joblib")


def row(name: str, rows: int, ours: Stages, rival: str, theirs: float | None) -> None:
    stages = " | ".join(f"{ours[stage]:.2f}" if stage in ours else "" for stage in (*STAGES, "whole"))
    other = f"{theirs:.3g} | {theirs / ours['whole']:.{2 if theirs < 10 * ours['whole'] else 3}g}×" if theirs else "| "
    print(f"| {name} | {f'{rows:,}' if rows else ''} | {stages} | {rival} | {other} |", flush=True)


@click.command()
@click.argument("names", nargs=-1)
@click.option("--alone", is_flag=True, help="Leave out the alternatives, which take half an hour.")
def main(names: tuple[str, ...], alone: bool) -> None:
    """Times the commands and functions with these NAMES, or all."""
    timed: dict[tuple[str, int], Stages] = {}
    inputs = {rows: Inputs(rows) for rows in (0, *SEARCHED, *STREAMED)}

    def measure(name: str, job: Job, ours: Callable[[Inputs], Stages], part: str) -> None:
        for rows in job.sizes:
            Path(str(rows)).mkdir(exist_ok=True)
            with chdir(str(rows)):
                for word in job.command.split():
                    inputs[rows].write(word)
                if "tuned" in job.command:
                    pcv.tune(inputs[rows].classes, **GRID, out="tuned", quiet=True)
                if not alone and (job.alternative, rows) not in timed:
                    timed[job.alternative, rows] = often(partial(of_alternative, job.alternative))
                theirs = timed.get((job.alternative, rows), {}).get(part)
                row(name, rows, often(partial(ours, inputs[rows])), job.rival, theirs)

    train_models()
    header = (
        f"| rows | {' | '.join(STAGES)} | whole | alternative | its seconds | ratio |\n|---|{'---:|' * 7}---|---:|---:|"
    )
    print(f"| command {header}")
    for name, job in COMMANDS.items():
        runs_here = hasattr(alternatives, job.alternative) or shutil.which(job.alternative.split()[0])
        if name in (names or COMMANDS) and runs_here:
            measure(name, job, lambda _, job=job: of_command(job), "whole")
    print(f"\n| function {header}")
    for name, (job, call) in FUNCTIONS.items():
        if name in (names or FUNCTIONS):
            measure(name, job, partial(of_function, call), "job")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        try:
            main()
        finally:
            if shutil.which("scancel"):
                subprocess.run(["scancel", "--name", HELD], stderr=subprocess.DEVNULL)
