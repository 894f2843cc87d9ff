"""Models in the order and shape that scikit-learn's attributes need."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array

from pcv.cluster.work import Context
from pcv.data.dataset import Dataset, Matrix
from pcv.data.digest import digest
from pcv.data.splits import Split, Splitter, whole
from pcv.resources import memory_per_rank
from pcv.run.journal import Arrays
from pcv.search.task import Fit
from pcv.svm.method import Cell, Method
from pcv.svm.model import Model
from pcv.svm.probability import fit_sigmoids
from pcv.svm.problem import Machines, NoCheckpoints
from pcv.svm.schemes import Scheme
from pcv.svm.space import Space
from pcv.svm.training import Training

_CALIBRATION_FOLDS = 5  # as in LIBSVM
_MOST_SHARED_VALUES = 2**24


def train(dataset: Dataset, method: Method, cell: Cell, calibration_seed: int | None) -> Model:
    """One model on all the rows, in this thread. With a seed, it has probabilities."""
    rows, kernel = np.arange(len(dataset)), method.kernel_at(cell)
    space = Space(dataset.features, memory_per_rank(1))

    def fit(split: Split) -> tuple[Training, Machines]:
        training = Training.prepare(dataset, split, method)
        return training, training.fit(space, [cell], NoCheckpoints())

    training, machines = fit(whole(rows))
    scheme, truth = training.scheme, dataset.truth
    model = Model(
        method.model, kernel, dataset.schema, rows[:0], training.scaler, scheme, dataset.features, rows, truth, machines
    )
    if calibration_seed is not None:
        decisions = np.empty((len(rows), scheme.machines))
        for split in Splitter(dataset, "stratified", calibration_seed).folds(rows, min(_CALIBRATION_FOLDS, len(rows))):
            decisions[split.held_out] = space.decide(kernel, fit(split)[1], split.held_out)
        counted = rows if dataset.weights is None else rows[dataset.weights > 0]
        model = replace(model, sigmoids=fit_sigmoids(scheme, decisions[counted], truth[counted]))
    return _narrowed(model, np.arange(scheme.machines))


def _narrowed(model: Model, chosen: np.ndarray) -> Model:
    """These machines alone, with just their support vectors: class by class, as LIBSVM lists them."""
    sparse = model.machines.coefficients[chosen]
    used = np.unique(sparse.indices)
    if model.scheme.classes:
        used = used[np.argsort(model.support_target[used], kind="stable")]
    places = np.empty(sparse.shape[1], sparse.indices.dtype)
    places[used] = np.arange(len(used))
    coefficients = csr_array((sparse.data, places[sparse.indices], sparse.indptr), (len(chosen), len(used)))
    offsets, converged = model.machines.offsets[chosen], model.machines.converged[chosen]
    return replace(
        model,
        support=model.support[used],
        support_rows=model.support_rows[used],
        support_target=model.support_target[used],
        machines=Machines(coefficients.sorted_indices(), offsets, converged),
    )


@dataclass(frozen=True)
class FitModels(Fit):
    """Every cell's machines, without the support vectors' features, which the master has."""

    def run(self, context: Context) -> Arrays:
        return {name: array for name, array in super().run(context).items() if name.split(".")[0] != "support"}


class WalkModels:
    """The models of a walk's cells. They share a kernel, so one pass over some rows decides for all of them."""

    def __init__(self, result: Arrays, dataset: Dataset, train: np.ndarray) -> None:
        model = Model.from_arrays(result | {"support": np.empty(0)})
        present = np.unique(dataset.truth[train]) if model.scheme.classes else np.empty(0)
        places = np.empty(len(dataset), np.int64)
        places[train] = np.arange(len(train))
        # An estimator knows only the classes and rows that it was trained on.
        self._each = model.scheme.machines
        self._pairs = np.flatnonzero(np.isin(np.triu_indices(model.scheme.classes, 1), present).all(axis=0))
        self._all = replace(
            model,
            scheme=Scheme(model.scheme.kind, len(present)),
            support=dataset.features[model.support_rows],
            support_rows=places[model.support_rows],
            support_target=np.searchsorted(present, model.support_target),
        )
        self._decided: dict[str, np.ndarray] = {}

    def model(self, step: int) -> Model:
        chosen = step * self._each + (self._pairs if self._all.scheme.classes else np.arange(1))
        return _Step(**vars(_narrowed(self._all, chosen)), walk=self, chosen=chosen)

    def decide(self, features: Matrix) -> np.ndarray | None:
        """For every machine of the walk; None if that is too much to keep."""
        key, kept = digest(features), sum(values.size for values in self._decided.values())
        if (
            key not in self._decided
            and kept + features.shape[0] * len(self._all.machines.offsets) < _MOST_SHARED_VALUES
        ):
            self._decided[key] = self._all.decide(features)
        return self._decided.get(key)


@dataclass(frozen=True, kw_only=True)
class _Step(Model):
    walk: WalkModels = field(repr=False)
    chosen: np.ndarray

    def decide(self, features: Matrix) -> np.ndarray:
        shared = self.walk.decide(features)
        return super().decide(features) if shared is None else shared[:, self.chosen]
