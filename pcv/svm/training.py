"""From a fold's rows to fitted machines. Whatever is fitted here sees the training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from pcv.data.dataset import Dataset, Matrix
from pcv.data.scaling import Scaler, fit_scaler
from pcv.data.splits import Split
from pcv.svm import tree
from pcv.svm.method import Cell, Method
from pcv.svm.problem import Checkpoints, Machines, Problem
from pcv.svm.schemes import Scheme
from pcv.svm.weights import class_costs, memberships

if TYPE_CHECKING:
    from pcv.svm.space import Space

_ENGINES = {"fast": "fast.engine", "libsvm": "libsvm_engine"}
_TOO_MANY_TO_TABULATE = 8000  # rows; with fewer, a table of their distances is as quick as sparse rows


@dataclass(frozen=True)
class Training:
    """A fold, made ready for any cell."""

    method: Method
    rows: np.ndarray  # the dataset's rows that are its points, training and held-out
    train: np.ndarray  # places among the points
    held_out: np.ndarray
    target: np.ndarray  # of the training rows
    shift: float  # a quantity is fitted as (y − shift) / spread
    spread: float
    scaler: Scaler
    origin: np.ndarray  # if not empty, the points are sparse differences from it
    scheme: Scheme
    problems: tuple[Problem, ...]
    constants: np.ndarray  # per machine: 0 if it has a problem, else ±∞ for the only side that it has rows of

    @classmethod
    def prepare(cls, dataset: Dataset, split: Split, method: Method) -> "Training":
        train, copies = np.unique(split.train, return_counts=True)
        weights = copies * (1.0 if dataset.weights is None else dataset.weights[train])
        train, weights = train[weights > 0], weights[weights > 0]
        rows, target, features = np.union1d(split.train, split.held_out), dataset.truth[train], dataset.features[train]
        scaler = fit_scaler(features, method.scale)
        scheme = _scheme(dataset, method, scaler, features, target)
        shift, spread = 0.0, 1.0
        if scheme.kind == "quantity" and method.scale_target:
            shift, spread = float(target.mean()), float(target.std()) if np.ptp(target) else 1.0
        if scheme.kind not in ("quantity", "labels"):
            weights = weights * class_costs(target, method.class_weight)
        places, problems, constants = np.searchsorted(rows, train), [], []
        for part, values in scheme.parts((target - shift) / spread):
            one_sided = scheme.kind != "quantity" and not (values.any() and np.ptp(values))
            constants.append((np.inf if (values > 0).any() else -np.inf) if one_sided else 0.0)
            if not one_sided:
                costs = class_costs(values, method.class_weight) if scheme.kind == "labels" else 1.0
                problems.append(Problem(places[part], values, weights[part] * costs))
        return cls(
            method=method,
            rows=rows,
            train=places,
            held_out=np.searchsorted(rows, split.held_out),
            target=target,
            shift=shift,
            spread=spread,
            scaler=scaler,
            origin=_origin(features, scaler) if method.kernel == "rbf" else np.empty(0),
            scheme=scheme,
            problems=tuple(problems),
            constants=np.array(constants),
        )

    def points(self, features: Matrix) -> Matrix:
        scaled = self.scaler.apply(features if len(self.rows) == features.shape[0] else features[self.rows])
        if not len(self.origin):
            return scaled
        stored = scaled != self.origin
        columns, starts = np.flatnonzero(stored) % len(self.origin), np.append(0, np.cumsum(stored.sum(axis=1)))
        return csr_array((scaled[stored] - self.origin[columns], columns, starts), scaled.shape)

    def fit(self, space: "Space", cells: Sequence[Cell], checkpoints: Checkpoints) -> Machines:
        """Every machine of the scheme at every cell, deciding in the target's own units."""
        walk, problems, method = self.method.walk(cells), self.problems, self.method
        if method.membership:
            classes = self.target if self.scheme.classes else np.zeros(len(self.target))
            factor = np.ones(len(self.rows))
            factor[self.train] = memberships(method.membership, walk.kernel, space.points[self.train], classes)
            problems = tuple(replace(each, weights=each.weights * factor[each.rows]) for each in problems)
        if not problems:
            fitted = Machines(csr_array((0, len(self.rows))), np.empty(0), np.empty(0, bool))
        else:
            engine = "least_squares" if method.least_squares else _ENGINES[method.engine]
            fitted = import_module(f"pcv.svm.{engine}").fit(space, problems, walk, checkpoints)
        if (self.shift, self.spread) != (0, 1):
            return Machines(
                fitted.coefficients * self.spread, fitted.offsets * self.spread + self.shift, fitted.converged
            )
        return _with_constants(fitted, np.tile(self.constants, len(cells))) if self.constants.any() else fitted


def _origin(features: Matrix, scaler: Scaler) -> np.ndarray:
    """The usual value of each feature that has one, if rows differ from those in few places, as one-hot rows do.

    Distances are the same from any origin, and are quicker to take between sparse rows.
    """
    from pcv.svm.panels import sparse_cost

    count, width = features.shape
    if isinstance(features, csr_array) or count < _TOO_MANY_TO_TABULATE:
        return np.empty(0)
    usual = (features == scaler.fill).sum(axis=0)  # a value that most rows have is their median
    common = 2 * usual > count
    if sparse_cost(count * width - usual[common].sum(), count) >= width:
        return np.empty(0)
    return np.where(common, scaler.apply(scaler.fill[None])[0], 0.0)


def _scheme(dataset: Dataset, method: Method, scaler: Scaler, features: Matrix, target: np.ndarray) -> Scheme:
    if dataset.schema.kind == "quantity":
        return Scheme("quantity")
    if dataset.schema.kind == "multilabel":
        return Scheme("labels", target.shape[1])
    classes = len(dataset.schema.labels)
    if classes == 2 or method.multiclass in ("ovo", "dag"):
        return Scheme("ovo" if classes == 2 else method.multiclass, classes)
    if method.multiclass == "ovr":
        return Scheme("ovr", classes, 2 * np.eye(classes, dtype=np.int8) - 1)
    nodes = method.tree or tree.similarity_tree(tree.similarity(scaler.apply(features), target, classes))
    return Scheme("tree", classes, tree.sides_of(nodes, classes))


def _with_constants(fitted: Machines, constants: np.ndarray) -> Machines:
    real, sparse = constants == 0, fitted.coefficients
    starts = sparse.indptr[np.concatenate([[0], np.cumsum(real)])]
    offsets, converged = constants.copy(), np.ones(len(real), bool)
    offsets[real], converged[real] = fitted.offsets, fitted.converged
    return Machines(csr_array((sparse.data, sparse.indices, starts), (len(real), sparse.shape[1])), offsets, converged)
