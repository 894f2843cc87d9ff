"""Inputs that break other tools."""

import tracemalloc

import numpy as np
import pytest
from sklearn import datasets

ONE = ("--cost", "1", "--gamma", "0.5")


@pytest.fixture
def blobs():
    return datasets.make_blobs(60, 3, centers=2, random_state=0)


def test_a_fit_that_never_converges_is_capped_and_not_crowned(pcv, write_table):
    path = write_table(*datasets.load_iris(return_X_y=True))
    hopeless = ("--kernel", "poly", "--degree", "7", "--cost", "0.67", "--scale", "none")
    ran = pcv("tune", path, *hopeless, "--gamma", "0.01,4178")
    assert list(ran.table()["converged"]) == [True, False]
    assert ran.summary["best"]["gamma"] == 0.01
    assert "1 cell of 2 can't be chosen" in ran.err
    assert "no cell can be chosen" in pcv("tune", path, *hopeless, "--gamma", "4178", "--out", "none").refusal()


@pytest.mark.parametrize("engine", ["fast", "libsvm"])
def test_targets_inside_the_tube_give_a_constant_and_the_reason(pcv, blobs, write_table, engine):
    path = write_table(blobs[0], np.linspace(0.009, 0.011, 60))
    ran = pcv("tune", path, *ONE, "--epsilon", "0.1", "--scale", "none", "--engine", engine)
    assert "no support vectors" in ran.out
    assert [float(line) for line in pcv("predict", ran.folder, path).out.split()[1:]] == pytest.approx([0.01] * 60)


@pytest.mark.parametrize("scale", ["minmax", "standard", "rank"])
def test_constant_columns_change_nothing(pcv, blobs, write_table, scale):
    features, target = blobs
    plain = pcv("tune", write_table(features, target), *ONE, "--scale", scale).table()
    padded = np.column_stack([features, np.full(60, 0.1)])
    assert pcv("tune", write_table(padded, target), *ONE, "--scale", scale).table()["score"][0] == plain["score"][0]
    in_one_fold = write_table(np.column_stack([padded, np.arange(60) == 3]), features[:, 0] + target)
    ran = pcv("tune", in_one_fold, *ONE, "--scale", scale)
    assert np.isfinite(ran.table("held_out.csv")["prediction"]).all()
    assert "nan" not in (ran.folder / "model.libsvm").read_text()


@pytest.mark.parametrize("scheme", ["ovo", "ovr", "dag", "tree"])
def test_a_class_with_one_row_warns_once_and_goes_on(pcv, blobs, write_table, scheme):
    features, target = blobs
    features[target == 1] += 20
    ran = pcv("tune", write_table(features, [2, *target[1:]]), *ONE, "--multiclass", scheme)
    assert ran.err.count("class '2' (1 row)") == 1
    assert ran.summary["best"]["score"] == pytest.approx(59 / 60)


def test_a_fold_with_one_class_is_named_and_predicts_that_class(pcv, blobs, write_table):
    ran = pcv("tune", write_table(blobs[0], ["odd"] + ["usual"] * 59), *ONE)
    assert "has only one class to train on" in ran.err
    assert ran.table("held_out.csv")["prediction"][0] == "usual"


def test_nothing_is_crowned_when_no_fold_has_two_classes(pcv, blobs, write_table):
    path = write_table(blobs[0], [0] * 30 + [1] * 30)
    assert "only one class" in pcv("tune", path, *ONE, "--split", "blocked", "--folds", "2").refusal()


def test_an_infeasible_nu_is_marked_with_its_reason(pcv, blobs, write_table):
    ran = pcv(
        "tune", write_table(blobs[0], [0] * 50 + [1] * 10), "--model", "nu-svc", "--nu", "0.1,0.9", "--gamma", "1"
    )
    assert "infeasible" in ran.table()["problem"][1]
    assert "infeasible" in ran.err
    assert ran.summary["best"]["nu"] == 0.1


def test_a_feature_that_copies_the_target_is_named(pcv, blobs, write_table):
    features, target = blobs
    assert "answer is a copy of the target" in pcv("tune", write_table(features, target, answer=target), *ONE).err


def test_a_test_file_of_another_width_stays_aligned(pcv, tmp_path):
    (tmp_path / "train").write_text("1 0:1 2:1\n-1 1:1 2:1\n" * 10 + "-1\n")
    (tmp_path / "narrow").write_text("1 0:1\n-1 1:1\n-1\n")
    (tmp_path / "wide").write_text("1 0:1 2:1 9:5\n-1 1:1 7:1\n")
    for test in ("narrow", "wide"):
        assert pcv("tune", "train", "--test", test, "--cost", "8", "--gamma", "0.1").summary["test"]["score"] == 1


def test_a_bad_line_is_named_and_no_folder_is_made(pcv, tmp_path):
    (tmp_path / "bad").write_text("1 1:1 4:2\n-1 1:2 4:.\n")
    assert "bad, line 2" in pcv("tune", "bad").refusal()
    assert [path.name for path in tmp_path.iterdir()] == ["bad"]


def test_a_least_squares_matrix_past_the_memory_is_refused(pcv, write_table):
    path = write_table(*datasets.make_blobs(2000, 2, centers=2, random_state=0))
    options = ("--model", "ls-svc", "--mem-per-rank", "8M", "--threads", "1", *ONE)
    rows = pcv("tune", path, *options).refusal().partition("--subsample ")[2].split()[0]
    assert pcv("tune", path, *options, "--subsample", rows).summary["rows"] == int(rows)


def test_uneven_classes_name_a_better_metric(pcv, blobs, write_table):
    path = write_table(blobs[0], [0] * 55 + [1] * 5)
    assert "--metric g_mean" in pcv("tune", path, *ONE).err
    assert "mislead" not in pcv("tune", path, *ONE, "--metric", "g-mean").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--kernal", "rbf"), "--kernel"),
        (("--kernel", "rfb"), "Did you mean rbf?"),
        (("--metric", "acuracy"), "Did you mean accuracy?"),
        (("--metric", "mse"), "no metric for classes"),
        (("--cost", "1,x"), "--cost: 'x' is not a number"),
        (("--cost", "0"), "not above 0"),
        (("--cost", "1", "--log2c", "0,2,1"), "not both"),
        (("--log2c", "0,5,0"), "too many values"),
        (("--log2c", "0,99,0.1", "--log2g", "0,99,0.1"), "limit"),
        (("--folds", "61"), "too few rows"),
        (("--epsilon", "0.1"), "c-svc has no epsilon"),
        (("--engine", "fast", "--kernel", "sigmoid"), "no sigmoid"),
        (("--engine", "libsvm", "--membership", "euclidean"), "no weights per row"),
        (("--class-weight", "7=2"), "no class '7'"),
        (("--tree", "[0, 0]"), "every class once"),
        (("--gap", "2"), "--split"),
        (("--test", "absent.csv"), "absent.csv"),
        (("--test-size", "59"), "too few would be left"),
    ],
)
def test_bad_usage_gets_one_message_and_leaves_nothing(pcv, blobs, write_table, tmp_path, options, message):
    assert message in pcv("tune", write_table(*blobs), *options).refusal()
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_a_million_sparse_features_are_never_made_dense(pcv, tmp_path):
    random = np.random.default_rng(0)
    rare = np.sort(random.choice(np.arange(3, 10**6), (600, 5), replace=False))
    lines = [f"{n % 2} {1 + n % 2}:1 {' '.join(f'{index}:1' for index in row)}\n" for n, row in enumerate(rare)]
    (tmp_path / "wide").write_text("".join(lines))
    tracemalloc.start()
    ran = pcv("tune", "wide", *ONE, "--folds", "2", "--threads", "1", "--test", "wide", report=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ran.summary["best"]["score"] == ran.summary["test"]["score"] == 1
    assert peak < 600 * 10**6 * 8 / 10
