"""How well the scheduler fills many ranks, by replaying recorded task times: `python benchmarks/scheduling.py [PARTS]`.

small   the default grid on svmguide1, as `pcv speedup` replays it
large   1,000 tasks of a real search, their times stretched until the shortest takes 0.1 s
master  the tasks that it hands out a second, journal included
costs   the cost estimate against the search's real time, on one core
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from suite import DATA

from pcv.run.journal import WORK, Journal, read_records
from pcv.studies.speedup.launch import Launch
from pcv.studies.speedup.machine import launcher_words
from pcv.studies.speedup.timing import flattened, part_of
from pcv.studies.speedup.workload import Workload

SVMGUIDE1 = DATA / "guide/svmguide1"
ESTIMATED = [
    "guide/svmguide1",
    "guide/svmguide3",
    "classification/a1a",
    "classification/segment.csv --target last",
    "regression/concrete.csv --target first",
    "guide/svmguide2 --engine libsvm",
    "guide/svmguide3 --model ls-svc",
]


def pcv(folder: Path, *words: object) -> None:
    command = [sys.executable, "-m", "pcv", *words, "--out", folder, "--overwrite"]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def replay(folder: Path, workload: Workload, ranks: int) -> dict[str, np.ndarray]:
    (folder / WORK).mkdir(parents=True, exist_ok=True)
    order = {"job": "replay", "threads": 1, "memory": None, "workloads": 1}
    return Launch(folder, launcher_words(None), ranks, order, arrays=flattened({0: workload})).run()


def show(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def small(folder: Path) -> None:
    pcv(folder, "speedup", SVMGUIDE1, "--engine=fast", "--sizes=1", "--ranks=1,2", "--replay=8")
    for row in pd.read_csv(folder / "speedup.csv")[1:].itertuples():
        figure = f"{row.speedup:.2f}× ({row.speedup_low:.2f} to {row.speedup_high:.2f})"
        show(f"svmguide1, default grid: {row.tasks} tasks", row.kind, row.ranks, figure)


def large(folder: Path) -> None:
    search = "--engine=fast", "--sizes=1500", "--folds=20", "--log2g=-15,3.375,0.375"
    pcv(folder, "speedup", SVMGUIDE1, *search, "--ranks=1", "--repeats=1")
    journal = Journal(folder)
    recorded = Workload(**part_of(journal.result(*journal.records), "workload"))
    journal.close()
    workload = recorded._replace(seconds=recorded.seconds * 0.1 / recorded.seconds.min())
    for ranks in 8, 32:
        speedup = workload.seconds.sum() / replay(folder, workload, ranks)["0.seconds"]
        show(
            f"{len(workload.seconds):,} tasks of 0.1 to {workload.seconds.max():.1f} s",
            "replayed",
            ranks,
            f"{speedup:.2f}×",
        )


def master(folder: Path) -> None:
    """Rank 0's own worker needs no messages, so a long task keeps it out of the count."""
    busy, ranks = 1.5, 4
    seconds = np.append(busy, np.zeros(30_000))
    started = replay(folder, Workload(seconds, seconds, np.zeros(len(seconds), int)), ranks)["0.spans.started"]
    early = started[started < busy]
    show("empty tasks", "measured", ranks, f"{len(early) / early.max():,.0f} a second")


def costs(folder: Path) -> None:
    for job in ESTIMATED:
        file, *options = job.split()
        pcv(folder, "tune", DATA / file, *options, "--threads=1", "--no-refit")
        estimate = sum(record["cost"] for record in read_records(folder) if record["stage"] == "search")
        seconds = json.loads((folder / "summary.json").read_text())["seconds"]["search"]
        show(f"`{Path(job).name}`", "measured", 1, f"estimated at {estimate / seconds:.2f}× its time")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, large, master, costs)}
    show("job", "kind", "ranks", "result")
    show(*["---"] * 4)
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as temporary:
            parts[name](Path(temporary, "run"))
