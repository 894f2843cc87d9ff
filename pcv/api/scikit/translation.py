"""scikit-learn's rows and SVM parameters, in pcv's terms."""

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from pcv.api.as_libsvm import engine_for, in_effect, unscaled
from pcv.data.dataset import Dataset, Matrix, Schema
from pcv.svm.method import Cell, Method

_MODELS = {"c_svc": "c-svc", "nu_svc": "nu-svc", "epsilon_svr": "epsilon-svr", "nu_svr": "nu-svr"}


def as_matrix(validated: Any) -> Matrix:
    """The form that the solver is compiled for. The caller's matrix is never changed."""
    if not issparse(validated):
        return np.require(validated, np.float64, ["C", "W", "E"])
    matrix = csr_array(validated, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    return matrix


def dataset_of(features: Matrix, target: np.ndarray, classes: int, weights: np.ndarray | None) -> Dataset:
    """`target` holds class numbers, or a quantity if there are no classes."""
    labels = tuple(map(str, range(classes)))
    schema = Schema("classes" if classes else "quantity", features.shape[1], labels=labels, sparse=issparse(features))
    return Dataset(features, target.astype(np.float64), schema, weights=weights)


def is_learnable(dataset: Dataset, rows: np.ndarray) -> bool:
    """Whether there are two classes or more, and weight on each."""
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    if not (np.isfinite(weights).all() and (weights > 0).any()):
        return False
    if not dataset.schema.labels:
        return True
    target = dataset.truth[rows]
    return len(np.unique(target)) == len(np.unique(target[weights > 0])) > 1


def obstacle(svm: Any, weighted: bool) -> str | None:
    """What only scikit-learn's own LIBSVM can do."""
    if callable(svm.kernel) or svm.kernel == "precomputed":
        return "a precomputed or callable kernel"
    if svm.max_iter != -1:
        return "max_iter (pcv has its own cap on work)"
    if math.isinf(svm.C) or (svm.kernel != "linear" and svm.gamma == 0) or (svm.kernel == "poly" and svm.degree == 0):
        return "an infinite C, or a gamma or degree of 0"
    if isinstance(svm.class_weight, dict) and not all(0 < weight < math.inf for weight in svm.class_weight.values()):
        return "a class weight of 0"
    if svm._impl == "nu_svc" and svm.class_weight is not None:
        return "class weights for NuSVC"
    if weighted and engine_for(_MODELS[svm._impl], svm.kernel, svm.coef0) == "libsvm":
        return "weighted or repeated rows for a ν-SVM or an indefinite kernel"
    return None


def method_of(svm: Any, class_weights: tuple[float, ...] | None) -> Method:
    return unscaled(_MODELS[svm._impl], svm.kernel, svm.coef0, float(svm.tol), class_weights)


def cell_of(svm: Any, gamma: float) -> Cell:
    cell = Cell(float(svm.C), float(gamma), float(svm.epsilon), int(svm.degree), float(svm.coef0), float(svm.nu))
    return in_effect(_MODELS[svm._impl], svm.kernel, cell)
