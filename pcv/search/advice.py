"""What the user should know about a search, in sentences."""

import math
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pcv.data.scaling import fit_scaler
from pcv.data.spelling import counted
from pcv.data.splits import Split, Splitter, by_number, turns
from pcv.run.tune_settings import TuneSettings
from pcv.search.plan import Plan
from pcv.search.scores import Score
from pcv.search.strategies.axes import SETTINGS, Axes

_WIDER = 2  # steps
_UNEVEN = 10  # the largest class against the smallest
_NEAR = 0.5  # the distance between neighbours, against that between any two rows
_SAMPLE = 500


def edges(settings: TuneSettings, best: Score, folder: Path) -> list[str]:
    """Says where the best cell lies on the grid's edge, and gives the flags that widen it."""
    axes, found, flags = Axes.of(settings), [], []
    for name in filter(axes.is_logarithmic, axes.varied):
        values, value = axes.values[name], getattr(best.cell, name)
        if settings.search != "refine" and value in (values[0], values[-1]):
            found.append(f"{name} is its {'smallest' if value == values[0] else 'largest'}")
            flags.append(_widened(SETTINGS[name], values, downwards=value == values[0]))
    if not found:
        return []
    reuse = f" --out {shlex.quote(str(folder))}" * (settings.search == "grid")
    return [
        f"The best cell lies on the grid's edge ({', '.join(found)}). To look further, add: {' '.join(flags)}{reuse}"
    ]


def _widened(setting: str, values: tuple[float, ...], downwards: bool) -> str:
    end, inner = values[:2] if downwards else values[:-3:-1]
    wider = sorted([*values, *(float(f"{end * (end / inner) ** k:.15g}") for k in range(1, _WIDER + 1))])
    exponents = [math.log2(value) for value in wider]
    if len(set(steps := np.diff(exponents))) == 1 and all(exponent.is_integer() for exponent in exponents):
        return f"--{TuneSettings.options()[setting].log2} {exponents[0]:g},{exponents[-1]:g},{steps[0]:g}"
    return f"--{setting} {','.join(repr(value).removesuffix('.0') for value in wider)}"


def unfit_cells(scores: Sequence[Score]) -> list[str]:
    problems = Counter(score.problem for score in scores if score.problem)
    return [
        f"{counted(count, 'cell')} of {len(scores)} can't be chosen: {why}." for why, count in sorted(problems.items())
    ]


def no_support(best: Score) -> list[str]:
    if best.support or best.cell.epsilon is None:
        return []
    return [
        f"The model has no support vectors and predicts a constant: every target lies within ε={best.cell.epsilon:g} "
        "of it. Use a smaller --epsilon, or let pcv scale the target."
    ]


def is_uneven(classes: np.ndarray) -> bool:
    counts = np.unique(classes, return_counts=True)[1]
    return bool(counts.max() >= _UNEVEN * counts.min())


def uneven_classes(plan: Plan) -> list[str]:
    if plan.dataset.schema.kind != "classes" or plan.metric.name != "accuracy":
        return []
    classes = plan.dataset.truth[plan.rows].astype(np.int64)
    largest = np.bincount(classes).max() / len(classes)
    if largest < 0.5 or not is_uneven(classes):
        return []
    weights = "" if plan.settings.class_weight else " --class-weight balanced"
    return [
        f"The classes are very uneven, so accuracy will mislead: naming the largest alone scores "
        f"{largest:.1%}. Consider --metric g_mean{weights}."
    ]


def blocks_if_neighbours_are_copies(plan: Plan) -> list[Split]:
    """Folds of consecutive rows, if shuffling would put near-copies of the held-out rows among the training rows."""
    dataset, rows = plan.dataset, plan.rows
    if plan.settings.split not in ("stratified", "shuffled") or plan.settings.fold_file or dataset.groups is not None:
        return []
    # Rows are compared within their class, since a file that is merely sorted by class leaks nothing.
    classes = dataset.truth[rows] if dataset.schema.kind == "classes" else np.zeros(len(rows))
    order, random = np.argsort(classes, kind="stable"), np.random.default_rng(0)
    first, end = (np.searchsorted(classes[order], classes[order], side) for side in ("left", "right"))
    places = random.permutation(np.flatnonzero(np.arange(len(rows)) + 1 < end))[:_SAMPLE]
    if len(places) < 20:
        return []
    chosen = dataset.features[
        rows[order[np.concatenate([places, places + 1, random.integers(first[places], end[places])])]]
    ]
    points, count = fit_scaler(chosen, "standard").apply(chosen), len(places)
    near, far = (np.median(((points[:count] - points[k * count : (k + 1) * count]) ** 2).sum(axis=1)) for k in (1, 2))
    if near >= _NEAR**2 * far:
        return []
    folds = plan.settings.folds or 0
    blocks = Splitter(dataset, "blocked").folds(rows, folds)
    if all(np.isin(classes, dataset.truth[block.train]).all() for block in blocks) or not classes.any():
        return blocks
    _, which, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    return by_number(rows, turns(classes) * folds // sizes[which])
