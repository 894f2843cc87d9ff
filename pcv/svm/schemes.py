"""How two-sided machines add up to one prediction."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np


@dataclass(frozen=True)
class Scheme:
    """`kind` is ovo, dag, ovr or tree for classes, labels for several 0/1 targets, or quantity.

    ovo and dag have a machine for each pair i < j, in LIBSVM's order, positive for i. Two classes are always ovo.
    """

    kind: str
    classes: int = 0
    sides: np.ndarray = field(default_factory=lambda: np.empty((0, 0), np.int8))  # ovr, tree: ±1 or 0 by machine, class

    @property
    def pairwise(self) -> bool:
        return self.kind in ("ovo", "dag")

    @property
    def machines(self) -> int:
        if self.pairwise:
            return self.classes * (self.classes - 1) // 2
        return {"quantity": 1, "labels": self.classes}.get(self.kind, len(self.sides))

    def parts(self, target: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each machine, which of these rows concern it, and their ±1 or quantity."""
        everything = np.arange(len(target))
        if self.kind == "quantity":
            yield everything, target
        elif self.kind == "labels":
            for column in target.T:
                yield everything, 2 * column - 1
        elif self.pairwise:
            members = [np.flatnonzero(target == number) for number in range(self.classes)]
            for first, second in combinations(range(self.classes), 2):
                rows = np.concatenate([members[first], members[second]])
                yield rows, np.where(target[rows] == first, 1.0, -1.0)
        else:
            for side in self.sides:
                signs = side[target.astype(np.int64)].astype(float)
                yield everything[signs != 0], signs[signs != 0]

    def decode(self, decisions: np.ndarray) -> np.ndarray:
        """Targets, from a row of decision values each."""
        if self.kind == "quantity":
            return decisions[:, 0]
        if self.kind == "labels":
            return (decisions > 0).astype(float)
        if self.machines == 1:
            return (decisions[:, 0] <= 0).astype(float)
        if self.kind == "dag":
            return self._last_standing(decisions > 0)
        if self.kind == "ovo":
            merit = self.votes(decisions)
        elif self.kind == "tree":
            # Only the leaf that a row reaches agrees with every node above it.
            merit = np.where(decisions > 0, 1.0, -1.0) @ self.sides - np.abs(self.sides).sum(axis=0)
        else:
            merit = decisions
        return merit.argmax(axis=1).astype(float)

    def votes(self, decisions: np.ndarray) -> np.ndarray:
        """The pairs that each class wins, by row."""
        wins = np.ascontiguousarray((decisions > 0).T)
        votes, start = np.zeros((self.classes, len(decisions)), np.int16), 0
        for first in range(self.classes - 1):
            block = wins[start : start + self.classes - 1 - first]
            votes[first] += block.sum(axis=0, dtype=np.int16)
            votes[first + 1 :] += ~block
            start += len(block)
        return votes.T

    def decisions_per_row(self, predicted: np.ndarray) -> float:
        """How many machines must be asked, on average, to reach these predictions."""
        if self.kind == "tree":
            return float(np.abs(self.sides).sum(axis=0)[predicted.astype(np.int64)].mean())
        return self.classes - 1 if self.kind == "dag" else self.machines

    def _last_standing(self, wins: np.ndarray) -> np.ndarray:
        """The decision DAG: the first and last class left meet, and the loser goes."""
        rows = np.arange(len(wins))
        first, last = np.zeros_like(rows), np.full_like(rows, self.classes - 1)
        for _ in range(self.classes - 1):
            won = wins[rows, first * (2 * self.classes - first - 1) // 2 + last - first - 1]
            first, last = first + ~won, last - won
        return first.astype(float)
