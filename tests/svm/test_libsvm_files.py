"""LIBSVM's own library reads what pcv writes, and predicts the same."""

import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from libsvm import svmutil
from sklearn import datasets


def scaled_by(range_file, features):
    lines = range_file.read_text().splitlines()
    assert lines[:2] == ["x", "-1 1"]
    ranges = [(int(index), float(low), float(high)) for index, low, high in map(str.split, lines[2:])]
    return [{index: 2 * (row[index - 1] - low) / (high - low) - 1 for index, low, high in ranges} for row in features]


def both_predictions(pcv, path, features, *options, flags="-q"):
    ran = pcv("tune", path, "--cost", "2", *options)
    ours = pd.read_csv(io.StringIO(pcv("predict", ran.folder, path).out))
    model = svmutil.svm_load_model(str(ran.folder / "model.libsvm"))
    return ours, svmutil.svm_predict([], scaled_by(ran.folder / "scale.range", features), model, flags)


@pytest.mark.parametrize(
    "options",
    [
        ("--gamma", "0.3"),
        ("--gamma", "0.3", "--engine", "libsvm", "--scale", "standard"),
        ("--gamma", "0.3", "--kernel", "poly", "--degree", "2", "--coef0", "1"),
        ("--gamma", "0.05", "--kernel", "sigmoid"),
        ("--kernel", "linear", "--scale", "none"),
        ("--gamma", "0.3", "--model", "ls-svc", "--multiclass", "ovo"),
    ],
)
@pytest.mark.parametrize("classes", [2, 4])
def test_classes(pcv, write_table, options, classes):
    features, target = datasets.make_blobs(120, 3, centers=classes, cluster_std=4, random_state=1)
    features = np.column_stack([features, np.ones(120)])
    ours, (theirs, *_) = both_predictions(pcv, write_table(features, 10 - 7 * target), features, *options)
    assert list(ours["prediction"]) == theirs
    assert len(set(theirs)) == classes


@pytest.mark.parametrize("model", [("--epsilon", "0.1"), ("--model", "nu-svr"), ("--model", "ls-svr")])
def test_quantities_come_in_the_users_units(pcv, write_table, model):
    features, target = datasets.load_diabetes(return_X_y=True, scaled=False)
    ours, (theirs, *_) = both_predictions(pcv, write_table(features, target), features, "--gamma", "0.2", *model)
    np.testing.assert_allclose(ours["prediction"], theirs, rtol=1e-9)
    assert np.mean(theirs) == pytest.approx(target.mean(), rel=0.05)


@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities(pcv, write_table, classes):
    features, target = datasets.make_blobs(160, 3, centers=classes, cluster_std=4, random_state=1)
    path = write_table(features, target)
    ours, (*_, theirs) = both_predictions(pcv, path, features, "--gamma", "1", "--probability", flags="-q -b 1")
    np.testing.assert_allclose(ours.filter(like="probability_"), theirs, atol=0.005)


@pytest.mark.skipif(not shutil.which("svm-scale"), reason="LIBSVM's command-line tools are not installed")
@pytest.mark.parametrize("density", [1, 0.1])
def test_the_command_line_tools(pcv, tmp_path, density):
    random = np.random.default_rng(0)
    features = random.normal(3, 2, (200, 30)) * (random.random((200, 30)) < density)
    datasets.dump_svmlight_file(features, np.sign(features @ np.resize([1, -1], 30) + 0.1), "data", zero_based=False)
    run = pcv("tune", "data", "--cost", "1", "--gamma", "0.2").folder
    (tmp_path / "scaled").write_bytes(subprocess.check_output(["svm-scale", "-r", run / "scale.range", "data"]))
    subprocess.run(["svm-predict", "-q", "scaled", run / "model.libsvm", "theirs"], check=True)
    np.testing.assert_array_equal(
        np.loadtxt(io.StringIO(pcv("predict", run, "data").out), skiprows=1), np.loadtxt("theirs")
    )
