"""`pcv tune` from the command line to the run folder, against scikit-learn and LIBSVM."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler
from sklearn.svm import SVC, SVR, NuSVC, NuSVR

from pcv.data.load import load_dataset
from pcv.data.splits import whole
from pcv.svm import training
from pcv.svm.method import Method

SMALL = ("--cost", "1,8", "--gamma", "0.125,1")
ONE = ("--cost", "4", "--gamma", "0.5")


@pytest.fixture
def wine(write_table):
    features, target = datasets.load_wine(return_X_y=True)
    return write_table(features, np.array(["red", "rosé", "white"])[target]), features, target


@pytest.fixture
def diabetes(write_table):
    features, target = datasets.load_diabetes(return_X_y=True, scaled=False)
    return write_table(features[:200], target[:200]), features[:200], target[:200]


def folds_of(ran):
    return PredefinedSplit(ran.table("held_out.csv")["fold"])


@pytest.mark.parametrize("engine", ["fast", "libsvm"])
@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
def test_every_cell_scores_as_a_scikit_learn_pipeline(pcv, wine, engine, kernel):
    path, features, target = wine
    grid = SMALL[:2] if kernel == "linear" else SMALL
    ran = pcv("tune", path, *grid, "--engine", engine, "--kernel", kernel)
    for cell in ran.table().fillna(1).itertuples():
        model = make_pipeline(MinMaxScaler((-1, 1)), SVC(C=cell.C, gamma=cell.gamma, kernel=kernel))
        predicted = cross_val_predict(model, features, target, cv=folds_of(ran))
        assert cell.score == pytest.approx(np.mean(predicted == target), abs=1.01 / len(target))


@pytest.mark.parametrize("engine", ["fast", "libsvm"])
def test_a_quantity_is_standardised_inside_each_fold_and_scored_in_its_own_units(pcv, diabetes, engine):
    path, features, target = diabetes
    ran = pcv("tune", path, *SMALL, "--epsilon", "0.1,0.5", "--engine", engine)
    assert len(ran.table()) == 8
    for cell in ran.table().itertuples():
        inner = make_pipeline(MinMaxScaler((-1, 1)), SVR(C=cell.C, gamma=cell.gamma, epsilon=cell.epsilon))
        model = TransformedTargetRegressor(inner, transformer=StandardScaler())
        predicted = cross_val_predict(model, features, target, cv=folds_of(ran))
        assert cell.score == pytest.approx(metrics.mean_squared_error(target, predicted), rel=2e-3)


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        (("--model", "nu-svc", "--nu", "0.3", "--gamma", "0.5"), NuSVC(nu=0.3, gamma=0.5)),
        (("--kernel", "sigmoid", "--cost", "2", "--gamma", "0.1"), SVC(C=2, gamma=0.1, kernel="sigmoid")),
    ],
)
def test_what_the_fast_engine_lacks_goes_to_libsvm(pcv, wine, options, reference):
    path, features, target = wine
    ran = pcv("tune", path, *options)
    predicted = cross_val_predict(make_pipeline(MinMaxScaler((-1, 1)), reference), features, target, cv=folds_of(ran))
    assert ran.summary["engine"] == "libsvm"
    assert ran.summary["best"]["score"] == pytest.approx(np.mean(predicted == target))


def test_nu_svr_agrees_with_scikit_learn(pcv, diabetes):
    path, features, target = diabetes
    ran = pcv("tune", path, "--model", "nu-svr", "--cost", "50", "--gamma", "0.001", "--scale", "none")
    predicted = cross_val_predict(NuSVR(C=50, gamma=0.001), features, target, cv=folds_of(ran))
    np.testing.assert_allclose(ran.table("held_out.csv")["prediction"], predicted, atol=0.05)


def test_gaps_are_filled_by_each_folds_training_rows(pcv, write_table):
    features, target = datasets.load_diabetes(return_X_y=True)
    features[np.random.default_rng(0).random(features.shape) < 0.2] = np.nan
    ran = pcv("tune", write_table(features, target), *ONE, "--epsilon", "0.1", "--scale", "standard", "--tol", "1e-5")
    inner = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), SVR(C=4, gamma=0.5, tol=1e-5))
    model = TransformedTargetRegressor(inner, transformer=StandardScaler())
    expected = cross_val_predict(model, features, target, cv=folds_of(ran))
    np.testing.assert_allclose(ran.table("held_out.csv")["prediction"], expected, atol=0.02)


def test_sparse_rows_are_scaled_by_their_largest_magnitude(pcv):
    random = np.random.default_rng(1)
    features = random.normal(size=(150, 40)) * (random.random((150, 40)) < 0.15)
    target = (features[:, :20].sum(axis=1) > 0).astype(int)
    datasets.dump_svmlight_file(features, target, "sparse", zero_based=False)
    ran = pcv("tune", "sparse", *ONE)
    predicted = cross_val_predict(
        make_pipeline(MaxAbsScaler(), SVC(C=4, gamma=0.5)), features, target, cv=folds_of(ran)
    )
    assert np.mean(ran.table("held_out.csv")["prediction"] == predicted) > 0.99


def test_one_hot_rows_are_measured_as_sparse_ones_with_the_same_answers(pcv, write_table, monkeypatch):
    random = np.random.default_rng(0)
    numbers, shop = random.normal(50, 9, (400, 2)), random.integers(80, size=400)
    path = write_table(numbers, numbers[:, 0] + shop % 3 * 9, shop=[f"shop {n}" for n in shop])
    options = ("--cost", "4", "--gamma", "0.05", "--epsilon", "0.1", "--tol", "1e-6", "--test", path)
    dense = pcv("tune", path, *options, "--out", "dense")
    monkeypatch.setattr(training, "_TOO_MANY_TO_TABULATE", 0)
    dataset = load_dataset(path)
    points = training.Training.prepare(dataset, whole(np.arange(400)), Method()).points(dataset.features)
    assert points.nnz == 3 * 400
    sparse = pcv("tune", path, *options, "--out", "sparse")
    for name in ("held_out.csv", "test_predictions.csv"):
        np.testing.assert_allclose(sparse.table(name)["prediction"], dense.table(name)["prediction"], atol=1e-3)


@pytest.mark.parametrize("options", [(), ("--scale", "rank"), ("--scale", "standard", "--membership", "euclidean")])
def test_a_held_out_row_cannot_change_its_folds_other_predictions(pcv, diabetes, write_table, options):
    path, features, target = diabetes
    before = pcv("tune", path, *ONE, "--epsilon", "0.1", *options).table("held_out.csv")
    features[7], target[7] = 1e4, 1e5
    after = pcv("tune", write_table(features, target), *ONE, "--epsilon", "0.1", *options).table("held_out.csv")
    mates = (before["fold"] == before["fold"][7]) & (before.index != 7)
    np.testing.assert_allclose(after["prediction"][mates], before["prediction"][mates], rtol=1e-9)


def test_the_run_folder_tells_one_story(pcv, wine):
    ran = pcv("tune", wine[0], *SMALL, "--test-size", "0.25")
    results, held_out, summary = ran.table(), ran.table("held_out.csv"), ran.summary
    assert list(results.columns[:4]) == ["C", "gamma", "epsilon", "score"]
    winner = results.sort_values(["score", "C", "gamma"], ascending=[False, True, True]).iloc[0]
    assert [summary["best"][name] for name in ("C", "gamma", "score")] == list(winner[["C", "gamma", "score"]])
    assert np.mean(held_out["actual"] == held_out["prediction"]) == summary["best"]["score"]
    tested = ran.table("test_predictions.csv")
    assert np.mean(tested["actual"] == tested["prediction"]) == summary["test"]["score"]
    assert sorted([*tested["row"], *held_out["row"]]) == list(range(1, 179))
    assert (summary["format"], summary["rows"], summary["ranks"]) == (1, 134, 1)
    assert 0 < summary["seconds"]["search"] < summary["seconds"]["total"]
    assert "optimistic" in ran.out


def test_the_same_search_twice_gives_the_same_table_on_any_threads_and_memory(pcv, diabetes):
    first = pcv("tune", diabetes[0], *SMALL, "--out", "a", "--threads", "1").folder
    second = pcv("tune", diabetes[0], *SMALL, "--out", "b", "--threads", "3", "--mem-per-rank", "1M").folder
    for name in ("results.csv", "held_out.csv", "model.libsvm"):
        assert (first / name).read_bytes() == (second / name).read_bytes()


def test_config_toml_runs_the_job_again(pcv, wine):
    first = pcv("tune", wine[0], *SMALL, "--folds", "3", "--class-weight", "red=2", "--out", "first").folder
    again = pcv("tune", "--config", first / "config.toml").folder
    assert again != first
    assert (again / "results.csv").read_bytes() == (first / "results.csv").read_bytes()


def test_predict_answers_in_the_users_labels_and_keeps_columns(pcv, wine, write_table):
    path, features, target = wine
    run = pcv("tune", path, *ONE).folder
    new = write_table(features[::9], name="new.csv", id=[f"00{n}" for n in range(20)])
    table = pd.read_csv(io.StringIO(pcv("predict", run, new, "--keep", "id").out), dtype=str)
    expected = make_pipeline(MinMaxScaler((-1, 1)), SVC(C=4, gamma=0.5)).fit(features, target).predict(features[::9])
    assert list(table["prediction"]) == list(np.array(["red", "rosé", "white"])[expected])
    assert table["id"][1] == "001"
    assert "would overwrite" in pcv("predict", run, new, "-o", new).refusal()
    assert "not a run folder" in pcv("predict", ".", new).refusal()


def test_a_test_class_that_training_lacked_counts_as_wrong(pcv, wine, write_table):
    path, features, _ = wine
    test = write_table(features[:4], ["red", "red", "red", "port"], name="test.csv")
    assert pcv("tune", path, *ONE, "--test", test).summary["test"]["score"] == 0.75


def test_the_edge_advice_widens_the_grid_and_reuses_its_tasks(pcv, diabetes):
    first = pcv("tune", diabetes[0], "--cost", "1", "--log2g", "1,3,2", "--epsilon", "0.1")
    [advice] = first.summary["advice"]
    assert f"add: --log2g -3,3,2 --out {first.folder}" in advice
    wider = pcv("tune", diabetes[0], "--cost", "1", "--epsilon", "0.1", *advice.partition("add: ")[2].split())
    assert len(wider.table()) == 4
    assert wider.summary["tasks"]["reused"] == 10


def test_a_dry_run_tells_the_work_and_writes_nothing(pcv, wine, tmp_path):
    ran = pcv("tune", wine[0], "--dry-run")
    assert "Tasks: 50, for 110 cells and 5 folds" in ran.out
    assert all(word in ran.out for word in ("Ranks:", "Memory:", "Time:"))
    assert list(tmp_path.iterdir()) == [wine[0]]


def test_a_fold_file_gives_the_folds(pcv, wine, tmp_path):
    numbers = np.arange(178) % 3
    np.savetxt(tmp_path / "folds.txt", numbers, fmt="%d")
    assert list(pcv("tune", wine[0], *ONE, "--fold-file", "folds.txt").table("held_out.csv")["fold"]) == list(
        numbers + 1
    )
    np.savetxt(tmp_path / "folds.txt", numbers[1:], fmt="%d")
    assert "each of 178 rows" in pcv("tune", wine[0], *ONE, "--fold-file", "folds.txt").refusal()


def test_a_subsample_is_searched_and_all_rows_are_refitted(pcv, wine):
    summary = pcv("tune", wine[0], *SMALL, "--subsample", "60", "--repeats", "2").summary
    assert (summary["rows_searched"], summary["rows"], summary["folds"]) == (60, 178, 10)


def test_a_time_column_makes_the_folds_forward(pcv, write_table):
    random = np.random.default_rng(0)
    when = random.permutation(120)
    path = write_table(random.normal(size=(120, 2)), random.normal(size=120), when=when)
    ran = pcv("tune", path, *ONE, "--time-column", "when", "--test-size", "12")
    held_out = ran.table("held_out.csv")
    assert (ran.summary["split"], ran.summary["features"]) == ("forward", 2)
    assert list(held_out["fold"]) == list(when[held_out["row"] - 1] // 18)
    assert when[ran.table("test_predictions.csv")["row"] - 1].min() == 108


def test_near_copies_get_a_blocked_score_and_sorted_classes_do_not(pcv, wine, write_table):
    random = np.random.default_rng(0)
    features = np.repeat(random.normal(size=(30, 4)), 8, axis=0) + random.normal(size=(240, 4)) / 50
    path = write_table(features, np.repeat(random.integers(2, size=30), 8), name="runs.csv")
    ran = pcv("tune", path, "--cost", "100", "--gamma", "4")
    assert ran.summary["best"]["score"] > 0.95 > 0.75 > ran.summary["blocked"]["score"]
    assert "--group" in ran.out
    assert "blocked" not in pcv("tune", wine[0], *ONE).summary


def test_nested_folds_see_through_a_search_on_noise(pcv, write_table):
    random = np.random.default_rng(5)
    path = write_table(random.normal(size=(80, 5)), np.arange(80) % 2)
    summary = pcv("tune", path, "--log2c", "-1,7,2", "--log2g", "-5,3,1", "--nested", "4").summary
    assert len(summary["nested"]["cells"]) == 4
    assert summary["nested"]["score"] < summary["best"]["score"]
    assert summary["nested"]["score"] == pytest.approx(0.5, abs=0.12)


def test_status_tells_a_finished_job_from_a_stopped_one(pcv, wine):
    run = pcv("tune", wine[0], *SMALL).folder
    assert "finished" in (finished := pcv("status", run).out)
    assert "Best cell: C=" in finished
    (run / "summary.json").unlink()
    assert "stopped" in (stopped := pcv("status", run).out)
    assert "best so far accuracy" in stopped
    assert json.loads((run / "progress.json").read_text())["seconds_left"] is None


@pytest.mark.parametrize(
    ("name", "cost", "gamma", "right"), [("svmguide1", 2, 2, 0.96875 * 4000), ("svmguide3", 128, 0.125, 36)]
)
def test_the_practical_guides_test_accuracies_come_out(pcv, real_data, name, cost, gamma, right):
    train = real_data / "guide" / name
    test = pcv("tune", train, "--test", f"{train}.t", "--cost", cost, "--gamma", gamma).summary["test"]
    assert test["score"] * test["rows"] == pytest.approx(right, abs=1.01)
