from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file, make_blobs, make_moons
from sklearn.metrics import accuracy_score, balanced_accuracy_score, recall_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from pcv.report.page import write_report

NAMES = ["svm", "kalman", "backprop", "c-means"]
COMPARE = ("compare", "--cost", "1,32", "--gamma", "0.25,4", "--backprop-epochs", 200)


def blobs(spread=1.0):
    return make_blobs([30, 20, 40], 4, cluster_std=spread, random_state=0)


def test_scores_follow_from_the_held_out_rows_on_tunes_own_folds(pcv, write_table):
    rows, classes = blobs(4)
    data = write_table(rows, np.array(["ok", "<b>worn</b>", "$x$"])[classes])
    ran = pcv(*COMPARE, data)
    held_out, table, summary = ran.table("held_out.csv"), ran.table("comparison.csv", index_col=0), ran.summary
    assert held_out.fold.equals(pcv("tune", data, "--cost", 1, "--gamma", 1).table("held_out.csv").fold)
    assert list(table.index) == NAMES
    for name, row in table.iterrows():
        actual, predicted = held_out.actual, held_out[name]
        assert 0.6 < row.accuracy == pytest.approx(accuracy_score(actual, predicted))
        assert row.balanced_accuracy == pytest.approx(balanced_accuracy_score(actual, predicted))
        assert list(row.filter(like="class_")) == pytest.approx(recall_score(actual, predicted, average=None))
        assert list(row.filter(like="fold_")) == pytest.approx((actual == predicted).groupby(held_out.fold).mean())
        assert summary["classifiers"][name]["seconds"] > 0
        assert f"{row.accuracy:.1%}" in ran.out
    assert summary["best"]["score"] == pytest.approx(table.accuracy["svm"])
    assert write_report(ran.folder) == []
    assert "<b>" not in (ran.folder / "report.html").read_text(encoding="utf-8")


def test_the_svm_of_each_fold_is_scikit_learns_at_the_cell_that_it_chose(pcv, write_table):
    rows, classes = make_moons(120, noise=0.3, random_state=0)
    ran = pcv(*COMPARE, write_table(rows, classes), "--classifiers", "svm")
    held_out = ran.table("held_out.csv")
    for fold, cell in enumerate(ran.summary["chosen"], 1):
        model, own = make_pipeline(MinMaxScaler((-1, 1)), SVC(**cell)), held_out.fold == fold
        expected = cross_val_predict(model, rows, classes, cv=PredefinedSplit(held_out.fold))
        assert np.array_equal(held_out.svm[own], expected[own])


def test_held_out_rows_shape_no_classifier(pcv, write_table):
    rows, classes = blobs(5)
    folds = np.arange(len(rows)) % 3
    np.savetxt("folds.txt", folds, "%d")
    before = pcv(*COMPARE, write_table(rows, classes), "--fold-file", "folds.txt")
    classes[folds == 0] = (classes[folds == 0] + 1) % 3
    rows[0] = 1e4  # it would squash all other rows, if the scaling saw it
    after = pcv(*COMPARE, write_table(rows, classes), "--fold-file", "folds.txt")
    first, second = (ran.table("held_out.csv")[NAMES][folds == 0][1:] for ran in (before, after))
    assert first.equals(second)
    assert before.summary["chosen"][0] == after.summary["chosen"][0]


def test_pure_noise_scores_at_chance(pcv, write_table):
    data = write_table(np.random.default_rng(0).normal(size=(200, 3)), np.arange(200) % 2)
    assert list(pcv(*COMPARE, data).table("comparison.csv").accuracy) == pytest.approx([0.5] * 4, abs=0.1)


def test_sparse_rows_gaps_categories_and_a_class_of_one_row(pcv, write_table):
    rows, classes = blobs()
    dump_svmlight_file(rows * (np.abs(rows) > 1), classes, "sparse.txt", zero_based=False)
    rows[::9, 0], classes[0] = np.nan, 3
    messy = write_table(rows, classes, constant=1, site=["north", "south"] * 45)
    for data in ("sparse.txt", messy):
        table = pcv(*COMPARE, data).table("comparison.csv", index_col=0)
        assert table.accuracy.drop("c-means").min() > 0.9 and table.accuracy["c-means"] > 0.6
    assert not table.class_3.any()


def test_rivals_alone_are_reported(pcv, write_table):
    ran = pcv(*COMPARE, write_table(*blobs()), "--classifiers", "c-means,kalman", "--split", "forward")
    assert list(ran.summary["classifiers"]) == ["kalman", "c-means"] and ran.summary["best"] is None
    assert write_report(ran.folder) == []


def test_what_cannot_be_compared_is_refused_before_any_work(pcv, write_table):
    rows, classes = blobs()
    assert "needs classes" in pcv("compare", write_table(rows, rows.sum(axis=1))).refusal()
    data = write_table(rows, classes, unit=np.arange(90) % 2)
    assert "within each fold's training rows" in pcv("compare", data, "--group", "unit", "--folds", 2).refusal()
    assert "fewer --hidden" in pcv("compare", data, "--hidden", 10**6).refusal()
    assert "not above 1" in pcv("compare", data, "--fuzzifier", 1).refusal()
    assert not list(Path().glob("pcv-*"))


def test_mpi_ranks_and_a_resumed_job_write_the_same_bytes(pcv, pcv_process, write_table):
    data = write_table(*blobs(5))
    alone, together = pcv(*COMPARE, data), pcv_process(*COMPARE, data, "--out", "mpi", ranks=4)
    assert together.summary["ranks"] == 4
    journal = alone.folder / "journal.jsonl"
    journal.write_bytes(journal.read_bytes()[:-2000])
    resumed = pcv("compare", "--config", alone.folder / "config.toml")
    assert resumed.folder == alone.folder
    assert 0 < resumed.summary["tasks"]["reused"] < resumed.summary["tasks"]["total"]
    for name in ("comparison.csv", "held_out.csv"):
        assert (together.folder / name).read_bytes() == (resumed.folder / name).read_bytes()
