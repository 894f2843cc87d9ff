"""How cells are cut into tasks, and what a task costs. Both depend on the job alone, never on the ranks.

The constants are fitted to task times on twenty data sets; docs/speedup.md tells how near they come.
"""

from collections.abc import Iterable
from typing import NamedTuple

from pcv.data.shared import SharedData
from pcv.svm.method import Cell, Method

_TASK_SECONDS = 1e-3
_LARGEST_C = 2.0**15  # beyond it, few rows are left at their bound for C to matter
_WORTH_CUTTING_SECONDS = 1.0
_MOST_LOST_BY_CUTTING = 0.1


class _Solving(NamedTuple):
    """The solver's seconds for a pair of rows: they grow with C, and with γ until the rows no longer see each other."""

    scale: float
    power_of_c: float
    power_of_gamma: float
    peak: float  # of γ times the number of features


class _Engine(NamedTuple):
    machine: float  # seconds for each machine and cell
    row: float  # and for each of its rows
    pair: float  # for an entry of the kernel matrix
    feature: float  # and for each feature in it
    growth: float  # solving takes rows to the power of 2 + this
    classes: _Solving
    quantity: _Solving


_ENGINES = {
    "fast": _Engine(7e-7, 6e-8, 3e-10, 4e-11, 0.33, _Solving(7e-12, 0.1, 0.95, 60), _Solving(2e-12, 0.7, 1.0, 80)),
    "libsvm": _Engine(5e-5, 4e-7, 4e-9, 7e-10, 0.1, _Solving(5e-11, 0.7, 0.4, 1.2), _Solving(1.2e-10, 1.2, 1.4, 6.6)),
}


def seconds(data: SharedData, rows: int, method: Method, cells: tuple[Cell, ...]) -> float:
    """From the sizes alone, so data that is easy or hard to learn puts it off by a factor."""
    by_pairs = data.classes > 2 and method.multiclass in ("ovo", "dag")
    machines = data.classes * (data.classes - 1) // 2 if by_pairs else data.classes if data.classes > 2 else 1
    each = 2 * rows / data.classes if by_pairs else rows
    engine = _ENGINES[method.engine]
    kernel = _TASK_SECONDS + rows**2 * (engine.pair + engine.feature * data.width)
    if method.least_squares:
        return kernel + (machines if by_pairs else 1) * each**3 * (4.5e-11 if len(cells) > 1 else 7e-12)
    solving = engine.classes if data.classes else engine.quantity
    narrowness = cells[0].gamma * max(data.width, 1) if cells[0].gamma else 1.0
    by_gamma = (1 / narrowness + narrowness / solving.peak**2) ** -solving.power_of_gamma
    unit = 1.0 if method.scale_target else data.spread  # C is in the units of the target that is fitted
    by_c = sum(min((cell.C or 1.0) / unit, _LARGEST_C) ** solving.power_of_c for cell in cells)
    solve = solving.scale * by_gamma * by_c * each**2 * (each / 1000) ** engine.growth
    return float(kernel + machines * (len(cells) * (engine.machine + engine.row * each) + solve))


def walks(data: SharedData, rows: int, method: Method, cells: Iterable[Cell]) -> list[tuple[Cell, ...]]:
    """Groups cells that differ in C and ε alone: from the largest ε down, and within each up C.

    A long walk is cut by ε where solving so outweighs the kernel that making it again costs little. It is never cut
    along C: without its warm start, the upper half takes nearly as long as the whole.
    """
    if method.engine == "libsvm":
        return [(cell,) for cell in cells]
    groups: dict[Cell, dict[float, list[Cell]]] = {}
    for cell in sorted(cells, key=lambda cell: (-(cell.epsilon or 0), cell.C)):
        groups.setdefault(cell._replace(C=None, epsilon=None), {}).setdefault(cell.epsilon or 0, []).append(cell)
    result = []
    for by_epsilon in groups.values():
        parts = list(map(tuple, by_epsilon.values()))
        whole = tuple(cell for part in parts for cell in part)
        uncut, cut = seconds(data, rows, method, whole), sum(seconds(data, rows, method, part) for part in parts)
        result += parts if uncut > _WORTH_CUTTING_SECONDS and cut < (1 + _MOST_LOST_BY_CUTTING) * uncut else [whole]
    return result
