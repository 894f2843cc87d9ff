"""Which rows train, and which are held out.

The plain splits are a line of numpy each: importing scikit-learn for them would take longer than most searches.
"""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcv.data.dataset import Dataset
from pcv.errors import InputError


class Split(NamedTuple):
    train: np.ndarray
    held_out: np.ndarray


def whole(rows: np.ndarray) -> Split:
    """The split of a refit, which holds nothing out."""
    return Split(rows, rows[:0])


def turns(classes: np.ndarray) -> np.ndarray:
    """Each row's place among the rows of its class, from 0."""
    order, places = np.argsort(classes, kind="stable"), np.empty(len(classes), np.int64)
    places[order] = np.arange(len(classes)) - np.searchsorted(classes[order], classes[order])
    return places


def by_number(rows: np.ndarray, fold: np.ndarray) -> list[Split]:
    """One split for each fold number; rows with a negative number always train."""
    return [Split(rows[fold != number], rows[fold == number]) for number in np.unique(fold[fold >= 0])]


@dataclass(frozen=True)
class Splitter:
    """Divides any rows of a dataset, by their classes, groups or times."""

    dataset: Dataset
    kind: str  # stratified, shuffled, blocked or forward
    seed: int = 0
    gap: int = 0

    def folds(self, rows: np.ndarray, count: int, repeats: int = 1) -> list[Split]:
        if self.kind in ("blocked", "forward"):
            return self._blocks(rows, count)
        return [split for repeat in range(repeats) for split in by_number(rows, self._deal(rows, count, repeat))]

    def set_aside(self, rows: np.ndarray, size: float) -> Split:
        """Holds out a number or a share of the rows: the last ones if their order matters, and whole groups."""
        count = max(1, round(size * len(rows))) if size < 1 else int(size)
        if count > len(rows) - 2:
            raise InputError(f"{count} of {len(rows)} rows can't be set aside: too few would be left to train on")
        if self.kind in ("blocked", "forward"):
            place = self._places(rows)
            first = np.sort(place)[-count]
            return self._checked(rows, place < first - self.gap, place >= first)
        random = np.random.default_rng([self.seed, 1])
        if self.dataset.groups is not None:
            place = random.permutation(self.dataset.groups.max() + 1)[self.dataset.groups[rows]]
            aside = place >= max(np.sort(place)[-count], place.min() + 1)
        else:
            aside = ~self._spread(rows, len(rows) - count, random)
        return self._checked(rows, ~aside, aside)

    def sample(self, rows: np.ndarray, count: int) -> np.ndarray:
        return rows[self._spread(rows, count, np.random.default_rng([self.seed, 2]))]

    def _classes(self, rows: np.ndarray) -> np.ndarray:
        stratified = self.kind == "stratified"
        return self.dataset.truth[rows].astype(np.int64) if stratified else np.zeros(len(rows), np.int64)

    def _shuffled_by_class(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        order = random.permutation(len(rows))
        return order[np.argsort(self._classes(rows)[order], kind="stable")]

    def _spread(self, rows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """Marks `count` rows, each class in proportion, and first of all one row of each."""
        order = self._shuffled_by_class(rows, random)
        classes = self._classes(rows)[order]
        turn = turns(classes) / np.bincount(classes)[classes]
        chosen = np.zeros(len(rows), bool)
        chosen[order[np.argsort(turn, kind="stable")[:count]]] = True
        return chosen

    def _deal(self, rows: np.ndarray, count: int, repeat: int) -> np.ndarray:
        random = np.random.default_rng([self.seed, 0, repeat])
        fold = np.empty(len(rows), np.int64)
        if self.dataset.groups is None:
            _check_enough(len(rows), count, "rows")
            fold[self._shuffled_by_class(rows, random)] = np.arange(len(rows)) % count
            return fold
        from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

        groups, classes = self.dataset.groups[rows], self._classes(rows)
        _check_enough(len(np.unique(groups)), count, "groups")
        kind = StratifiedGroupKFold if self.kind == "stratified" and np.bincount(classes).max() >= count else GroupKFold
        splitter = kind(count, shuffle=True, random_state=int(random.integers(2**31)))
        with warnings.catch_warnings(action="ignore"):  # pcv tells of small classes itself
            for number, (_, held_out) in enumerate(splitter.split(rows, classes, groups)):
                fold[held_out] = number
        return fold

    def _places(self, rows: np.ndarray) -> np.ndarray:
        """Each row's place in order. Rows of one time, or of one group, share a place."""
        when = rows if self.dataset.times is None else self.dataset.times[rows]
        if self.dataset.groups is not None:
            groups = self.dataset.groups[rows]
            began = np.full(groups.max() + 1, np.inf)
            np.minimum.at(began, groups, when)
            when = began[groups]
        return np.unique(when, return_inverse=True)[1]

    def _blocks(self, rows: np.ndarray, count: int) -> list[Split]:
        place, forward = self._places(rows), self.kind == "forward"
        _check_enough(place.max() + 1 - forward, count, "distinct times, groups or rows")
        splits = []
        for block in np.array_split(np.arange(place.max() + 1), count + forward)[forward:]:
            train = place < block[0] - self.gap
            if not forward:
                train |= place > block[-1] + self.gap
            splits.append(self._checked(rows, train, (place >= block[0]) & (place <= block[-1])))
        return splits

    def _checked(self, rows: np.ndarray, train: np.ndarray, held_out: np.ndarray) -> Split:
        if self.kind == "forward" and self.dataset.times is not None and held_out.any():
            # A group that began early may go on into the held-out period.
            train = train & (self.dataset.times[rows] < self.dataset.times[rows[held_out]].min())
        if not train.any() or not held_out.any():
            raise InputError("a split is left without rows on one side. Use fewer --folds, or a smaller --gap.")
        return Split(rows[train], rows[held_out])


def _check_enough(available: int, folds: int, what: str) -> None:
    if available < folds:
        raise InputError(f"there are too few {what} ({available}) for {folds} folds. Use fewer --folds, or more data.")
