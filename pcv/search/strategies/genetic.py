"""Adaptive genetic search: roulette, one-point crossover and single-gene mutation, at rates that follow fitness."""

import numpy as np

from pcv.search.rounds import Proposals
from pcv.search.strategies.axes import Axes

_INDIVIDUALS = 20
_GENERATIONS = 50
_GOOD_ENOUGH = 0.99
_BLEND = 1.0  # how far beyond its parents a crossed gene may fall, in their distance


def rates(fitness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each individual's chance of crossover and of mutation."""
    below = fitness < fitness.mean()
    distance = (fitness.max() - fitness) / max(fitness.max() - fitness.mean(), 1e-300)
    return np.where(below, np.minimum(0.5 * distance, 1), 0.85), np.where(below, np.minimum(0.01 * distance, 1), 0.05)


def _fitness(merits: np.ndarray) -> np.ndarray:
    """The score itself or, for an error, its rank. A cell that can't be crowned has none."""
    usable = np.isfinite(merits)
    if (merits[usable] < 0).any():
        merits = np.unique(merits, return_inverse=True)[1] + 1.0
    return np.where(usable, merits, 0.0)


def _cross(pair: np.ndarray, random: np.random.Generator) -> None:
    """Genes after the point change places. Real-coded, the gene at the point is blended."""
    point = random.integers(pair.shape[1])
    pair[:, point + 1 :] = pair[::-1, point + 1 :].copy()
    shares = random.uniform(-_BLEND, 1 + _BLEND, 2)
    pair[:, point] = (pair[:, point] + shares * (pair[::-1, point] - pair[:, point])).clip(0, 1)


def genetic(axes: Axes, seed: int, generations: int | None, is_accuracy: bool) -> Proposals:
    random, genes = np.random.default_rng([seed, 3]), len(axes.varied)
    # A Latin hypercube, so that so few individuals still cover each axis.
    slots = random.permuted(np.tile(np.arange(_INDIVIDUALS), (genes, 1)), axis=1).T
    population = (slots + random.random(slots.shape)) / _INDIVIDUALS
    for _ in range(generations or _GENERATIONS):
        merits = np.array([score.merit for score in (yield [axes.cell_at(point) for point in population])])
        if is_accuracy and merits.max() >= _GOOD_ENOUGH:
            return
        fitness = _fitness(merits)
        wheel = fitness + 1e-12
        parents = random.choice(_INDIVIDUALS, _INDIVIDUALS, p=wheel / wheel.sum())
        crossover, mutation = (rate[parents] for rate in rates(fitness))
        children = population[parents]
        for first in range(0, _INDIVIDUALS, 2):
            if random.random() < crossover[first + fitness[parents[first : first + 2]].argmax()]:
                _cross(children[first : first + 2], random)
        mutants = np.flatnonzero(random.random(_INDIVIDUALS) < mutation)
        children[mutants, random.integers(genes, size=len(mutants))] = random.random(len(mutants))
        children[fitness[parents].argmin()] = population[merits.argmax()]
        population = children
