"""scikit-learn's SVMs with pcv's solver and predictor inside.

scikit-learn still checks the input, and derives all that users see from the attributes that are set here.
"""

import warnings
from collections.abc import Iterator
from copy import copy
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn import svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from pcv.api.scikit import models
from pcv.api.scikit.translation import as_matrix, cell_of, dataset_of, is_learnable, method_of, obstacle
from pcv.data.blocks import in_blocks
from pcv.svm.libsvm_files import dual_coefficients
from pcv.svm.method import Unfittable
from pcv.svm.model import Model

UNCONVERGED = "The solver reached its cap on work without converging. Scale the features, or use a smaller C or gamma."


class _Accelerated(svm._base.BaseLibSVM):
    _model: Model | None = None  # None where scikit-learn's own LIBSVM did the fit

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        super().fit(_with_short_indices(X), y, sample_weight)
        return self

    def _validate_for_predict(self, X: Any) -> Any:
        return super()._validate_for_predict(_with_short_indices(X))

    def fitted_as(self, model: Model, features: Any, target: Any) -> Self:
        """A fitted copy, for a model that is already trained on these rows."""
        fitted = copy(self)
        fitted._solved = model
        return fitted.fit(features, target)

    def refitted_as(self, model: Model, like: "_Accelerated") -> Self:
        """A copy with the parameters of `like`, and their model on the same rows. It saves checking the rows again."""
        fitted = copy(self)
        fitted.__dict__.update(vars(like))
        fitted._take(model, type(self.support_vectors_))
        fitted._dual_coef_, fitted._intercept_ = fitted.dual_coef_, fitted.intercept_
        if model.scheme.classes == 2:  # scikit-learn shows the second class as the positive one
            fitted.dual_coef_, fitted.intercept_ = -fitted.dual_coef_, -fitted.intercept_
        return fitted

    def _dense_fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray, *kind: Any, random_seed: int) -> None:
        if not self._fit_by_pcv(X, y, sample_weight, random_seed):
            super()._dense_fit(X, y, sample_weight, *kind, random_seed=random_seed)

    def _sparse_fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray, *kind: Any, random_seed: int) -> None:
        if not self._fit_by_pcv(X, y, sample_weight, random_seed):
            super()._sparse_fit(X, y, sample_weight, *kind, random_seed=random_seed)

    def _fit_by_pcv(self, X: Any, y: np.ndarray, weights: np.ndarray, seed: int) -> bool:
        self._model = self.__dict__.pop("_solved", None) or self._solve(X, y, weights if weights.size else None, seed)
        if self._model:
            self._take(self._model, type(X))
            if self.fit_status_:
                warnings.warn(UNCONVERGED, ConvergenceWarning, stacklevel=2)
        return bool(self._model)

    def _solve(self, X: Any, y: np.ndarray, weights: np.ndarray | None, seed: int) -> Model | None:
        if obstacle(self, weights is not None):
            return None
        dataset = dataset_of(as_matrix(X), y, len(getattr(self, "classes_", ())), weights)
        if not is_learnable(dataset, np.arange(len(y))):
            return None
        method = method_of(self, None if self.class_weight is None else tuple(self.class_weight_.tolist()))
        try:
            return models.train(dataset, method, cell_of(self, self._gamma), seed if is_calibrated(self) else None)
        except Unfittable:  # scikit-learn says why in its own words
            return None

    def _take(self, model: Model, sparse_type: type) -> None:
        form = sparse_type if self._sparse else np.ascontiguousarray
        classes, support = model.scheme.classes, len(model.support_rows)
        self._model = model
        self.support_, self.support_vectors_ = model.support_rows.astype(np.int32), form(model.support)
        self.dual_coef_, self.intercept_ = form(dual_coefficients(model).T), model.machines.offsets.copy()
        counts = np.bincount(model.support_target.astype(np.int64), minlength=classes) if classes else [support] * 2
        self._n_support = np.array(counts, np.int32)
        self._probA, self._probB = np.ascontiguousarray(model.sigmoids.T)
        self.fit_status_ = int(not model.machines.converged.all())
        self._num_iter = np.full(model.scheme.machines, -1, np.int32)  # pcv's steps are not LIBSVM's iterations

    def _dense_predict(self, X: Any) -> np.ndarray:
        return self._model.predict(as_matrix(X)) if self._model else super()._dense_predict(X)

    def _sparse_predict(self, X: Any) -> np.ndarray:
        return self._model.predict(as_matrix(X)) if self._model else super()._sparse_predict(X)

    def _dense_decision_function(self, X: Any) -> np.ndarray:
        return _decisions(self._model, X) if self._model else super()._dense_decision_function(X)

    def _sparse_decision_function(self, X: Any) -> np.ndarray:
        return _decisions(self._model, X) if self._model else super()._sparse_decision_function(X)

    def _dense_predict_proba(self, X: Any) -> np.ndarray:
        return self._model.probabilities(as_matrix(X)) if self._model else super()._dense_predict_proba(X)

    def _sparse_predict_proba(self, X: Any) -> np.ndarray:
        return self._model.probabilities(as_matrix(X)) if self._model else super()._sparse_predict_proba(X)


def _with_short_indices(X: Any) -> Any:
    """load_svmlight_file gives 64-bit indices, which scikit-learn's SVMs would refuse only after the whole search."""
    if not (issparse(X) and X.format == "csr" and X.indices.dtype == np.int64 and max(X.nnz, *X.shape) < 2**31):
        return X
    return type(X)((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)


def _decisions(model: Model, validated: Any) -> np.ndarray:
    features = as_matrix(validated)
    return in_blocks(features.shape[0], model.scheme.machines, lambda rows: model.decide(features[rows]))


class SVC(_Accelerated, svm.SVC):
    """sklearn.svm.SVC, trained and evaluated by pcv."""


class NuSVC(_Accelerated, svm.NuSVC):
    """sklearn.svm.NuSVC, evaluated by pcv."""


class SVR(_Accelerated, svm.SVR):
    """sklearn.svm.SVR, trained and evaluated by pcv."""


class NuSVR(_Accelerated, svm.NuSVR):
    """sklearn.svm.NuSVR, evaluated by pcv."""


_ACCELERATED = {svm.SVC: SVC, svm.NuSVC: NuSVC, svm.SVR: SVR, svm.NuSVR: NuSVR}


def is_calibrated(estimator: Any) -> bool:
    return getattr(estimator, "probability", False) not in (False, "deprecated")


def is_accelerated(estimator: Any) -> bool:
    """A user's subclass may fit in a way of its own, so it doesn't count."""
    return type(estimator) in _ACCELERATED.values()


def nesting(estimator: Any) -> Iterator[tuple[str, Any]]:
    """The estimator, the one that it ends in, and so on; each with the prefix of its parameters' names."""
    prefix = ""
    while True:
        yield prefix, estimator
        if isinstance(estimator, Pipeline):
            name, estimator = estimator.steps[-1]
        elif isinstance(estimator, TransformedTargetRegressor):
            name, estimator = "regressor", getattr(estimator, "regressor_", estimator.regressor)
        else:
            return
        prefix += f"{name}__"


def last_step(estimator: Any) -> tuple[str, Any]:
    return list(nesting(estimator))[-1]


def with_last_step(estimator: Any, last: Any) -> Any:
    """A copy that shares the other steps."""
    for _, outer in list(nesting(estimator))[-2::-1]:
        inner, last = last, copy(outer)
        if isinstance(outer, Pipeline):
            last.steps = [*outer.steps[:-1], (outer.steps[-1][0], inner)]
        else:
            setattr(last, "regressor_" if hasattr(outer, "regressor_") else "regressor", inner)
    return last


def accelerate(estimator: Any) -> Any:
    """Puts pcv inside the SVM that an unfitted clone ends in, if it ends in one."""
    _, last = last_step(estimator)
    if type(last) in _ACCELERATED:
        last.__class__ = _ACCELERATED[type(last)]
    return estimator
