"""How cells are cut into tasks, and what a task costs. Both depend on the job alone, never on the ranks."""

from collections.abc import Iterable

from pcv.data.shared import SharedData
from pcv.svm.method import Cell, Method

_LONG_SECONDS = 5.0  # a walk expected to take longer is cut by ε
_VERY_LONG_SECONDS = 120.0  # and along C, where each cut costs a warm start


def seconds(data: SharedData, rows: int, method: Method, cells: tuple[Cell, ...]) -> float:
    """A rough guess, good for ordering tasks and for the order of magnitude."""
    pairs = rows**2 * (min(1, 3 / data.classes) if data.classes and method.multiclass in ("ovo", "dag") else 1)
    if method.least_squares:
        return 1e-3 + rows**3 * (5e-11 if len(cells) > 1 else 1e-11) + rows**2 * (20 + data.width) * 1e-10
    gamma = cells[0].gamma or 1.0
    effort = sum(1 + min((cell.C or 1.0) * gamma, 256) ** 0.5 for cell in cells) * (1 if data.classes else 4)
    if method.engine == "libsvm":
        return 1e-3 + pairs * (3 * (5 + data.width) + 5 * effort) * 2e-10
    return 1e-3 + pairs * (20 + data.width + 2 * effort) * 2e-11


def walks(data: SharedData, rows: int, method: Method, cells: Iterable[Cell]) -> list[tuple[Cell, ...]]:
    """Groups cells that differ in C and ε alone: from the largest ε down, and within each up C."""
    if method.engine == "libsvm":
        return [(cell,) for cell in cells]
    groups: dict[Cell, dict[float, list[Cell]]] = {}
    for cell in sorted(cells, key=lambda cell: (-(cell.epsilon or 0), cell.C)):
        groups.setdefault(cell._replace(C=None, epsilon=None), {}).setdefault(cell.epsilon or 0, []).append(cell)

    def halved(walk: tuple[Cell, ...]) -> list[tuple[Cell, ...]]:
        if method.least_squares or len(walk) < 6 or seconds(data, rows, method, walk) < _VERY_LONG_SECONDS:
            return [walk]
        return halved(walk[: (len(walk) + 1) // 2]) + halved(walk[(len(walk) + 1) // 2 :])

    result = []
    for by_epsilon in groups.values():
        whole = tuple(cell for walk in by_epsilon.values() for cell in walk)
        if seconds(data, rows, method, whole) < _LONG_SECONDS:
            result.append(whole)
        else:
            result += [part for walk in by_epsilon.values() for part in halved(tuple(walk))]
    return result
