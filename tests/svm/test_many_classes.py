"""One-against-rest, the decision DAG, trees, compound faults and several labels."""

import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from pcv.svm import tree
from pcv.svm.model import Model
from pcv.svm.schemes import Scheme

ONE = ("--cost", "2", "--gamma", "0.1", "--scale", "none", "--tol", "1e-6")
REFERENCE = SVC(C=2, gamma=0.1, tol=1e-6)


@pytest.fixture
def blobs():
    return datasets.make_blobs(200, 3, centers=4, cluster_std=4, random_state=1)


def predicted(pcv, ran, path):
    return pd.read_csv(io.StringIO(pcv("predict", ran.folder, path).out))


@pytest.mark.parametrize("engine", ["fast", "libsvm"])
def test_one_against_rest_is_scikit_learns(pcv, blobs, write_table, engine):
    path, reference = write_table(*blobs), OneVsRestClassifier(REFERENCE)
    ran = pcv("tune", path, *ONE, "--multiclass", "ovr", "--engine", engine)
    held_out = ran.table("held_out.csv")
    assert list(held_out["prediction"]) == list(
        cross_val_predict(reference, *blobs, cv=PredefinedSplit(held_out["fold"]))
    )
    decisions = Model.load(ran.folder / "model.h5").decide(blobs[0])
    np.testing.assert_allclose(decisions, reference.fit(*blobs).decision_function(blobs[0]), atol=1e-4)
    assert not (ran.folder / "model.libsvm").exists()


def test_the_dag_drops_a_class_at_each_decision():
    # 0 beats 1, 1 beats 2 and 2 beats 0: voting ties, while the DAG drops 0 and then 2.
    circle = np.array([[1.0, -1, 1]])
    assert (Scheme("ovo", 3).decode(circle), Scheme("dag", 3).decode(circle)) == (0, 1)
    decisions, pairs = np.random.default_rng(0).normal(size=(50, 15)), list(combinations(range(6), 2))
    for row, answer in zip(decisions, Scheme("dag", 6).decode(decisions)):
        left = list(range(6))
        while len(left) > 1:
            left.pop(-1 if row[pairs.index((left[0], left[-1]))] > 0 else 0)
        assert left == [answer]


def test_a_written_tree_asks_its_nodes_in_turn(pcv, blobs, write_table, tmp_path):
    features, target = blobs
    path = write_table(features, np.array(list("nabc"))[target])
    (tmp_path / "job.toml").write_text('tree = ["n", [["a", "c"], "b"]]')
    ran = pcv("tune", path, *ONE, "--config", "job.toml")

    def says(left, right):
        rows = np.isin(target, left + right)
        return REFERENCE.fit(features[rows], np.isin(target[rows], left)).predict(features)

    expected = np.where(says([0], [1, 2, 3]), "n", np.where(says([1, 3], [2]), np.where(says([1], [3]), "a", "c"), "b"))
    assert list(predicted(pcv, ran, path)["prediction"]) == list(expected)
    assert (ran.summary["classifiers"], ran.summary["tree"]) == (3, ["n", [["a", "c"], "b"]])
    assert 1 < ran.summary["decisions_per_row"] < 3


def test_similarity_is_the_correlation_of_centred_class_means(blobs):
    features, target = blobs
    means = np.array([features[target == number].mean(axis=0) for number in range(4)])
    np.testing.assert_allclose(tree.similarity(features, target, 4), np.corrcoef(means - means.mean(axis=0)))


def test_a_node_takes_the_best_of_all_splits():
    alike = np.corrcoef(np.random.default_rng(3).normal(size=(7, 5)))

    def merit(left):
        same = {pair: (pair[0] in left) == (pair[1] in left) for pair in combinations(range(7), 2)}
        together, across = ([alike[pair] for pair in same if same[pair] == side] for side in (True, False))
        return np.mean(together) - np.mean(across)

    best = max(merit(left) for size in (1, 2, 3) for left in combinations(range(7), size))
    assert merit(tree.leaves(tree.similarity_tree(alike)[0])) == pytest.approx(best)


def test_look_alikes_are_parted_last_among_many_classes():
    random = np.random.default_rng(0)
    families = random.permutation(np.arange(24) % 2)
    alike = np.corrcoef(random.normal(size=(2, 40))[families] + random.normal(size=(24, 40)) / 2)
    grown = tree.similarity_tree(alike)
    assert [len(set(families[tree.leaves(side)])) for side in grown] == [1, 1]
    assert tree.tree_of(tree.sides_of(grown, 24), tuple(range(24))) == grown


@pytest.fixture
def faults(write_table):
    random = np.random.default_rng(0)
    present = random.integers(2, size=(160, 2))
    features = 3 * present + random.normal(size=(160, 2))
    return write_table(features, leak=present[:, 0], heat=present[:, 1]), features, present


def test_compound_faults_are_classes_and_predictions_name_the_single_ones(pcv, faults):
    path, _, present = faults
    peeled = '["normal", ["leak", ["heat", "leak+heat"]]]'
    ran = pcv("tune", path, *ONE, "--target", "leak,heat", "--tree", peeled, "--test", path)
    table = predicted(pcv, ran, path)
    assert ran.summary["labels"] == ["heat", "leak", "leak+heat", "normal"]
    right = (table[["prediction_leak", "prediction_heat"]] == present).all(axis=1)
    assert right.mean() == ran.summary["test"]["score"] > 0.8
    assert set(table["prediction"][table["prediction_leak"] & table["prediction_heat"] == 1]) == {"leak+heat"}


def test_several_labels_get_a_machine_each(pcv, faults):
    path, features, present = faults
    ran = pcv("tune", path, *ONE, "--target", "leak,heat", "--metric", "hamming_loss", "--probability")
    folds = PredefinedSplit(ran.table("held_out.csv")["fold"])
    expected = cross_val_predict(OneVsRestClassifier(REFERENCE), features, present, cv=folds)
    assert ran.summary["best"]["score"] == pytest.approx(metrics.hamming_loss(present, expected))
    assert metrics.roc_auc_score(present[:, 1], predicted(pcv, ran, path)["probability_heat"]) > 0.95
