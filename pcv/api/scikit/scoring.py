"""Scores a fit as GridSearchCV would: from a task's sums where they suffice, and otherwise by the scorer itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics._scorer import _MultimetricScorer

from pcv.data.options import Kind
from pcv.errors import InputError
from pcv.search.metrics import Metric

Scores = float | dict[str, float]

# scikit-learn's names for the metrics that pcv defines in the same way.
_AVERAGED = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "f1_micro": "accuracy",
    "f1_macro": "f1_macro",
    "f1_weighted": "f1_weighted",
    "precision_macro": "precision",
    "recall_macro": "recall",
}
_OF_LABEL_ONE = ("f1", "precision", "recall")
_OF_QUANTITIES = {
    "r2": "r2",
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}


def _metric(name: Any, classes: np.ndarray) -> Metric | None:
    kind: Kind = "classes" if len(classes) else "quantity"
    if name is None:
        return Metric(kind, "accuracy" if len(classes) else "r2")
    if not isinstance(name, str):
        return None
    if name in (table := _AVERAGED if len(classes) else _OF_QUANTITIES):
        return Metric(kind, table[name])
    if len(classes) == 2 and name == "roc_auc":
        return Metric(kind, "auc")
    if len(classes) == 2 and name in _OF_LABEL_ONE and 1 in classes.tolist():
        return Metric(kind, name, classes.tolist().index(1))
    return None


@dataclass(frozen=True)
class Scoring:
    given: Any  # the search's `scoring`
    scorer: Any
    error_score: Any
    train_scores: bool

    @property
    def _several(self) -> bool:
        return isinstance(self.scorer, _MultimetricScorer)

    @property
    def may_need_probabilities(self) -> bool:
        scorers = self.scorer._scorers.values() if self._several else [self.scorer]
        methods = [np.ravel(getattr(scorer, "_response_method", "predict_proba"))[0] for scorer in scorers]
        return self.given is not None and "predict_proba" in methods

    def metrics(self, classes: np.ndarray) -> dict[str, Metric] | None:
        """None unless sums give every score."""
        names = {"score": self.given}
        if self._several:
            names = self.given if isinstance(self.given, dict) else {name: name for name in self.given}
        metrics = {key: metric for key, name in names.items() if (metric := _metric(name, classes))}
        return metrics if len(metrics) == len(names) else None

    def from_sums(self, metrics: dict[str, Metric], sums: np.ndarray) -> list[Scores | None]:
        """By cell. None where a metric is undefined, since scikit-learn has a rule of its own for each such case."""
        table = np.array([metric.sign * metric.of(sums) for metric in metrics.values()]).T
        return [
            None if undefined else dict(zip(metrics, values)) if self._several else values[0]
            for values, undefined in zip(table.tolist(), np.isnan(table).any(axis=1).tolist())
        ]

    def outcome(self, scores: list[Any], fit_time: float, score_time: float = 0.0, error: str | None = None) -> dict:
        """A fit's entry, as scikit-learn's `_fit_and_score` gives it."""
        times = {"fit_time": fit_time, "score_time": score_time}
        return dict(zip(("test_scores", "train_scores"), scores)) | times | {"fit_error": error}

    def failure(self, reason: str, fit_time: float) -> dict:
        if self.error_score == "raise":
            raise InputError(reason)
        score = dict.fromkeys(self.scorer._scorers, self.error_score) if self._several else self.error_score
        return self.outcome([score] * (1 + self.train_scores), fit_time, error=reason + "\n")
