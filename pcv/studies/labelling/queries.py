"""What suggesting and simulating share: the plan, and a round of queries."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from pcv.data.dataset import Dataset
from pcv.data.spelling import counted
from pcv.data.splits import Split
from pcv.errors import InputError
from pcv.run.journal import Arrays
from pcv.search.experiment import Experiment
from pcv.search.plan import Plan, make_plan
from pcv.search.session import Session
from pcv.search.task import check_fitted
from pcv.studies.labelling.rules import Query
from pcv.studies.labelling.settings import LabellingSettings
from pcv.svm.method import Cell

# The rules read distances in the margin. On few rows, a small C or γ can score well with every row deep inside it.
_COSTS = (8.0, 32.0, 128.0)
_GAMMAS = (0.25, 1.0, 4.0, 16.0)  # over the number of features


def labelling_plan(settings: LabellingSettings, dataset: Dataset) -> Plan[LabellingSettings]:
    schema = dataset.schema
    if schema.kind == "quantity":
        raise InputError("the target is a quantity, and labels are suggested for classes. Check --target.")
    if schema.kind == "classes" and (len(schema.labels) < 2 or len(dataset) < 3):
        raise InputError(
            f"{counted(len(dataset), 'row')} of {counted(len(schema.labels), 'class')} can't steer a choice yet. Label"
            " three rows or more, of two classes at least."
        )
    unit = 2.0 ** -round(math.log2(max(dataset.features.size / len(dataset), 1)))
    chosen = replace(
        settings,
        # With one class a row, the biased margin learns no faster than random choice, and can be slower.
        rule=settings.rule or ("mean-max-loss" if schema.kind == "classes" else "biased-margin"),
        multiclass="ovr" if schema.kind == "classes" else None,
        cost=settings.cost or (None if settings.model == "nu-svc" else _COSTS),
        gamma=settings.gamma or (None if settings.kernel == "linear" else tuple(unit * each for each in _GAMMAS)),
        folds=settings.folds or (None if settings.fold_file else max(2, min(5, len(dataset)))),
    )
    return make_plan(chosen, dataset)


def stacked(labelled: Dataset, more: Dataset) -> Dataset:
    """The labelled rows, then the others, whose target may be unknown."""
    parts = [labelled.features, more.features]
    features = sparse.vstack(parts, format="csr") if labelled.schema.sparse else np.vstack(parts)
    target = np.full((len(more), *labelled.truth.shape[1:]), np.nan) if more.target is None else more.target
    weights = None if labelled.weights is None else np.concatenate([labelled.weights, np.ones(len(more))])
    return Dataset(features, np.concatenate([labelled.truth, target]), labelled.schema, weights=weights)


def ask(
    session: Session,
    plan: Plan[LabellingSettings],
    experiment: Experiment,
    questions: Sequence[tuple[Split, Cell, str, int]],
    count: int,
    test_size: int = 0,
) -> list[Arrays]:
    """A `Query` for each split, cell, rule and seed."""
    positive = plan.metric.positive if plan.settings.positive else None
    handles = session.share_splits([split for split, *_ in questions])
    tasks = [
        Query(replace(experiment.refit(cell, handle), answer="decisions"), rule, count, seed, positive, test_size)
        for handle, (_, cell, rule, seed) in zip(handles, questions)
    ]
    results = session.run(tasks, "query")
    for (_, cell, *_), result in zip(questions, results):
        check_fitted(result, "the labelled rows", cell)
    return results
