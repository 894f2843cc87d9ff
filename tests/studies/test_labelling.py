"""`pcv suggest-labels`: the rules on worked cases, and the rows that they pick against scikit-learn's machines."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import dump_svmlight_file, make_blobs, make_multilabel_classification
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from pcv.report.page import write_report
from pcv.studies.labelling import study
from pcv.studies.labelling.rules import biased_margin, binmin, mean_max_loss, rate
from pcv.svm.schemes import Scheme

ONE = ("--cost", "4", "--gamma", "0.5", "--tol", "1e-6")
WORKED = np.array([[0.5, -1.0, -2.0], [0.25, 0.75, -0.5], [-0.125, -1.5, -0.5]])


def machines(features, target):
    model = OneVsRestClassifier(SVC(C=4, gamma=0.5, tol=1e-6))
    return make_pipeline(MinMaxScaler((-1, 1)), model).fit(features, target)


def test_the_rules_on_worked_rows():
    assert biased_margin(WORKED) == pytest.approx([4 / 3, 1.5 / 3, 3.625 / 3])
    assert binmin(WORKED).tolist() == [0.5, 0.25, 0.125]
    # The second row has two labels, with the losses .75+1.75+.5 and 1.25+.25+.5. The third has none, so its top one.
    assert mean_max_loss(WORKED).tolist() == [0.5, 2.5, 1.625]


def test_a_label_without_a_machine_does_not_drown_the_others():
    decisions = np.column_stack([WORKED, np.full(3, -np.inf)])
    assert rate("biased-margin", Scheme("labels", 4), decisions, 0).tolist() == biased_margin(WORKED).tolist()


@pytest.mark.parametrize(
    ("rule", "distance"),
    [("biased-margin", lambda f: abs(f - 0.5)), ("binmin", abs), ("mean-max-loss", abs)],
)
@pytest.mark.parametrize("rare", [0, 1])
def test_two_classes_aim_at_the_boundary_or_at_the_rarer_side(pcv, write_table, rule, distance, rare):
    is_rare = np.arange(200) % 4 == 0
    features = np.random.default_rng(0).normal(size=(200, 3)) + 1.5 * is_rare[:, None]
    target = np.where(np.arange(200) < 60, np.where(is_rare, rare, 1 - rare), np.nan)
    ran = pcv("suggest-labels", write_table(features, target), "--count", 5, "--rule", rule, *ONE)
    f = machines(features[:60], is_rare[:60]).decision_function(features[60:])
    assert ran.table("suggestions.csv")["row"].tolist() == (61 + np.argsort(distance(f))[:5]).tolist()


def test_many_classes_pick_from_a_pool_that_several_tasks_share(pcv, write_table, monkeypatch):
    monkeypatch.setattr(study, "_ROWS_PER_TASK", 1)
    features, target = make_blobs(540, 4, centers=4, cluster_std=4, random_state=1)
    data, pool = write_table(features[:40], target[:40]), write_table(features[40:], name="pool.csv")
    ran = pcv("suggest-labels", data, "--pool", pool, "--count", 8, "--rule", "binmin", "--nested", 2, *ONE)
    model, found = machines(features[:40], target[:40]), ran.table("suggestions.csv")
    expected = np.argsort(np.abs(model.decision_function(features[40:])).min(axis=1))[:8]
    assert found["row"].tolist() == ran.summary["suggested"] == (expected + 1).tolist()
    assert found["prediction"].tolist() == model.predict(features[40:][expected]).tolist()
    assert "Nested accuracy" in ran.out
    assert write_report(ran.folder) == []


def test_several_labels_use_a_machine_each(pcv, write_table):
    features, labels = make_multilabel_classification(200, 8, n_classes=3, random_state=2)
    shown = np.where(np.arange(200)[:, None] < 50, labels, np.nan)
    ran = pcv("suggest-labels", write_table(features, **dict(zip("abc", shown.T))), "--target", "a,b,c", *ONE)
    f = machines(features[:50], labels[:50]).decision_function(features[50:])
    assert ran.summary["suggested"] == (51 + np.argsort(np.abs(f - 0.5).mean(axis=1))[:20]).tolist()


def test_rows_come_back_as_they_were_written_without_copies(pcv, tmp_path):
    known = "".join(f"{n:03};{n},50;=note {n};{'high' if n > 5 else 'low'}\n" for n in range(12))
    wanted = "012;5,750;=note 12;\n013;5,750;=note 13;\n014;3,50;=note 14;\n015;20,00;=note 15;\n016;;=note 16;\n"
    (tmp_path / "data.csv").write_text(f"id;size;row;label\n{known}{wanted}")
    ran = pcv("suggest-labels", "data.csv", "--rule", "binmin")
    found = ran.table("suggestions.csv", dtype=str, keep_default_na=False)
    assert found.iloc[:, :6].to_dict("list") == {
        "row": ["13", "16"],
        "line": ["14", "17"],
        "id": ["012", "015"],
        "size": ["5,750", "20,00"],
        "row (kept)": ["'=note 12", "'=note 15"],
        "label": ["", ""],
    }
    assert "Passed over 2 rows" in ran.err


def test_a_libsvm_pool_has_placeholders_for_labels_and_comes_back_as_lines(pcv, tmp_path):
    features, target = make_blobs(80, 3, centers=2, cluster_std=5, random_state=3)
    dump_svmlight_file(features[:30], target[:30], str(tmp_path / "known.txt"))
    dump_svmlight_file(features[30:], np.zeros(50), str(tmp_path / "pool.txt"))
    found = pcv("suggest-labels", "known.txt", "--pool", "pool.txt").table("suggestions.csv")
    lines = (tmp_path / "pool.txt").read_text().splitlines()
    assert len(found) == 20
    assert found["text"].tolist() == [lines[row - 1] for row in found["row"]]


def test_random_choice_follows_the_seed_and_skips_labelled_rows(pcv, write_table):
    features, target = make_blobs(100, 2, centers=2, random_state=4)
    data = write_table(features[:20], target[:20])
    pool = write_table(features[20:], np.where(np.arange(80) < 50, target[20:], np.nan), name="pool.csv")
    first, again, other = (
        pcv("suggest-labels", data, "--pool", pool, "--rule", "random", *ONE, *more).summary["suggested"]
        for more in ((), ("--out", "again"), ("--seed", 1))
    )
    assert first == again != other
    assert len(set(first)) == 20
    assert min(first) > 50


def test_asking_near_the_boundary_learns_faster_than_random_choice(pcv, write_table):
    features = np.random.default_rng(5).uniform(-1, 1, (800, 4))
    path = write_table(features, (features.sum(axis=1) > 0.5).astype(int))
    options = ("--simulate", "--start", 12, "--count", 10, "--budget", 35, "--seeds", 3)
    ran = pcv("suggest-labels", path, *options, "--cost", "8,64", "--gamma", 0.25)
    curves = ran.table("learning_curves.csv").pivot_table("score", "labels", "rule")
    assert curves.index.tolist() == [12, 22, 32, 42, 47]
    assert curves.iloc[0].nunique() == 1
    assert curves["binmin"][47] > curves["random"][47] + 0.02
    assert ran.summary["best"]["score"] == pytest.approx(curves["mean-max-loss"][47])
    assert write_report(ran.folder) == []


def test_a_simulation_that_asks_for_everything_ends_at_the_model_of_all_rows(pcv, write_table):
    features, target = make_blobs(260, 3, centers=3, cluster_std=5, random_state=6)
    data, test = write_table(features[:60], target[:60]), write_table(features[60:], target[60:], name="test.csv")
    ran = pcv("suggest-labels", data, "--test", test, "--simulate", "--start", 20, "--budget", 40, "--seeds", 1, *ONE)
    expected = machines(features[:60], target[:60]).score(features[60:], target[60:])
    assert ran.table("learning_curves.csv").query("labels == 60")["score"].tolist() == pytest.approx([expected] * 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "has a label. Give the unlabelled rows with --pool"),
        (("--pool", "data.csv"), "a copy of a labelled one"),
        (("--budget", 5), "Add --simulate"),
        (("--simulate", "--pool", "data.csv"), "takes no --pool"),
        (("--simulate", "--start", 30, "--budget", 30), "need 60 labelled rows"),
        (("--simulate", "--target", "x1"), "the target is a quantity"),
    ],
)
def test_bad_settings_are_refused(pcv, write_table, options, message):
    assert message in pcv("suggest-labels", write_table(*make_blobs(60, random_state=7)), *options).refusal()


def test_one_known_class_is_too_little_to_choose_by(pcv, write_table):
    path = write_table(np.eye(8), [1, 1, 1, *[np.nan] * 5])
    assert "3 rows of 1 class can't steer" in pcv("suggest-labels", path).refusal()


@pytest.fixture
def scene(real_data):
    return [real_data / "multilabel" / f"scene-{part}.csv.gz" for part in ("train", "test")]


SCENE = ("--target", "295-last", "--scale", "none", "--cost", 8, "--gamma", 0.0625)


def test_tune_scores_the_scenes_six_labels_as_scikit_learn_does(pcv, scene):
    train, test = (pd.read_csv(path, header=None).to_numpy() for path in scene)
    model = OneVsRestClassifier(SVC(C=8, gamma=0.0625, kernel="precomputed"))
    model.fit(metrics.pairwise.rbf_kernel(train[:, :-6], gamma=0.0625), train[:, -6:])
    f = model.decision_function(metrics.pairwise.rbf_kernel(test[:, :-6], train[:, :-6], gamma=0.0625))
    found = pcv("tune", scene[0], "--test", scene[1], "--folds", 2, *SCENE).summary["test"]["metrics"]
    assert found["hamming_loss"] == pytest.approx(metrics.hamming_loss(test[:, -6:], f > 0), abs=1e-3)
    expected = metrics.label_ranking_average_precision_score(test[:, -6:], f)
    assert found["average_precision"] == pytest.approx(expected, abs=1e-3)


def test_four_ranks_simulate_the_scenes_as_threads_do(pcv, pcv_process, scene, tmp_path):
    job = (
        "suggest-labels",
        scene[0],
        "--simulate",
        "--start",
        100,
        "--count",
        50,
        "--budget",
        100,
        "--seeds",
        1,
        *SCENE,
    )
    curve = pcv(*job, "--out", "threads").summary["simulation"]["rules"]["biased-margin"]["curve"]
    assert 0.7 < curve[0] < curve[-1]
    assert pcv_process(*job, "--out", "ranks", ranks=4).status == 0
    threads, ranks = ((tmp_path / run / "learning_curves.csv").read_bytes() for run in ("threads", "ranks"))
    assert threads == ranks
