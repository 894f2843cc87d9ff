"""What a search would take, without running it or writing anything."""

import heapq
from pathlib import Path

from pcv.data.shared import data_handle, split_handles
from pcv.resources import PROCESS_BYTES, spell_bytes
from pcv.run.progress import clock
from pcv.search.experiment import Experiment
from pcv.search.plan import Plan, matrix_bytes
from pcv.search.strategies import proposals


def _wall_seconds(costs: list[float], workers: int) -> float:
    loads = [0.0] * workers
    for cost in sorted(costs, reverse=True):
        heapq.heapreplace(loads, loads[0] + cost)
    return max(loads)


def describe(plan: Plan, workers: int, memory: int, searches: int = 1) -> list[str]:
    data = data_handle(Path(), plan.dataset)
    experiment = Experiment(data, split_handles(Path(), plan.splits), plan.method, plan.metric)
    cells = set(next(proposals(plan.settings)))
    costs = [task.cost for walk in experiment.walks(cells) for task in experiment.tasks(walk)] * searches
    rows = len(plan.rows)
    least = PROCESS_BYTES + 3 * 8 * data.width * rows + matrix_bytes(plan)
    useful = max(1, min(len(costs), round(sum(costs) / max(costs))))
    times = 1 + (plan.settings.nested or 0)
    first = "" if plan.settings.search == "grid" else " in the first of several rounds"
    return [
        f"Tasks: {len(costs)}, for {len(cells) * searches} cells and {len(plan.splits)} folds{first}"
        + f"; --nested repeats them {times - 1} times" * (times > 1),
        f"Ranks: up to {len(costs)} get work, and about {useful} stay busy",
        f"Memory: {spell_bytes(least)} a rank at least, {spell_bytes(least + 12 * rows**2)} to cache everything;"
        f" each may use {spell_bytes(memory)}",
        f"Time: roughly {clock(times * sum(costs))} on one core, and {clock(times * _wall_seconds(costs, workers))} on"
        f" {workers} (from the sizes alone: it may be several times off)",
    ]
