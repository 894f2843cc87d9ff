"""Metrics, from sums. The last axis holds the sums, so one call scores many cells and folds."""

from dataclasses import dataclass

import numpy as np

from pcv.data.options import Kind
from pcv.errors import InputError
from pcv.run.values import suggestion

# The first of each kind is the default.
NAMES: dict[str, tuple[str, ...]] = {
    "classes": (
        "accuracy",
        "balanced_accuracy",
        "f1",
        "g_mean",
        "auc",
        "precision",
        "recall",
        "f1_macro",
        "f1_weighted",
    ),
    "quantity": ("mse", "rmse", "mae", "mape", "r2", "squared_correlation"),
    "multilabel": ("average_precision", "hamming_loss", "accuracy"),
}
_ERRORS = {"mse", "rmse", "mae", "mape", "hamming_loss"}
_OTHER_NAMES = {
    "roc_auc": "auc",
    "roc_auc_ovo": "auc",
    "gmean": "g_mean",
    "geometric_mean": "g_mean",
    "f1_micro": "accuracy",
    "recall_macro": "balanced_accuracy",
    "mean_squared_error": "mse",
    "root_mean_squared_error": "rmse",
    "mean_absolute_error": "mae",
    "mean_absolute_percentage_error": "mape",
    "label_ranking_average_precision": "average_precision",
}


@dataclass(frozen=True)
class Metric:
    kind: Kind
    name: str
    positive: int | None = None  # the class for F1, precision and recall; None averages over the classes

    @classmethod
    def named(cls, kind: Kind, name: str | None, positive: int | None = None) -> "Metric":
        word = (name or NAMES[kind][0]).lower().replace("-", "_").replace(" ", "_").replace("²", "2")
        word = word.removeprefix("neg_").removesuffix("_score")
        word = _OTHER_NAMES.get(word, word)
        if word not in NAMES[kind]:
            target = {"classes": "classes", "quantity": "a quantity", "multilabel": "several labels"}[kind]
            raise InputError(f"--metric: {name!r} is no metric for {target}. {suggestion(word, NAMES[kind])}")
        return cls(kind, word, positive)

    @property
    def sign(self) -> int:
        """1 if larger is better, −1 for an error."""
        return -1 if self.name in _ERRORS else 1

    def of(self, sums: np.ndarray) -> np.ndarray:
        return self.all_of(sums)[self.name]

    def all_of(self, sums: np.ndarray) -> dict[str, np.ndarray]:
        """Every metric of this kind of target; NaN where one is undefined."""
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.kind == "classes":
                values = _of_classes(sums, self.positive)
            elif self.kind == "quantity":
                values = _of_quantity(*np.moveaxis(sums, -1, 0))
            else:
                rows, wrong, precision, exact = np.moveaxis(sums, -1, 0)
                values = (precision / rows, wrong / rows, exact / rows)
        return dict(zip(NAMES[self.kind], values, strict=True))


def _of_classes(sums: np.ndarray, positive: int | None) -> tuple[np.ndarray, ...]:
    hits, actual, predicted = np.split(sums[..., :-2], 3, axis=-1)
    present, seen, rows = (actual > 0).sum(axis=-1), (actual + predicted > 0).sum(axis=-1), actual.sum(axis=-1)
    recall, precision = hits / np.maximum(actual, 1), hits / np.maximum(predicted, 1)
    f1 = 2 * hits / np.maximum(actual + predicted, 1)

    def chosen(per_class: np.ndarray) -> np.ndarray:
        return per_class.sum(axis=-1) / seen if positive is None else per_class[..., positive]

    return (
        hits.sum(axis=-1) / rows,
        recall.sum(axis=-1) / present,
        chosen(f1),
        np.exp(np.log(np.where(actual > 0, recall, 1)).sum(axis=-1) / present),
        sums[..., -2] / sums[..., -1],
        chosen(precision),
        chosen(recall),
        f1.sum(axis=-1) / seen,
        (f1 * actual).sum(axis=-1) / rows,
    )


def _of_quantity(rows: np.ndarray, *sums: np.ndarray) -> tuple[np.ndarray, ...]:
    squared, absolute, relative, v, y, vv, yy, vy = sums

    def variation(total: np.ndarray, squares: np.ndarray) -> np.ndarray:
        spread = squares - total**2 / rows
        return np.where(spread > 1e-12 * squares, spread, np.nan)

    return (
        squared / rows,
        np.sqrt(squared / rows),
        absolute / rows,
        relative / rows,
        1 - squared / variation(y, yy),
        (vy - v * y / rows) ** 2 / (variation(v, vv) * variation(y, yy)),
    )
