"""Metrics from sums that were added over folds, against scikit-learn's on all rows at once."""

import numpy as np
import pytest
from sklearn import metrics

from pcv.search.metrics import Metric
from pcv.search.sums import class_sums, label_sums, mean_auc, quantity_sums
from pcv.svm.schemes import Scheme

FOLDS = np.array_split(np.arange(90), 3)


@pytest.mark.parametrize(("classes", "positive"), [(2, 1), (2, 0), (4, None)])
def test_class_metrics(classes, positive):
    truth, predicted = np.random.default_rng(0).integers(classes, size=(2, 90))
    sums = sum(class_sums(truth[rows], predicted[rows], classes) for rows in FOLDS)
    how = {"average": "macro"} if positive is None else {"pos_label": positive}
    expected = {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
        "f1": metrics.f1_score(truth, predicted, **how),
        "g_mean": metrics.recall_score(truth, predicted, average=None).prod() ** (1 / classes),
        "auc": np.nan,
        "precision": metrics.precision_score(truth, predicted, **how),
        "recall": metrics.recall_score(truth, predicted, **how),
        "f1_macro": metrics.f1_score(truth, predicted, average="macro"),
        "f1_weighted": metrics.f1_score(truth, predicted, average="weighted"),
    }
    assert Metric("classes", "f1", positive).all_of(sums) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("seed", range(5))
def test_auc_of_many_cells_with_ties_signed_zeros_and_infinities(seed):
    random = np.random.default_rng(seed)
    truth = np.arange(90) % 3 // 2
    decisions = random.choice([-np.inf, -2.5, -1e-300, -0.0, 0.0, 1e-300, 0.1, 7.0, np.inf], (4, 90, 1))
    expected = [metrics.roc_auc_score(truth == 0, cell.clip(-9, 9)) for cell in decisions]
    np.testing.assert_allclose(mean_auc(Scheme("ovo", 2), truth, decisions), expected, rtol=1e-12)


def test_auc_counts_ties_as_half():
    random = np.random.default_rng(0)
    truth, decisions = random.integers(2, size=90), random.integers(5, size=(90, 1)) * 1.0
    assert mean_auc(Scheme("ovo", 2), truth, decisions) == pytest.approx(metrics.roc_auc_score(truth, -decisions[:, 0]))


@pytest.mark.parametrize("level", [10, 1e9])
def test_quantity_metrics_survive_a_large_level(level):
    truth, noise = np.random.default_rng(0).normal(size=(2, 90))
    truth, predicted = level + truth, level + truth + noise
    sums = sum(quantity_sums(truth[rows], predicted[rows], truth[0]) for rows in FOLDS)
    expected = {
        "mse": metrics.mean_squared_error(truth, predicted),
        "rmse": metrics.root_mean_squared_error(truth, predicted),
        "mae": metrics.mean_absolute_error(truth, predicted),
        "mape": metrics.mean_absolute_percentage_error(truth, predicted),
        "r2": metrics.r2_score(truth, predicted),
        "squared_correlation": np.corrcoef(truth, predicted)[0, 1] ** 2,
    }
    assert Metric("quantity", "mse").all_of(sums) == pytest.approx(expected)


def test_metrics_of_several_labels():
    random = np.random.default_rng(0)
    truth, decisions = random.integers(2, size=(90, 4)), random.integers(-3, 3, size=(90, 4))
    expected = {
        "average_precision": metrics.label_ranking_average_precision_score(truth, decisions),
        "hamming_loss": metrics.hamming_loss(truth, decisions > 0),
        "accuracy": metrics.accuracy_score(truth, decisions > 0),
    }
    sums = sum(label_sums(truth[rows], decisions[rows]) for rows in FOLDS)
    assert Metric("multilabel", "accuracy").all_of(sums) == pytest.approx(expected)


def test_scikit_learns_names_work():
    assert Metric.named("quantity", "neg_root_mean_squared_error") == Metric("quantity", "rmse")
    assert Metric.named("classes", "roc_auc").name == "auc"
    assert (Metric.named("quantity", None).sign, Metric.named("quantity", "R²").sign) == (-1, 1)
