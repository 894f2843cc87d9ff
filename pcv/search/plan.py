"""A job before any work: its rows, folds, method and metric, with everything checked that can be."""

from dataclasses import dataclass, replace
from typing import Generic

import numpy as np

from pcv.data.dataset import Dataset
from pcv.data.digest import digest
from pcv.data.shared import fingerprint
from pcv.data.spelling import counted
from pcv.data.splits import Split, Splitter, by_number
from pcv.errors import InputError
from pcv.resources import spell_bytes
from pcv.search import compound, inputs
from pcv.search.choices import S, method_of, metric_of, resolve
from pcv.search.experiment import Experiment
from pcv.search.metrics import Metric
from pcv.search.session import Session
from pcv.svm.method import Method

_MOST_NAMED = 5


@dataclass(frozen=True)
class Plan(Generic[S]):
    settings: S  # resolved
    dataset: Dataset
    test: Dataset | None
    test_rows: np.ndarray  # the test's rows in their file
    method: Method
    metric: Metric
    splitter: Splitter
    train_rows: np.ndarray  # what the final model learns from
    rows: np.ndarray  # what the search sees
    splits: list[Split]
    notes: tuple[str, ...]
    has_test_file: bool  # a test that Python gave in memory may change from call to call

    @property
    def name(self) -> str:
        return self.settings.example or (self.settings.data.name if self.settings.data else "data")

    def fingerprints(self) -> dict[str, str]:
        found = {"training data": fingerprint(self.dataset)}
        if self.has_test_file and self.test:
            found["test data"] = fingerprint(self.test)
        if self.settings.fold_file:
            found["fold file"] = digest(*(split.held_out for split in self.splits))
        return found

    def folds_within(self, rows: np.ndarray) -> list[Split]:
        """Folds of the job's kind on some of its rows: fewer of them, if those have too few groups."""
        units = len(rows if self.dataset.groups is None else np.unique(self.dataset.groups[rows]))
        count = min(self.settings.folds or len(self.splits), units - (self.splitter.kind == "forward"))
        return self.splitter.folds(rows, max(count, 2), self.settings.repeats)

    def start(self, session: Session, name: str | None = None, inputs: dict[str, str] | None = None) -> Experiment:
        """Opens the run folder, and shares the rows and folds. `inputs` has the fingerprints of any further files."""
        check_matrix_fits(self, session.executor.memory)
        session.open(self.settings, name or self.name, self.fingerprints() | (inputs or {}))
        session.note(*self.notes)
        return Experiment(*session.share(self.dataset, self.splits), self.method, self.metric)


def make_plan(settings: S, dataset: Dataset | None = None, test: Dataset | None = None) -> Plan[S]:
    """Reads the files that the settings name, unless their rows are given."""
    dataset = inputs.read_training(settings) if dataset is None else dataset
    if dataset.schema.kind == "multilabel" and (settings.multiclass or settings.tree):
        dataset = compound.combine(dataset)
    settings = resolve(settings, dataset)
    if settings.test and test is None:
        test = inputs.read_test(settings.test, dataset.schema, settings.dialect)
    method, splitter = method_of(settings, dataset), Splitter(dataset, str(settings.split), settings.seed, settings.gap)
    train_rows, test_rows = np.arange(len(dataset)), np.arange(len(test) if test else 0)
    if settings.test_size:
        train_rows, test_rows = splitter.set_aside(train_rows, settings.test_size)
        test = replace(dataset.take(test_rows), notes=())
    if test and settings.no_refit:
        raise InputError("--no-refit leaves no model to score on the test rows. Leave out one or the other.")
    rows = splitter.sample(train_rows, settings.subsample) if settings.subsample else train_rows
    if settings.fold_file:
        splits = by_number(rows, inputs.read_fold_numbers(settings.fold_file, len(dataset))[rows])
        if not splits or not len(splits[0].train):
            raise InputError(f"{settings.fold_file} needs two different fold numbers; −1 marks rows that always train")
    else:
        splits = splitter.folds(rows, settings.folds or 0, settings.repeats)
    notes = (*dataset.notes, *(test.notes if test else ()), *_check_folds(dataset, rows, splits))
    return Plan(
        settings=settings,
        dataset=dataset,
        test=test,
        test_rows=test_rows,
        method=method,
        metric=metric_of(settings, dataset),
        splitter=splitter,
        train_rows=rows if method.least_squares or method.membership == "mahalanobis" else train_rows,
        rows=rows,
        splits=splits,
        notes=notes,
        has_test_file=settings.test is not None,
    )


def _check_folds(dataset: Dataset, rows: np.ndarray, splits: list[Split]) -> list[str]:
    trains = [split.train for split in splits]
    if dataset.weights is not None:
        trains = [train[dataset.weights[train] > 0] for train in trains]
        if not all(map(len, trains)):
            raise InputError("every training row of a fold has the weight 0. Check --weight-column.")
    if dataset.schema.kind != "classes":
        return []
    labels, target = np.array(dataset.schema.labels, object), dataset.truth.astype(np.int64)
    present = np.array([np.bincount(target[train], minlength=len(labels)) > 0 for train in trains])
    lonely = np.flatnonzero(present.sum(axis=1) < 2) + 1
    if len(lonely) == len(splits):
        raise InputError(
            "every training fold has only one class, so nothing can be fitted. Check the target and folds."
        )
    counts, notes = np.bincount(target[rows], minlength=len(labels)), []
    if len(missed := np.flatnonzero((counts > 0) & ~present.all(axis=0))):
        named = ", ".join(f"{labels[n]!r} ({counted(counts[n], 'row')})" for n in missed[:_MOST_NAMED])
        more = f" and {len(missed) - _MOST_NAMED} more" * (len(missed) > _MOST_NAMED)
        notes.append(f"Some fold trains without class {named}{more}, and gets those rows wrong.")
    if len(lonely):
        notes.append(
            f"Fold {', '.join(map(str, lonely))} has only one class to train on, and predicts it for every row."
        )
    return notes


def matrix_bytes(plan: Plan) -> int:
    """The memory for the whole matrix that a least-squares model, or the Mahalanobis membership, factorises."""
    truth, side = plan.dataset.truth[plan.train_rows], 0
    sizes = np.sort(np.bincount(truth.astype(np.int64))) if plan.dataset.schema.kind == "classes" else [len(truth)]
    if plan.method.least_squares:
        side = sum(sizes[-2:]) if plan.method.multiclass in ("ovo", "dag") else len(truth)
    elif plan.method.membership == "mahalanobis":
        side = sizes[-1]
    return 10 * int(side) ** 2


def check_matrix_fits(plan: Plan, memory: int) -> None:
    if (needed := matrix_bytes(plan)) > memory:
        fitting = int(len(plan.train_rows) * (memory / needed) ** 0.5)
        raise InputError(
            f"this model factorises a matrix of {spell_bytes(needed)}, and a worker has {spell_bytes(memory)}."
            f" Use --subsample {fitting} or less, or raise --mem-per-rank."
        )
