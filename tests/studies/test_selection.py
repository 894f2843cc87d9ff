"""`pcv select-features`, on planted variables and pure noise, and its parts against scipy and scikit-learn."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.datasets import dump_svmlight_file, make_friedman1
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC, SVR

from pcv.report.page import write_report
from pcv.studies.selection.impact import impact_values, slopes
from pcv.studies.selection.screening import p_values

ONE = ("--cost", "4", "--gamma", "0.5", "--folds", "3")
SMALL = ("--cost", "1,8", "--gamma", "0.125,1", "--folds", "3")


@pytest.fixture
def planted():
    """x3, x8 and x15 decide the class."""
    features = np.random.default_rng(0).normal(size=(240, 20))
    return features, (features[:, 2] - features[:, 7] + features[:, 14] > 0).astype(int)


@pytest.mark.parametrize("gamma", [0.1, 4, 32])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_both_measures_equal_nudging_a_scikit_learn_model(gamma, form):
    random = np.random.default_rng(1)
    rows = random.random((60, 4))
    model = SVR(gamma=gamma, C=10).fit(rows, np.sin(4 * rows[:, 0]) - rows[:, 1] * rows[:, 2])
    terms, support = rbf_kernel(rows, model.support_vectors_, gamma) * model.dual_coef_, form(model.support_vectors_)
    nudged = [model.predict(rows * (1 + 0.1 * one)) - model.predict(rows * (1 - 0.1 * one)) for one in np.eye(4)]
    slope = [(model.predict(rows + 1e-6 * one) - model.predict(rows - 1e-6 * one)) / 2e-6 for one in np.eye(4)]
    assert impact_values(gamma, rows, terms, support) == pytest.approx(np.transpose(nudged), abs=1e-8)
    assert slopes(gamma, rows, terms, support) == pytest.approx(np.abs(slope).T, abs=1e-6)


def test_the_screen_uses_anova_on_normal_features_and_kruskal_wallis_on_the_rest():
    random, classes = np.random.default_rng(2), np.arange(300) % 3
    normal, skewed = random.normal(size=300) + 0.2 * classes, np.exp(2 * random.normal(size=300) + 0.3 * classes)
    wider = random.normal(size=300) * (1 + classes)
    level, spread = p_values(np.column_stack([normal, skewed, np.ones(300), wider]), classes)
    assert level[0] == pytest.approx(stats.f_oneway(*(normal[classes == n] for n in range(3))).pvalue)
    assert level[1] == pytest.approx(stats.kruskal(*(skewed[classes == n] for n in range(3))).pvalue)
    assert level[2] == spread[2] == 1
    assert spread[3] < 1e-6 < 0.05 < level[3]


@pytest.mark.parametrize("rank", ["miv", "influence"])
def test_planted_variables_are_found_among_noise(pcv, write_table, planted, rank):
    ran = pcv("select-features", write_table(*planted), "--top", 3, "--rank", rank, *ONE)
    assert sorted(ran.summary["selected"]) == ["x15", "x3", "x8"]
    assert ran.summary["best"]["score"] > 0.9 > ran.summary["all_variables"]["score"]
    ranking = ran.table("ranking.csv", index_col="variable")
    assert len(ranking) == 20
    assert ranking["share_of_folds"][:3].tolist() == [1, 1, 1]
    assert (ranking["effect"]["x8"] < 0) == (rank == "miv")


def test_a_quantity_keeps_its_curved_variables_too(pcv, write_table):
    path = write_table(*make_friedman1(400, 15, random_state=0))
    ran = pcv("select-features", path, "--top", 5, "--epsilon", 0.1, *ONE)
    assert sorted(ran.summary["selected"]) == ["x1", "x2", "x3", "x4", "x5"]


def test_pure_noise_scores_at_chance_in_every_score(pcv, write_table):
    features, target = np.random.default_rng(3).normal(size=(90, 600)), np.arange(90) % 2
    path = write_table(features, target)
    ran = pcv("select-features", path, "--top", 15, *SMALL)
    assert 0.35 < ran.summary["best"]["score"] == ran.summary["nested"]["score"] < 0.62
    assert ran.table()["score"].max() < 0.65
    # The same variables, scored on the rows that chose them, look excellent.
    chosen = [int(name[1:]) - 1 for name in ran.summary["selected"]]
    assert pcv("tune", write_table(features[:, chosen], target), *SMALL).summary["best"]["score"] > 0.75


def test_a_fold_chooses_the_same_whatever_its_held_out_rows_say(pcv, write_table, planted, tmp_path):
    features, target = planted
    fold = np.arange(len(target)) % 3
    np.savetxt(tmp_path / "folds.txt", fold, "%d")
    spoiled = np.where((fold == 0)[:, None], 3 * target[:, None] * (np.arange(20) < 2), features)
    options = ("--top", 6, "--fold-file", "folds.txt", *SMALL[:4])
    before, after = (
        pcv("select-features", write_table(rows, target), *options).summary for rows in (features, spoiled)
    )
    assert before["selected_by_fold"][0] == after["selected_by_fold"][0]
    assert before["nested"]["cells"][0] == after["nested"]["cells"][0]
    assert before["selected"] != after["selected"]


def test_each_group_keeps_its_own_best(pcv, write_table, planted):
    groups = "debt=1-5;cash=x6,x7,x8;noise=16-20"
    ran = pcv("select-features", write_table(*planted), "--variable-groups", groups, *ONE)
    kept = ran.table("ranking.csv").query("selected == 1").set_index("group")["variable"]
    assert (kept["debt"], kept["cash"], len(kept)) == ("x3", "x8", 3)
    assert pcv("select-features", "--config", ran.folder / "config.toml").folder == ran.folder


def test_unordered_classes_are_ranked_by_influence_unless_given_an_order(pcv, write_table):
    target = np.arange(240) % 3
    features = np.random.default_rng(4).normal(size=(240, 8))
    features[:, 5] += 3 * (target == 1)
    path = write_table(features, np.array(["a", "b", "c"])[target])
    plain, ordered = (pcv("select-features", path, "--top", 1, *ONE, *more) for more in ((), ("--order", "b,c,a")))
    assert [(ran.summary["rank"], ran.summary["selected"]) for ran in (plain, ordered)] == [
        ("influence", ["x6"]),
        ("miv", ["x6"]),
    ]
    assert ordered.table("ranking.csv")["effect"][0] < 0


def test_outliers_gaps_and_rare_classes_need_no_options(pcv, write_table):
    random = np.random.default_rng(5)
    target = (np.arange(600) % 15 == 0).astype(int)
    features = random.normal(size=(600, 10)) + 2 * target[:, None] * np.isin(np.arange(10), (1, 6))
    features[random.random(features.shape) < 0.01] *= 1e5
    features[random.random(features.shape) < 0.05] = np.nan
    ran = pcv("select-features", write_table(features, target), "--top", 2, *ONE)
    assert sorted(ran.summary["selected"]) == ["x2", "x7"]
    assert ran.summary["metric"] == "balanced_accuracy"
    assert ran.summary["best"]["score"] > 0.8


def test_predict_needs_only_the_selected_columns_and_agrees_with_scikit_learn(pcv, write_table, planted, tmp_path):
    features = planted[0]
    colour = np.array(["red", "green", "blue"])[np.arange(240) % 3]
    target = (features[:, 2] + 2 * (colour == "red") > 0.7).astype(int)
    path = write_table(features, target, colour=colour)
    ran = pcv("select-features", path, "--top", 2, "--rank", "influence", *ONE)
    assert sorted(ran.summary["selected"]) == ["colour", "x3"]
    pd.read_csv(path)[["colour", "x3"]].to_csv(tmp_path / "two.csv", index=False)
    kept = np.column_stack([features[:, 2], pd.get_dummies(colour)])
    expected = make_pipeline(MinMaxScaler((-1, 1)), SVC(C=4, gamma=0.5)).fit(kept, target).predict(kept)
    for file in (path, "two.csv"):
        assert (
            pd.read_csv(io.StringIO(pcv("predict", ran.folder, file).out))["prediction"].tolist() == expected.tolist()
        )
    assert write_report(ran.folder) == []


def test_sparse_rows_and_several_labels_are_selected_from(pcv, write_table, tmp_path):
    features = (np.random.default_rng(6).random((200, 30)) < 0.3).astype(float)
    dump_svmlight_file(features, features[:, [4, 9]].max(axis=1), str(tmp_path / "words.txt"), zero_based=False)
    assert sorted(pcv("select-features", "words.txt", "--top", 2, *ONE).summary["selected"]) == ["10", "5"]
    noisy = features + np.random.default_rng(7).normal(0, 0.2, features.shape)
    path = write_table(noisy, a=features[:, 0], b=features[:, 20])
    assert sorted(pcv("select-features", path, "--target", "a,b", "--top", 2, *ONE).summary["selected"]) == [
        "x1",
        "x21",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--top", 21), "more than the 20 variables"),
        (("--variable-groups", "a=1-5;b=5-9"), "'x5' is in 'a' and in 'b'"),
        (("--variable-groups", "a=x1;b=x99"), "no column 'x99'"),
        (("--variable-groups", "a=x1;b=target"), "'b' has no column to learn from"),
        (("--order", "1"), "each class once"),
        (("--order", "0,1", "--rank", "influence"), "--order is for"),
    ],
)
def test_bad_settings_are_refused_before_any_work(pcv, write_table, planted, tmp_path, options, message):
    assert message in pcv("select-features", write_table(*planted), *options).refusal()
    assert not list(tmp_path.glob("pcv-*"))


def test_four_ranks_select_what_threads_do(pcv, pcv_process, write_table, planted, tmp_path):
    job = ("select-features", write_table(*planted), "--top", 3, *SMALL)
    assert pcv(*job, "--out", "threads").summary["nested"]
    assert pcv_process(*job, "--out", "ranks", ranks=4).status == 0
    for name in ("ranking.csv", "results.csv", "held_out.csv", "model.libsvm"):
        assert (tmp_path / "ranks" / name).read_bytes() == (tmp_path / "threads" / name).read_bytes()


def test_six_financial_ratios_foretell_bankruptcy(pcv, real_data):
    path = real_data / "bankruptcy" / "polish_1year.arff.gz"
    ran = pcv("select-features", path, "--top", 6, "--subsample", 2000, "--cost", 1, "--gamma", 0.25, "--folds", 3)
    assert "Scaling by rank" in ran.err
    assert ran.summary["best"]["metrics"]["auc"] > 0.68
