"""A search as the scheduler sees it: tasks that take time, and nothing else. Replay and projection both use it."""

import heapq
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcv.cluster.schedule import Schedule
from pcv.cluster.work import Context, Task

# What a projection assumes of the master, and of a message's way to a worker and back.
DEAL_SECONDS = 1e-4
ROUND_TRIP_SECONDS = 4e-4

_ANSWER = {"sums": np.zeros((11, 8))}  # as large as that of a walk on two classes


@dataclass(frozen=True)
class Sleep:
    """Stands in for a task: the scheduler is told the same estimate, and the worker is away for as long."""

    key: str
    cost: float
    affinity: int
    seconds: float

    def run(self, context: Context) -> dict[str, np.ndarray]:
        if self.seconds:
            time.sleep(self.seconds)
        return _ANSWER


def static_shares(folds: int, workers: int) -> list[slice]:
    """The folds of each worker under the published scheme."""
    return [slice(worker, None, workers) for worker in range(min(workers, folds))]


class Workload(NamedTuple):
    """Task by task. Under the published scheme it has `seconds` alone, by cell and fold."""

    seconds: np.ndarray
    cost: np.ndarray = np.empty(0)
    affinity: np.ndarray = np.empty(0, int)

    @classmethod
    def of(cls, tasks: Sequence[Task], seconds: Sequence[float]) -> "Workload":
        numbers: dict[Hashable, int] = {}
        affinity = [numbers.setdefault(task.affinity, len(numbers)) for task in tasks]
        return cls(np.array(seconds), np.array([task.cost for task in tasks]), np.array(affinity))

    def lengthened(self, seconds: float) -> "Workload":
        """With this much more time in all, shared equally."""
        return self._replace(seconds=self.seconds + seconds / self.seconds.size)

    def rounds(self, workers: int, name: str = "") -> list[list[Sleep]]:
        if self.seconds.ndim == 1:
            tasks = zip(self.cost.tolist(), self.affinity.tolist(), self.seconds.tolist())
            return [[Sleep(f"{name}.{number}", *task) for number, task in enumerate(tasks)]]
        shares = static_shares(self.seconds.shape[1], workers)
        return [
            [Sleep(f"{name}.{cell}.{share.start}", 1.0, share.start, float(folds[share].sum())) for share in shares]
            for cell, folds in enumerate(self.seconds)
        ]


class Spans(NamedTuple):
    """Who worked when, task by task."""

    round: np.ndarray
    rank: np.ndarray
    started: np.ndarray
    took: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[tuple[int, int, float, float]]) -> "Spans":
        round_, rank, started, took = map(np.array, zip(*rows))
        return cls(round_, rank, started - started.min(), took)

    def shares(self, seconds: float, workers: int) -> dict[str, float]:
        """Of the workers' time in a search that took `seconds`.

        A worker waits from when a round has nothing left for it until the round's last task ends. Whatever is neither
        that nor computing goes on passing tasks and results.
        """
        waiting, previous = 0.0, 0.0
        for round_ in np.unique(self.round):
            ends = np.sort((self.started + self.took)[self.round == round_])[-workers:]
            waiting += (ends[-1] - ends).sum() + (workers - len(ends)) * (ends[-1] - previous)
            previous = ends[-1]
        computing = self.took.sum()
        parts = computing, max(0.0, seconds * workers - computing - waiting), waiting
        return dict(zip(("computing", "communication", "waiting"), (float(part / sum(parts)) for part in parts)))


def project(workload: Workload, workers: int) -> tuple[float, Spans]:
    """The search's seconds, by the real scheduling rule on a simulated clock."""
    rows, master = [], 0.0
    last: dict[Hashable, Hashable] = {}
    for number, tasks in enumerate(workload.rounds(workers)):
        schedule = Schedule([task.cost for task in tasks], [task.affinity for task in tasks], workers, last)
        free = [(master, worker) for worker in range(min(workers, len(tasks)))]
        while (index := schedule.take(free[0][1])) is not None:
            asked, worker = free[0]
            master = max(master, asked) + DEAL_SECONDS
            started = master + (ROUND_TRIP_SECONDS if worker else 0)
            rows.append((number, worker, started, tasks[index].seconds))
            heapq.heapreplace(free, (started + tasks[index].seconds, worker))
        master = max(free)[0] + DEAL_SECONDS
    return master, Spans.of(rows)
