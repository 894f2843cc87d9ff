"""A fold's rows as the SVM gets them, after any earlier steps of a pipeline are fitted on its training rows."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse, vstack
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.utils import _safe_indexing, check_array, column_or_1d, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_method_params, validate_data

from pcv.api.scikit.estimators import last_step, nesting, with_last_step
from pcv.api.scikit.translation import as_matrix, dataset_of, is_learnable
from pcv.data.dataset import Dataset
from pcv.data.splits import Split, whole
from pcv.errors import InputError

_FLOATS: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "order": "C"}


@dataclass(frozen=True)
class Rows:
    """What the user gave to `fit`."""

    X: Any
    y: Any
    fit_params: dict[str, Any]
    score_params: dict[str, Any]
    splits: list[Split]

    def take(self, rows: np.ndarray) -> tuple[Any, Any]:
        return _safe_indexing(self.X, rows), _safe_indexing(self.y, rows)

    def cut(self, params: dict[str, Any], rows: np.ndarray) -> dict[str, Any]:
        return dict(_check_method_params(self.X, params, rows))


@dataclass
class Fold:
    dataset: Dataset
    classes: np.ndarray  # the user's label for each class number
    train: np.ndarray
    # The held-out rows, then those for the training score if it is wanted. None of either where the SVM's
    # predictions are not yet the estimator's.
    scored: list[np.ndarray]
    pipeline: Any = None  # fitted up to its last step, a _Tap
    _class_weights: dict[int, tuple[float, ...] | None] = field(default_factory=dict)

    @cached_property
    def splits(self) -> list[Split]:
        return [Split(self.train, rows) for rows in self.scored] or [whole(self.train)]

    @cached_property
    def is_usable(self) -> bool:
        return all(map(len, self.scored)) and is_learnable(self.dataset, self.train)

    @cached_property
    def is_weighted(self) -> bool:
        return self.dataset.weights is not None or len(np.unique(self.train)) < len(self.train)

    def gamma(self, given: float | str) -> float:
        if not isinstance(given, str):
            return given
        spread = self.dataset.schema.width * (self._variance if given == "scale" else 1)
        return 1 / spread if spread else 1.0

    @cached_property
    def _variance(self) -> float:
        features = self.dataset.features[self.train]
        return float((features * features).mean() - features.mean() ** 2 if issparse(features) else features.var())

    def class_weights(self, given: Any) -> tuple[float, ...] | None:
        """By class number. Raises ValueError for weights that name the wrong classes."""
        if given is not None and id(given) not in self._class_weights:
            numbers = self.dataset.truth[self.train].astype(np.int64)
            present, weights = np.unique(numbers), np.ones(len(self.classes))
            weights[present] = compute_class_weight(given, classes=self.classes[present], y=self.classes[numbers])
            self._class_weights[id(given)] = tuple(weights.tolist())
        return self._class_weights.get(id(given))


class _Tap(BaseEstimator):
    """Stands in a pipeline for the SVM, to see what it would be given."""

    def __init__(self, svm: Any) -> None:
        self.svm = svm

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.X_, self.y_, self.sample_weight_ = X, y, sample_weight
        return self

    def predict(self, X: Any) -> Any:
        return X

    def get_metadata_routing(self) -> Any:
        return self.svm.get_metadata_routing()

    def __sklearn_tags__(self) -> Any:
        return self.svm.__sklearn_tags__()


def _dataset(svm: Any, X: Any, y: Any, sample_weight: Any = None, more: Any = ()) -> tuple[Dataset, np.ndarray]:
    """The rows to train on, followed by `more` pairs of X and y; and the classes."""
    X, y = validate_data(clone(svm), X, y, y_numeric=not is_classifier(svm), **_FLOATS)
    weights = None if sample_weight is None else np.asarray(sample_weight, np.float64)
    if weights is not None and weights.shape != y.shape:
        raise ValueError(f"sample_weight has the shape {weights.shape}, but there are {len(y)} rows")
    if more:
        blocks = [X, *(check_array(features, **_FLOATS) for features, _ in more)]
        X = vstack(list(map(csr_array, blocks)), "csr") if issparse(X) else np.vstack(blocks)
        y = np.concatenate([y, *(column_or_1d(target) for _, target in more)])
        weights = None if weights is None else np.append(weights, np.ones(len(y) - len(weights)))
    classes = np.empty(0)
    if is_classifier(svm):
        check_classification_targets(y)
        classes, y = np.unique(y, return_inverse=True)
    return dataset_of(as_matrix(X), y, len(classes), weights), classes


def plain_folds(svm: Any, rows: Rows, train_scores: bool) -> list[Fold]:
    """Without other steps the folds share one dataset, and with it their kernel values."""
    if unknown := sorted(rows.fit_params.keys() - {"sample_weight"}):
        raise InputError(f"fit takes groups and sample_weight, not {', '.join(unknown)}")
    dataset, classes = _dataset(svm, rows.X, rows.y, **rows.fit_params)
    return [Fold(dataset, classes, train, [held_out, *[train] * train_scores]) for train, held_out in rows.splits]


def piped_fold(estimator: Any, rows: Rows, split: Split, train_scores: bool) -> Fold | None:
    """None if a step fails. scikit-learn then repeats the failure, and treats it as `error_score` says."""
    pipeline = with_last_step(clone(estimator), _Tap(last_step(estimator)[1]))
    changes_target = any(isinstance(outer, TransformedTargetRegressor) for _, outer in nesting(estimator))
    sides = [] if changes_target else [split.held_out, *[split.train] * train_scores]
    try:
        _, tap = last_step(pipeline.fit(*rows.take(split.train), **rows.cut(rows.fit_params, split.train)))
        # A step may give its training rows one form while it is fitted, and another afterwards.
        scored = [(pipeline.predict(X), y) for X, y in map(rows.take, sides)]
        dataset, classes = _dataset(tap.svm, tap.X_, tap.y_, tap.sample_weight_, scored)
    except Exception:
        return None
    train, *others, _ = np.split(np.arange(len(dataset)), np.cumsum([len(tap.y_), *map(len, sides)]))
    return Fold(dataset, classes, train, others, pipeline)


def svm_input(fold: Fold, rows: Rows) -> tuple[Any, Any]:
    """The X and y of the SVM's own `fit`."""
    if fold.pipeline is None:
        return rows.take(fold.train)
    tap = last_step(fold.pipeline)[1]
    return tap.X_, tap.y_
