"""A fusion's plan. Sensors are read case after case, so by default near-copies stay in one fold."""

from dataclasses import replace

import numpy as np

from pcv.data.splits import turns
from pcv.errors import InputError
from pcv.search.advice import blocks_if_neighbours_are_copies
from pcv.search.plan import Plan, make_plan
from pcv.studies.fusion.sensors import Readings
from pcv.studies.fusion.settings import FusionSettings

_BLOCKS_PER_FOLD = 2


def fusion_plan(settings: FusionSettings, readings: Readings) -> Plan[FusionSettings]:
    dataset = readings.dataset
    plan = make_plan(replace(settings, multiclass="ovo"), dataset)
    neighbours = settings.neighbours or ("together" if not settings.split and _has_copies(plan, readings) else "apart")
    if neighbours == "together":
        if settings.fold_file or dataset.groups is not None or plan.settings.split in ("blocked", "forward"):
            raise InputError("--neighbours together makes its own groups. Leave it out, since these folds have theirs.")
        note = "Neighbouring rows stay in one fold, as near-copies would flatter the scores (see --neighbours)."
        groups = _blocks(dataset.truth.astype(np.int64), readings.runs, plan.settings.folds or 0)
        plan = make_plan(plan.settings, replace(dataset, groups=groups, notes=(*dataset.notes, note)))
    for sensor in readings.sensors:
        if min(sensor.present[split.train].sum() for split in plan.splits) < len(plan.splits):
            raise InputError(f"sensor {sensor.name} has too few filled rows to learn from. Leave it out.")
    return replace(plan, settings=replace(plan.settings, neighbours=neighbours))


def _has_copies(plan: Plan[FusionSettings], readings: Readings) -> bool:
    """One smooth sensor is enough, however noisy the rest."""
    alone = (replace(plan.dataset, features=plan.dataset.features[:, each.in_dataset]) for each in readings.sensors)
    return any(blocks_if_neighbours_are_copies(replace(plan, dataset=dataset)) for dataset in alone)


def _blocks(classes: np.ndarray, runs: np.ndarray, folds: int) -> np.ndarray:
    """Cuts each class into stretches of consecutive rows, without cutting a run that fits in a fold."""
    place, sizes = turns(classes), np.bincount(classes)[classes]
    place = np.where(np.bincount(runs)[runs] * folds <= sizes, place[np.searchsorted(runs, runs)], place)
    count = _BLOCKS_PER_FOLD * folds
    return classes * count + place * count // sizes
