"""The rows of a fold, and what is worth keeping about them from one task to the next."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pcv.data.dataset import Matrix
from pcv.svm.kernels import decide_rows, fill_table
from pcv.svm.panels import LOOKUP_FEATURES, Points, as_points
from pcv.svm.problem import Kernel, Machines


def _same_layout(ours: Points, theirs: Points) -> bool:
    if (ours.count, ours.width, ours.sparse) != (theirs.count, theirs.width, theirs.sparse):
        return False
    return not ours.sparse or np.array_equal(ours.starts, theirs.starts)


class Space:
    """Scaled rows, training and held-out together, for one thread at a time.

    Its caches stay within `memory` bytes and never change a result: a cached number is the one that would be computed.
    """

    def __init__(self, points: Matrix, memory: int, previous: "Space | None" = None) -> None:
        """It takes over the buffers of a `previous` Space that they would fit, as fresh memory is slow to touch."""
        self.points = points
        self.memory = memory
        self.workspace: Any = None  # the fast engine's buffers
        self.measured = 0  # measures that the engine has computed here
        self._native = as_points(points)
        self._table: np.ndarray | None = None
        self._tabled_distances: bool | None = None
        if previous and previous.memory == memory and _same_layout(previous._native, self._native):
            self.workspace, self._table = previous.workspace, previous._table
            previous.workspace = previous._table = previous._tabled_distances = None

    def native(self, kernel: Kernel) -> Points:
        """The points for compiled code, with their table if it holds this kernel's measures."""
        self._native.tabled = self._tabled_distances == (kernel.kind == "rbf")
        return self._native

    @property
    def table_bytes(self) -> int:
        """What is set aside for a table of all measures: nothing if it wouldn't pay, or wouldn't leave enough."""
        size = 8 * self._native.count**2
        return size if self._native.cost > 2 * LOOKUP_FEATURES and 2 * size <= self.memory else 0

    def tabulate(self, kernel: Kernel) -> Iterator[None]:
        """Builds the table once doing without it has cost about as much, and yields between bursts."""
        count = self._native.count
        if self.table_bytes and self._tabled_distances is None and 2 * self.measured >= count**2:
            self._native.table = self._table = np.empty(count**2) if self._table is None else self._table
            yield from fill_table(self._native, kernel.kind == "rbf", self._table)
            self._tabled_distances = kernel.kind == "rbf"

    def decide(self, kernel: Kernel, machines: Machines, rows: np.ndarray) -> np.ndarray:
        """The decision value of each machine (columns) at each of the given points (rows)."""
        points = self.native(kernel)
        return decide_rows(kernel, points, machines, points, np.asarray(rows))
