"""What the study will time: its schemes, its grid and its sizes, and how long that should take."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcv.data.dataset import Dataset
from pcv.data.shared import data_handle, split_handles
from pcv.errors import InputError
from pcv.run.tune_settings import TuneSettings
from pcv.search import inputs
from pcv.search.choices import resolve
from pcv.search.experiment import Experiment
from pcv.search.plan import Plan, make_plan
from pcv.search.strategies.axes import SETTINGS, Axes
from pcv.search.task import Fit
from pcv.studies.speedup import machine
from pcv.studies.speedup.settings import SpeedupSettings
from pcv.studies.speedup.workload import Workload, project

PAPER_FOLDS = 16  # the published scheme can't use more ranks than folds
MOST_REPLAYED = 32  # beyond the cores, that is: each is a process
LAUNCH_SECONDS = 1.3  # a timed run's start, refit and report
_PAPER_DAYS = "2000-01", "2009-06"
_SLOWEST_DEFAULT_SECONDS = 10.0  # of a search of the largest default size, on one core
_LEAST_ROWS_PER_FOLD = 2


class Case(NamedTuple):
    """A search that is timed on each number of ranks."""

    scheme: str
    engine: str
    rows: int


@dataclass(frozen=True)
class Design:
    settings: SpeedupSettings  # resolved
    whole: Plan[TuneSettings]
    estimates: dict[Case, Workload]
    notes: list[str]

    def seconds(self, case: Case, ranks: int) -> float:
        """The estimate for its search."""
        return project(self.estimates[case], ranks * (self.settings.threads or 1))[0]


def plan_of(settings: SpeedupSettings, dataset: Dataset, engine: str | None, rows: int) -> Plan[TuneSettings]:
    """The job that a timed run does: the search, on a sample that depends on the seed alone."""
    plan = make_plan(settings.search_on(engine), dataset)
    if rows < len(dataset):
        plan = make_plan(plan.settings, dataset.take(plan.splitter.sample(plan.rows, rows)))
    if settings.preset and settings.scale == "minmax":
        plan = replace(plan, method=replace(plan.method, scale="unit", scale_target=False))
    return plan


def tasks_of(experiment: Experiment, settings: TuneSettings) -> list[Fit]:
    return [task for walk in experiment.walks(Axes.of(settings).cells()) for task in experiment.tasks(walk)]


def doublings(most: int) -> list[int]:
    return [2**power for power in range((most - 1).bit_length())] + [most]


def make_design(given: SpeedupSettings) -> Design:
    given = _with_rank_counts(given)
    dataset = _read(given)
    schemes, notes = _schemes(given, dataset)
    if ("paper", "libsvm") in schemes:
        given = replace(given, folds=given.folds or max(PAPER_FOLDS, *(given.ranks or ())))
    whole = plan_of(given, dataset, schemes[0][1], len(dataset))
    grid = {name: getattr(whole.settings, name) for name in SETTINGS.values()}
    if any(engine == "libsvm" for _, engine in schemes):
        grid = {name: getattr(given, name) or (values and _middle_third(values)) for name, values in grid.items()}
    chosen = {name: getattr(whole.settings, name) for name in ("model", "folds", "split", "metric", "multiclass")}
    settings = replace(given, **grid, **chosen)

    def estimates(rows: int) -> dict[Case, Workload]:
        cases = [Case(scheme, engine, rows) for scheme, engine in schemes]
        return {case: _estimate(plan_of(settings, dataset, case.engine, rows), case) for case in cases}

    if settings.sizes:
        sizes = sorted({_rows(size, len(dataset)) for size in settings.sizes})
    else:
        least, most = _LEAST_ROWS_PER_FOLD * len(whole.splits), len(dataset)
        while most > 8 * least and max(w.seconds.sum() for w in estimates(most).values()) > _SLOWEST_DEFAULT_SECONDS:
            most = int(float(f"{0.7 * most:.2g}"))
        sizes = [most // part for part in (4, 2) if most // part >= least] + [most]
        if most < len(dataset):
            notes.append(f"To keep it short, the study uses {most:,} of {len(dataset):,} rows; --sizes chooses others.")
    cases = {case: workload for rows in sizes for case, workload in estimates(rows).items()}
    return Design(replace(settings, sizes=tuple(sizes)), whole, cases, [*whole.notes, *notes])


def _with_rank_counts(given: SpeedupSettings) -> SpeedupSettings:
    ranks = given.ranks or tuple(doublings(machine.most_ranks(given.threads or 1)))
    replay = given.replay
    if given.project and not replay:  # a projection is never given without a replay to check it by
        replay = (min(8, *given.project),)
    if (asked := max(*ranks, *(replay or ranks))) > (most := max(MOST_REPLAYED, machine.cores_at_most())):
        raise InputError(f"{asked} ranks are too many to start here. Ask for {most} or fewer, and --project {asked}.")
    return replace(given, ranks=ranks, replay=replay)


def _read(given: SpeedupSettings) -> Dataset:
    if not given.preset:
        return inputs.read_training(given)
    from pcv.studies.forecast.windows import paper_windows

    return paper_windows(inputs.data_path(given), given.dialect, *_PAPER_DAYS)


def _schemes(given: SpeedupSettings, dataset: Dataset) -> tuple[list[tuple[str, str]], list[str]]:
    """Those that were asked for, less any whose engine lacks the model."""
    every = ("paper", "libsvm"), ("pcv", "libsvm"), ("pcv", "fast")
    schemes = [each for each in every if given.scheme in (None, each[0]) and given.engine in (None, each[1])]
    if not schemes:
        raise InputError("the paper scheme runs on LIBSVM. Leave out --engine fast, or --scheme paper.")
    notes = []
    for engine in dict.fromkeys(engine for _, engine in schemes):
        try:
            resolve(given.search_on(engine), dataset)
        except InputError:
            if not (schemes := [each for each in schemes if each[1] != engine]):
                raise
            notes.append(f"The {engine} engine can't fit this model, and is left out.")
    return schemes, notes


def _middle_third(values: tuple[float, ...]) -> tuple[float, ...]:
    count = math.ceil(len(values) / 3)
    return values[(len(values) - count) // 2 :][:count]


def _rows(size: float, available: int) -> int:
    if size > available:
        raise InputError(f"--sizes asks for {size:,} rows, and the data has {available:,}. Write 1 for all of them.")
    return max(1, round(size * available)) if size <= 1 else int(size)


def _estimate(plan: Plan[TuneSettings], case: Case) -> Workload:
    splits = split_handles(Path(), plan.splits)
    tasks = tasks_of(Experiment(data_handle(Path(), plan.dataset), splits, plan.method, plan.metric), plan.settings)
    costs = [task.cost for task in tasks]
    return Workload(np.reshape(costs, (-1, len(splits)))) if case.scheme == "paper" else Workload.of(tasks, costs)
