"""Times select-features, fuse and suggest-labels on public data and on ten times as many rows.

The larger files are jittered copies, so only their times mean anything. Grids are small, to show the work around
the search. Usage: python benchmarks/workflows.py [NAME...]
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from suite import DATA

from pcv.data.tables import read_table

Job = Callable[[Path, int], list[object]]
RIG = DATA / "sensors" / "hydraulic"


def enlarged(source: Path, folder: Path, times: int, exact_columns: int = 0) -> Path:
    """A copy of the file with each row `times` over; its last `exact_columns` get no jitter."""
    table = read_table(source)
    rows = np.repeat(np.column_stack([table.numbers(name) for name in table.columns]), times, axis=0)
    jittered = rows[:, : rows.shape[1] - exact_columns]
    jittered *= 1 + (times > 1) * np.random.default_rng(0).normal(0, 0.002, jittered.shape)
    path = folder / f"{source.name.split('.')[0]}.csv"
    pd.DataFrame(rows).to_csv(path, header=False, index=False, float_format="%.6g")
    return path


def select_features(folder: Path, times: int) -> list[object]:
    data = enlarged(DATA / "bankruptcy" / "polish_1year.arff.gz", folder, times, 1)
    return ["select-features", data, "--target", "last", "--top", 6, "--cost", 1, "--gamma", 0.125, "--folds", 2]


def fuse(folder: Path, times: int) -> list[object]:
    files = [enlarged(RIG / f"{sensor}.txt", folder, times) for sensor in ("TS1", "VS1", "SE")]
    labels = ["--labels", enlarged(RIG / "profile.txt", folder, times, 5), "--target", "1,3", "--where", "5=0"]
    return ["fuse", *files, *labels, "--cost", "8,32", "--gamma", 0.125, "--folds", 3]


def suggest_labels(folder: Path, times: int) -> list[object]:
    pool = enlarged(DATA / "multilabel" / "scene-test.csv.gz", folder, times, 6)
    return ["suggest-labels", DATA / "multilabel" / "scene-train.csv.gz", "--target", "295-last", "--pool", pool]


def simulate(folder: Path, times: int) -> list[object]:
    data = enlarged(DATA / "multilabel" / "scene-train.csv.gz", folder, times, 6)
    return ["suggest-labels", data, "--target", "295-last", "--simulate", "--start", 200, "--count", 50, "--seeds", 1]


JOBS: dict[str, Job] = {
    job.__name__.replace("_", "-"): job for job in (select_features, fuse, suggest_labels, simulate)
}


def measure(job: Job, times: int) -> tuple[float, dict[str, float]]:
    """The command's seconds, and those of its stages."""
    with tempfile.TemporaryDirectory() as name:
        out = Path(name) / "run"
        command = [sys.executable, "-m", "pcv", *map(str, job(Path(name), times)), "--out", str(out)]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start, json.loads((out / "summary.json").read_text())["seconds"]


def main(names: list[str]) -> None:
    print("| workflow | seconds | on 10× the rows | ratio | longest stages at 10× |\n|---|--:|--:|--:|---|")
    for name in names or JOBS:
        (small, _), (large, stages) = (measure(JOBS[name], times) for times in (1, 10))
        longest = sorted(stages.keys() - {"total"}, key=stages.__getitem__, reverse=True)[:4]
        spent = ", ".join(f"{stage} {stages[stage]:.1f}" for stage in longest)
        print(f"| {name} | {small:.1f} | {large:.1f} | {large / small:.1f} | {spent} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
