"""Ways to choose cells. Each is seeded, and sees only scores, so it goes the same way on any number of ranks."""

from pcv.run.tune_settings import TuneSettings
from pcv.search.rounds import Proposals, once
from pcv.search.strategies.axes import Axes
from pcv.search.strategies.genetic import genetic
from pcv.search.strategies.immune import immune
from pcv.search.strategies.refine import refine


def proposals(settings: TuneSettings, window: int | None = None) -> Proposals:
    """The search that resolved settings ask for."""
    axes = Axes.of(settings, window)
    if settings.search == "grid" or not axes.varied:
        return once(axes.cells())
    if settings.search == "refine":
        return refine(axes)
    if settings.search == "genetic":
        return genetic(axes, settings.seed, settings.generations, settings.metric == "accuracy")
    return immune(axes, settings.seed, settings.generations)
