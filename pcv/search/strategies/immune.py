"""Chaos immune search: clone and mutate the fittest, search chaotically around the best, and replace the worst."""

from collections.abc import Iterator

import numpy as np

from pcv.search.rounds import Proposals
from pcv.search.strategies.axes import Axes

_ANTIBODIES = 20
_MEMORY = 5  # the best 25%
_SEARCHED = 3  # the best 15%
_TRIES = 3  # around each of those
_FRESH = 4
_GENERATIONS = 30
_PATIENCE = 10  # generations without a better cell
_SHRINK = 0.3  # the interval loses this share of itself each generation
_LEAST_REACH = 0.08  # of the box: scores are too noisy for a finer search to pay
_ALIKE = 0.6  # antibodies nearer than this share of the interval are duplicates


def chaos(random: np.random.Generator, size: int) -> Iterator[np.ndarray]:
    """The logistic map s ← 4s(1 − s), restarted where it would stick: at 0, ¼, ½, ¾ and 1."""
    state = random.random(size)
    while True:
        state = 4 * state * (1 - state)
        stuck = np.abs(4 * state - np.round(4 * state)) < 1e-6
        state = np.where(stuck, random.random(size), state)
        # The map lingers near 0 and 1; this spreads its points evenly.
        yield np.arcsin(np.sqrt(state)) * 2 / np.pi


def _memory(points: np.ndarray, merits: np.ndarray, apart: float) -> list[int]:
    kept: list[int] = []
    for place in np.argsort(-merits, kind="stable").tolist():
        if len(kept) < _MEMORY and all(np.abs(points[place] - points[other]).max() > apart for other in kept):
            kept.append(place)
    return kept


def immune(axes: Axes, seed: int, generations: int | None) -> Proposals:
    random = np.random.default_rng([seed, 4])
    chaotic = chaos(random, len(axes.varied))
    new = np.array([next(chaotic) for _ in range(_ANTIBODIES)])
    points, merits, reach, idle = new[:0], np.empty(0), 0.35, 0
    for _ in range(generations or _GENERATIONS):
        found = np.array([score.merit for score in (yield [axes.cell_at(point) for point in new])])
        idle = 0 if found.max() > merits.max(initial=-np.inf) else idle + 1
        if idle == _PATIENCE:
            return
        points, merits = np.vstack([points, new]), np.concatenate([merits, found])
        kept = _memory(points, merits, _ALIKE * reach)
        points, merits = points[kept], merits[kept]
        clones = points[1:] + random.random(points[1:].shape) * (points[0] - points[1:])
        near = []
        for centre in points[:_SEARCHED]:
            low, high = np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)
            near += [low + next(chaotic) * (high - low) for _ in range(_TRIES)]
        new = np.vstack([clones, *near, *(next(chaotic) for _ in range(_FRESH))])
        reach = max(reach * (1 - _SHRINK), _LEAST_REACH)
