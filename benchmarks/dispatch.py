"""Measures the master and the schedule with tasks that sleep, so that few cores can stand in for many.

mpirun -n 8 python benchmarks/dispatch.py [TASKS]
"""

import random
import sys
import time
from dataclasses import dataclass
from itertools import takewhile

from pcv.cluster.launch import run_together
from pcv.cluster.work import Context, Executor


@dataclass(frozen=True)
class Sleep:
    cost: float
    seconds: float
    affinity: int | None = None

    def run(self, context: Context) -> None:
        if self.seconds:
            time.sleep(self.seconds)


def ready(context: Context) -> None:
    """Answers once the rank has started."""


def lead(executor: Executor) -> None:
    def speedup(rounds: list[list[Sleep]]) -> float:
        start = time.perf_counter()
        for tasks in rounds:
            list(executor.run(tasks))
        return sum(task.seconds for tasks in rounds for task in tasks) / (time.perf_counter() - start)

    executor.on_every_rank(ready)
    generator, workers = random.Random(0), executor.workers
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    times = [0.1 * generator.paretovariate(3) for _ in range(count)]
    misjudged = [Sleep(each * generator.lognormvariate(0, 0.3), each, n % 11) for n, each in enumerate(times)]
    print(f"{workers} workers; the speedups are replayed")
    print(f"{count} tasks of 0.1 s or more, their costs 30% off: {speedup([misjudged]):.2f}×")
    for seconds in 0.002, 0.01:
        tasks = [Sleep(seconds, seconds)] * round(workers / seconds)
        print(f"tasks of {seconds * 1000:g} ms: {speedup([tasks]):.2f}×")
    print(f"100 rounds of one 10 ms task a worker: {speedup([[Sleep(0.01, 0.01)] * workers] * 100):.2f}×")
    # Rank 0's own worker needs no messages, so a long task keeps it out of the count.
    events = executor.run([Sleep(1, 2)] + [Sleep(0, 0)] * 100_000)
    dealt = sum(1 for _ in takewhile(lambda event: event.index, events))
    print(f"empty tasks dealt a second: {dealt / 2:,.0f}")


if __name__ == "__main__":
    run_together(lead)
