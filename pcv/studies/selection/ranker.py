"""The machine whose behaviour ranks the variables: a tuned RBF SVM on features in [0, 1]."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pcv.data.dataset import Dataset, Matrix, Schema
from pcv.data.scaling import fit_scaler
from pcv.data.splits import Split, turns, whole
from pcv.errors import InputError
from pcv.search.choices import class_number
from pcv.search.experiment import Experiment
from pcv.search.metrics import Metric
from pcv.search.plan import Plan
from pcv.search.rounds import Search, once, run_searches
from pcv.search.scores import ranked
from pcv.search.session import Session
from pcv.studies.selection.impact import Effects
from pcv.studies.selection.settings import SelectionSettings
from pcv.svm.method import Cell, Method
from pcv.svm.model import select
from pcv.svm.weights import class_costs

_MOST_ROWS = 3000
_FOLDS = 3
_COSTS = (0.25, 1.0, 4.0, 16.0)
_GAMMAS = (1 / 16, 1 / 4, 1.0)  # over the features' total variance
_LARGEST_GAMMA = 32.0  # keeps the series for the impact short and exact
_EPSILON = 0.1
_METRICS = {"quantity": "squared_correlation", "classes": "auc", "multilabel": "average_precision"}


def class_places(plan: Plan[SelectionSettings]) -> np.ndarray:
    """Each class's place in the order, from 1."""
    labels, order = plan.dataset.schema.labels, plan.settings.order
    numbers = [class_number(labels, label, "--order") for label in order or labels]
    if sorted(numbers) != list(range(len(labels))):
        raise InputError(f"--order must name each class once: {', '.join(labels)}")
    return np.argsort(numbers) + 1.0


def effects(
    session: Session, plan: Plan[SelectionSettings], trains: Sequence[np.ndarray], features: Sequence[tuple[int, ...]]
) -> list[np.ndarray]:
    """For each set of training rows, the effect of each of its own features."""
    quick = replace(plan, settings=replace(plan.settings, folds=min(_FOLDS, plan.settings.folds or _FOLDS), repeats=1))
    experiments, grids, refits = [], [], []
    for train, columns in zip(trains, features):
        rows = _sample(plan, train)
        dataset = _scaled_rows(plan, train, rows, columns)
        kind = dataset.schema.kind
        folds = [Split(*(np.searchsorted(rows, side) for side in fold)) for fold in quick.folds_within(rows)]
        data, (everything, *handles) = session.share(dataset, [whole(np.arange(len(rows))), *folds])
        method = Method("epsilon-svr" if kind == "quantity" else "c-svc", scale="none", class_weight="balanced")
        experiments.append(Experiment(data, tuple(handles), method, Metric(kind, _METRICS[kind])))
        grids.append(_grid(dataset))
        refits.append(everything)
    searches = [Search(experiment, once(grid)) for experiment, grid in zip(experiments, grids)]
    # Where no cell can be scored, as with a handful of rows, the smoothest will do.
    cells = [
        next((score.cell for score in ranked(scores)), grid[0])
        for scores, grid in zip(run_searches(session, searches, "rank"), grids)
    ]
    tasks = [
        Effects(experiment.refit(cell, everything), str(plan.settings.rank))
        for experiment, cell, everything in zip(experiments, cells, refits)
    ]
    return [result["effect"] for result in session.run(tasks, "rank")]


def _sample(plan: Plan[SelectionSettings], rows: np.ndarray) -> np.ndarray:
    """Classes take turns, so that the rare ones stay whole."""
    rows = np.random.default_rng([plan.settings.seed, 3]).permutation(rows)
    if plan.dataset.weights is not None:
        rows = rows[plan.dataset.weights[rows] > 0]
    if plan.dataset.schema.kind == "classes":
        classes = plan.dataset.truth[rows]
        rows = rows[np.lexsort((classes, turns(classes)))]
    return np.sort(rows[:_MOST_ROWS])


def _scaled_rows(
    plan: Plan[SelectionSettings], train: np.ndarray, rows: np.ndarray, columns: tuple[int, ...]
) -> Dataset:
    """The sampled rows as the machine learns them. For the impact value, classes become the quantity 1, 2, 3."""
    dataset, schema, by_rank = plan.dataset.take(rows), plan.dataset.schema, plan.settings.scale == "rank"
    scaler = fit_scaler(select(plan.dataset.features[train], np.array(columns)), "rank" if by_rank else "unit")
    points: Matrix = scaler.apply(select(dataset.features, np.array(columns)))
    points = (points + 1) / 2 if by_rank else points
    target, weights = dataset.truth, dataset.weights
    schema = Schema(schema.kind, len(columns), labels=schema.labels, sparse=schema.sparse)
    if plan.settings.rank == "miv" and schema.kind == "classes":
        weights = class_costs(target, "balanced") * (1 if weights is None else weights)
        target, schema = class_places(plan)[target.astype(np.int64)], replace(schema, kind="quantity", labels=())
    if schema.kind == "quantity" and np.ptp(target):
        target = (target - target.mean()) / target.std()
    return Dataset(points, target, schema, weights=weights)


def _grid(dataset: Dataset) -> list[Cell]:
    points = dataset.features
    variance = float(((points**2).mean(axis=0) - points.mean(axis=0) ** 2).sum())
    unit = 1 / max(variance, 1 / _LARGEST_GAMMA)
    epsilon = _EPSILON if dataset.schema.kind == "quantity" else None
    return [Cell(cost, unit * share, epsilon) for cost in _COSTS for share in _GAMMAS]
