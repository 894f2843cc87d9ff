"""Which task a free worker gets. It has no clock and no MPI, so a simulation can use it as it is."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Sequence

UNDERESTIMATE = 2.0  # a task may take this many times its cost
AS_LONG = 0.8  # a task of this share of the longest one's cost may stand in for it


class Schedule:
    """Longest first, bent towards affinity while that leaves no long task for the end.

    A worker goes on with the affinity of its last task, and then opens one that nobody has touched.
    `last` maps workers to those affinities; it is updated in place, so it can pass from round to round.
    """

    def __init__(
        self,
        costs: Sequence[float],
        affinities: Sequence[Hashable],
        workers: int,
        last: dict[Hashable, Hashable] | None = None,
    ) -> None:
        self._costs, self._affinities, self._workers = costs, affinities, workers
        self._last = {} if last is None else last
        self._waiting = set(range(len(costs)))
        self._work_left = sum(costs)
        # Heaps of (-cost, index). A task that has been dealt stays in them until it comes to the top.
        self._all = sorted((-cost, index) for index, cost in enumerate(costs))
        self._groups: dict[Hashable, list[tuple[float, int]]] = defaultdict(list)
        self._openers = []  # the longest task of each affinity, and every task that has none
        for entry in self._all:
            affinity = affinities[entry[1]]
            if affinity not in self._groups:
                self._openers.append(entry)
            if affinity is not None:
                self._groups[affinity].append(entry)

    def __len__(self) -> int:
        return len(self._waiting)

    def take(self, worker: Hashable) -> int | None:
        """The index of this worker's next task, or None when all are dealt."""
        index = longest = self._top(self._all)
        if index is None or longest is None:
            return None
        for heap in self._groups.get(self._last.get(worker), []), self._openers:
            preferred = self._top(heap)
            if preferred is not None and self._may_precede(preferred, longest):
                index = preferred
                break
        self._waiting.remove(index)
        self._work_left -= self._costs[index]
        self._last[worker] = self._affinities[index]
        return index

    def put_back(self, index: int) -> None:
        """Has a task dealt again, because its worker died or never began it."""
        self._waiting.add(index)
        self._work_left += self._costs[index]
        entry, affinity = (-self._costs[index], index), self._affinities[index]
        heapq.heappush(self._all, entry)
        heapq.heappush(self._openers if affinity is None else self._groups[affinity], entry)

    def _top(self, heap: list[tuple[float, int]]) -> int | None:
        while heap and heap[0][1] not in self._waiting:
            heapq.heappop(heap)
        return heap[0][1] if heap else None

    def _may_precede(self, index: int, longest: int) -> bool:
        cost, most = self._costs[index], self._costs[longest]
        others_stay_busy = cost + UNDERESTIMATE * most <= self._work_left / self._workers
        return self._workers == 1 or others_stay_busy or cost >= AS_LONG * most
