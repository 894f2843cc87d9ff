"""Starts an MPI job of the study, in a new folder, and takes its answer. To the session it is one more task."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pcv.cluster.work import Context
from pcv.data.digest import digest
from pcv.errors import InputError, PcvError, Stopped
from pcv.run.journal import WORK, Arrays

ORDER, INPUT, ANSWER = "order.json", "input.npz", "answer.npz"
PREFIX = "launch-"
_LAST_LINES = 15
_NOT_INHERITED = ("PCV_MPI", "PCV_PROGRESS_FILE")  # a timed run that is lost is no progress
_MORE_RANKS_THAN_SLOTS = {
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "SLURM_OVERCOMMIT": "1",
}


@dataclass(frozen=True)
class Launch:
    folder: Path = field(repr=False)  # the study's
    launcher: tuple[str, ...] = field(repr=False)
    ranks: int
    order: dict[str, Any]  # see timed.py
    repeat: int = 0
    cost: float = field(default=1.0, repr=False)
    arrays: Arrays = field(default_factory=dict, repr=False)

    @property
    def key(self) -> str:
        return digest(self, *self.arrays.values())

    @property
    def affinity(self) -> int:
        """So that the repeats are whole passes, and a slow spell of the machine touches only one of each timing."""
        return self.repeat

    def run(self, context: Context | None = None) -> Arrays:
        """The job's answer, and under `command.seconds` the time from its start to its end. It saves no state."""
        with tempfile.TemporaryDirectory(prefix=PREFIX, dir=self.folder / WORK, ignore_cleanup_errors=True) as name:
            place = Path(name)
            (place / ORDER).write_text(json.dumps(self.order))
            np.savez(place / INPUT, allow_pickle=False, **self.arrays)
            start = time.perf_counter()
            with self._started(place) as job:
                said = "\n".join(job.communicate()[0].strip().splitlines()[-_LAST_LINES:])
                seconds = time.perf_counter() - start
            if job.returncode or not (place / ANSWER).exists():
                kind = {each.exit_status: each for each in (InputError, Stopped)}.get(job.returncode, PcvError)
                raise kind(f"`{shlex.join(self.launcher)} -n {self.ranks}` ended with status {job.returncode}:\n{said}")
            with np.load(place / ANSWER) as answer:
                return dict(answer) | {"command.seconds": np.array(seconds)}

    @contextmanager
    def _started(self, place: Path) -> Iterator["subprocess.Popen[str]"]:
        """Its standard input stays open as long as this process lives, and the job ends when that closes."""
        inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
        lifeline, our_end = os.pipe()
        os.write(our_end, b"\n")
        command = [*self.launcher, "-n", str(self.ranks), sys.executable, "-m", "pcv.cli.timed", str(place)]
        try:
            with subprocess.Popen(
                command,
                env=(_MORE_RANKS_THAN_SLOTS if self.order["job"] == "replay" else {}) | inherited,
                stdin=lifeline,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                start_new_session=True,  # Ctrl-C is for the study to answer
            ) as job:
                try:
                    yield job
                finally:
                    job.terminate()
        finally:
            os.close(lifeline)
            os.close(our_end)
