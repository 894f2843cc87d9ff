"""A coarse grid that grows past an edge that holds the best cell, then gets finer around it."""

import math
from itertools import product

from pcv.search.rounds import Proposals
from pcv.search.scores import ranked
from pcv.search.strategies.axes import Axes
from pcv.svm.method import Cell

_STEPS = (2, 1, 0.5, 0.25)  # in spacings of the given grid
_LEADERS = 3  # scores are noisy, so the runners-up are followed too
_MOST_GROWTH = 3  # spacings past the given grid


def refine(axes: Axes) -> Proposals:
    ranges = [name for name in axes.varied if axes.is_logarithmic(name)]
    coarse = {
        name: values[::2] if name in ranges and len(values) > 3 else values for name, values in axes.values.items()
    }
    scores = {score.cell: score for score in (yield Axes(coarse).cells())}
    known = {name: list(axes.values[name]) for name in ranges}

    def moved(name: str, value: float, step: float) -> list[float]:
        """The value and its neighbours, spelled as before where they have been seen."""
        values, spacing, near = axes.values[name], axes.spacing(name), []
        for wanted in (value * 2 ** (side * step * spacing) for side in (-1, 0, 1)):
            growth = max(math.log2(values[0] / wanted), math.log2(wanted / values[-1])) / spacing
            if growth < _MOST_GROWTH + 1e-9:
                near.append(next((seen for seen in known[name] if math.isclose(seen, wanted)), wanted))
        known[name] += set(near) - set(known[name])
        return near

    def around(cell: Cell, step: float) -> list[Cell]:
        sides = [moved(name, getattr(cell, name), step) for name in ranges]
        return [Cell._make((cell._asdict() | dict(zip(ranges, point))).values()) for point in product(*sides)]

    for step in _STEPS:
        # At the coarsest step only the best cell is followed: that is what grows the grid.
        leaders = 1 if step == _STEPS[0] else _LEADERS
        while cells := [
            cell
            for score in ranked(scores.values())[:leaders]
            for cell in around(score.cell, step)
            if cell not in scores
        ]:
            scores |= {score.cell: score for score in (yield cells)}
