"""pcv.tune, its like for the other commands, and pcv.load."""

import os
import re
import subprocess
import sys
from pathlib import Path
from signal import SIGINT

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.datasets import dump_svmlight_file, make_classification, make_friedman1
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import pcv as package
from pcv.api import job
from pcv.api.commands import COMMANDS
from pcv.run.journal import Journal

X, Y = make_classification(120, 5, n_informative=3, n_classes=3, n_clusters_per_class=1, random_state=0)
NAMES = np.array(["ok", "NA worn", "=裂纹"])
FRAME = pd.DataFrame(X, columns=list("abcde"), index=np.arange(120)[::-1]).assign(
    colour=np.where(X[:, 0] > 0, "red", "blue"), state=NAMES[Y]
)
SMALL = {"cost": [1, 8], "log2g": (-3, -1, 2), "folds": 3, "quiet": True}


@pytest.fixture(autouse=True)
def in_an_empty_folder_without_reports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(job, "_draw_report", lambda session: None)


def test_importing_the_package_loads_nothing():
    code = "import sys, pcv; print({'numpy', 'click', 'pcv.api'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_every_command_is_a_function_with_its_flags_as_help():
    for name in COMMANDS:
        assert "mem_per_rank: Memory" in getattr(package, name.replace("-", "_")).__doc__
    assert set(package.__all__) <= set(dir(package))
    assert not hasattr(package, "tuner")


def test_a_path_a_frame_and_x_and_y_give_the_commands_result(pcv, capsys):
    FRAME.to_csv("data.csv", index=False)
    ran = pcv("tune", "data.csv", "--target", "state", "--cost", "1,8", "--log2g", "-3,-1,2", "--folds", 3)
    expected = pcv("predict", ran.folder, "data.csv", "-o", "predicted.csv") and pd.read_csv("predicted.csv")
    runs = [
        package.load(ran.folder),
        package.tune("data.csv", target="state", out="path", **SMALL),
        package.tune(FRAME, target="state", out="frame", **SMALL),
        package.tune(FRAME.drop(columns="state"), pd.Series(NAMES[Y]), out="pair", **SMALL),
    ]
    assert capsys.readouterr() == ("", "")
    for run in runs:
        assert (run.folder / "results.csv").read_bytes() == (ran.folder / "results.csv").read_bytes()
        assert run.best == ran.summary["best"]
        assert run.results["score"].max() == run.best["score"]
        assert run.table("held_out.csv")["actual"].tolist() == NAMES[Y].tolist()
        for rows in "data.csv", FRAME, FRAME.iloc[:, -2::-1], FRAME.iloc[:, :-1].to_numpy():
            assert run.predict(rows).tolist() == expected["prediction"].str.lstrip("'").tolist()
    assert repr(runs[0]).splitlines()[:2] == ran.out.splitlines()[:2]


@pytest.mark.parametrize("labels", [[-1, 1], [1.0, 2.0], [False, True], ["1", "2"], ["007", "8"], ["no", "yes"]])
def test_predictions_have_the_type_of_y(labels):
    y = np.array(labels)[Y % 2]
    run = package.load(package.tune(X, y, model="c-svc", **SMALL).folder)
    svc = make_pipeline(MinMaxScaler((-1, 1)), SVC(C=run.best["C"], gamma=run.best["gamma"])).fit(X, y)
    for rows in X, X.tolist(), csr_matrix(X), pd.DataFrame(X):
        predicted = run.predict(rows).tolist()
        assert predicted == svc.predict(X).tolist()
        assert type(predicted[0]) is type(labels[0])


def test_a_sparse_matrix_is_read_like_its_libsvm_file():
    sparse = csr_matrix(np.where(X > 1, X.round(3), 0))
    dump_svmlight_file(sparse, Y, "data.txt", zero_based=False)
    ours, from_file = package.tune(sparse, Y, **SMALL), package.tune("data.txt", **SMALL)
    pd.testing.assert_frame_equal(ours.results, from_file.results)
    np.testing.assert_array_equal(ours.predict(sparse.toarray()), from_file.predict("data.txt"))


def test_a_frames_numbered_columns_keep_their_own_numbers():
    frame = pd.DataFrame(np.column_stack([X[:, :2], Y, X[:, 2:]]))
    run = package.tune(frame, target=2, **SMALL)
    assert run.best == package.tune(X, Y, **SMALL).best
    np.testing.assert_array_equal(run.predict(frame.drop(columns=2)), run.predict(X))


def test_a_test_in_memory_and_given_folds():
    features, target = make_friedman1(90, 5, random_state=0)
    frame = pd.DataFrame(features, columns=list("abcde")).assign(price=target)
    settings = SMALL | {"epsilon": 0.1, "folds": None, "fold_file": np.arange(60) % 4}
    for run in [
        package.tune(features[:60], target[:60], test=(features[60:], target[60:]), **settings),
        package.tune(frame[:60], target="price", test=frame[60:], **settings),
        package.tune(frame[:60], target="price", test=(frame.iloc[60:, :5], target[60:]), **settings),
    ]:
        assert run.summary["folds"] == 4
        assert run.summary["test"]["score"] == pytest.approx(np.mean((run.predict(features[60:]) - target[60:]) ** 2))


def test_probabilities_kept_columns_and_several_labels():
    run = package.tune(FRAME, target="state", probability=True, **SMALL)
    table = run.predict_table(FRAME, keep="colour")
    assert table["colour"].to_dict() == FRAME["colour"].to_dict()
    np.testing.assert_allclose(table.filter(like="probability_").sum(axis=1), 1)
    with pytest.warns(UserWarning, match="category that the model doesn't know"):
        run.predict(FRAME.assign(colour="green"))
    several = (X[:, :2] > 0).astype(int)
    assert (package.tune(X, several, **SMALL).predict(X) == several).mean() > 0.9


def test_config_progress_resuming_and_dry_runs(capsys):
    Path("job.toml").write_text('log2c = "0,2,2"\ngamma = 0.5\nfolds = 4\n')
    first = package.tune(X, Y, config="job.toml", folds=2)
    assert (first.summary["folds"], len(first.results)) == (2, 2)
    assert "120 rows" in capsys.readouterr().err
    again = package.tune(X, Y, config="job.toml", folds=2)
    assert again.folder == first.folder
    assert again.summary["tasks"]["reused"] == again.summary["tasks"]["total"]
    assert package.tune(X, Y, dry_run=True, quiet=True).folder is None


def test_ctrl_c_is_a_keyboard_interrupt_and_the_same_call_resumes(monkeypatch):
    add = Journal.add
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="The work so far is in"):
        patch.setattr(Journal, "add", lambda *given, **facts: add(*given, **facts) or os.kill(os.getpid(), SIGINT))
        package.tune(X, Y, **SMALL)
    assert package.tune(X, Y, **SMALL).summary["tasks"]["reused"] > 0


def test_the_manuals_examples_run(capsys):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, {})
    assert re.search(r"svc__C.*Test accuracy: ", capsys.readouterr().out, re.DOTALL)


def test_other_commands_take_rows_in_memory_too(pcv):
    FRAME.to_csv("data.csv", index=False)
    ran = pcv("select-features", "data.csv", "--target=state", "--top=2", "--cost=1,8", "--log2g=-3,-1,2", "--folds=3")
    run = package.select_features(FRAME.drop(columns="state"), NAMES[Y], top=2, out="memory", **SMALL)
    assert run.summary["selected"] == ran.summary["selected"]
    np.testing.assert_array_equal(run.predict(FRAME), package.load(ran.folder).predict("data.csv"))
    assert package.select_features(X, Y.astype(str), top=2, **SMALL).predict(X[:1])[0] in ("0", "1", "2")


UNSEEN = np.where(np.arange(30) == 0, "new", np.where(np.arange(30) == 1, None, NAMES[Y[90:]]))
FAULTS = pd.DataFrame((X[:, :2] > 0).astype(int), columns=["A", "B"])
SPARSE = csr_matrix(np.where(X > 1, X, 0))
CALLS = {
    "frame": lambda **more: package.tune(
        FRAME.assign(lot=np.arange(120) // 4)[:90], target="state", drop="a", group="lot",
        test=FRAME[90:].assign(state=UNSEEN), **more,
    ),
    "sparse": lambda **more: package.tune(SPARSE[:90], Y[:90], test=(SPARSE[90:], Y[90:]), **more),
    "faults": lambda **more: package.tune(X[:90], FAULTS[:90], test=(X[90:], FAULTS[90:]), multiclass="ovo", **more),
    "selection": lambda **more: package.select_features(X, Y, top=2, **more),
    "fusion": lambda **more: package.fuse([X[:, :2], X[:, 2:]], NAMES[Y], **more),
    "labels": lambda **more: package.suggest_labels(X[:60], Y[:60], pool=X[60:], **more),
}  # fmt: skip


@pytest.mark.parametrize("case", CALLS)
def test_the_config_of_a_job_on_rows_in_memory_repeats_it_wherever_the_folder_goes(pcv, case):
    first = CALLS[case](out="first", **SMALL)
    Path("first").rename("moved")
    again = pcv(first.summary["command"], "--config", "moved/config.toml")
    assert again.summary["result"][:3] == first.summary["result"][:3]
    for table in Path("moved").glob("*.csv"):
        assert (again.folder / table.name).read_bytes() == table.read_bytes()
    assert pcv(first.summary["command"], "--config", "moved/config.toml", "--out", "moved").summary["tasks"]["reused"]


def test_another_test_in_memory_reuses_the_search():
    for rows in (slice(90, 100), slice(100, 120)):
        run = package.tune(X[:90], Y[:90], test=(X[rows], Y[rows]), out="run", **SMALL)
    assert (run.summary["test"]["rows"], run.summary["tasks"]["reused"]) == (20, run.summary["tasks"]["total"])


def test_sensors_in_memory_fuse_as_the_columns_of_one_table_do():
    apart, together = package.fuse([X[:, :2], X[:, 2:]], Y, **SMALL), package.fuse(X, Y, sensors="1-2;3-5", **SMALL)
    assert apart.best == together.best
    np.testing.assert_array_equal(apart.predict([X[:, :2], X[:, 2:]]), together.predict(X))


def test_recordings_in_memory_give_the_features_of_their_files():
    samples = {"ok": X.ravel(), "worn": X.ravel() ** 3}
    for label, values in samples.items():
        np.savetxt(f"{label}.csv", values)
    given = [["ok.csv", "worn.csv"], samples, list(samples.items()), {"ok": [samples["ok"]], "worn": "worn.csv"}]
    runs = [package.extract_features(each, window=128, out=str(n), quiet=True) for n, each in enumerate(given)]
    expected, *others = (run.table("features.csv").drop(columns="pcv_file") for run in runs)
    for table in others:
        pd.testing.assert_frame_equal(table, expected)
    again = package.extract_features(config="1/config.toml", quiet=True)
    pd.testing.assert_frame_equal(again.table("features.csv"), runs[1].table("features.csv"))


def test_a_speedup_study_of_rows_in_memory():
    run = package.speedup(X, Y, engine="fast", sizes=1, ranks=1, repeats=1, **SMALL)
    assert run.table("speedup.csv")["score"].tolist() == [package.tune(X, Y, **SMALL).best["score"]]


def test_threads_predict_what_one_thread_does(monkeypatch):
    run, rows = package.tune(X, Y, probability=True, **SMALL), np.random.default_rng(0).normal(size=(5000, 5))
    tables = []
    for threads in (1, 3):
        monkeypatch.setattr("pcv.search.predict.usual_threads", lambda threads=threads: threads)
        tables.append(run.predict_table(rows))
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    svc = make_pipeline(MinMaxScaler((-1, 1)), SVC(C=run.best["C"], gamma=run.best["gamma"])).fit(X, Y)
    assert (tables[1]["prediction"] == svc.predict(rows)).mean() > 0.995


def test_forecasts_a_dated_series():
    days = pd.bdate_range("2020-01-01", periods=200)
    closes = pd.Series(100 + np.random.default_rng(0).normal(size=200).cumsum(), days, name="close")
    run = package.forecast(closes, epsilon=0.1, window=2, from_="2020-02", **SMALL)
    assert run.predict(closes) == pytest.approx(run.table("forecast.csv")["forecast"].tail(1).to_numpy())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: package.tune(X, Y, fold=3), "no setting 'fold'. Did you mean folds"),
        (lambda: package.tune(X, Y, C=3), "Did you mean cost"),
        (lambda: package.tune(X, Y, n_jobs=3), "Did you mean threads"),
        (lambda: package.forecast(X[:, 0]), "^data.csv has no column of dates"),
        (lambda: package.fuse([X, X], Y, labels=Y), "not both"),
        (lambda: package.tune(X, Y, **SMALL).predict([1, 2, 3, 4, 5]), "a row for each sample"),
        (lambda: package.tune(X, Y[:-1]), "each of 120 rows"),
        (lambda: package.tune(FRAME, "state"), "target=NAME"),
        (lambda: package.tune("data.csv", Y), "y goes with an array"),
        (lambda: package.tune(FRAME, Y, target="state"), "not both"),
        (lambda: package.tune(X[:, 0], Y), "a column for each feature"),
        (lambda: package.tune(np.where(X > 3, np.inf, X), Y), "row .*infinite"),
        (lambda: package.tune(X, Y, test=X), "no target to score against"),
        (lambda: package.tune(X, Y, **SMALL).predict(X[:, :3]), "3 columns"),
        (lambda: package.tune(X, Y, no_refit=True, **SMALL).predict(X), "has no model"),
        (lambda: package.load("."), "not a run folder"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(package.InputError, match=message):
        call()
