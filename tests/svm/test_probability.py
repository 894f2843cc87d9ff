import io

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.calibration import _sigmoid_calibration

from pcv.svm.probability import fit_sigmoids, probabilities
from pcv.svm.schemes import Scheme


@pytest.mark.parametrize("separation", [1, 20])
def test_the_sigmoid_is_scikit_learns(separation):
    random = np.random.default_rng(0)
    target = (random.random(300) < 0.3) * 1.0
    decisions = separation * (0.5 - target) + random.normal(size=300)
    [ours] = fit_sigmoids(Scheme("ovo", 2), decisions[:, None], target)
    np.testing.assert_allclose(ours, _sigmoid_calibration(decisions, target == 0), atol=1e-3)


def test_coupling_recovers_the_probabilities_behind_consistent_pairs():
    truth = np.random.default_rng(0).dirichlet(np.ones(5), 20)
    first, second = np.triu_indices(5, 1)
    odds = np.log(truth[:, first] / truth[:, second])
    np.testing.assert_allclose(probabilities(Scheme("ovo", 5), np.tile([-1.0, 0], (10, 1)), odds), truth)


def test_probabilities_are_calibrated_and_warn_of_faults_in_rows_classed_normal(pcv, write_table):
    features, target = datasets.make_blobs(900, centers=[[0, 0], [2, 0], [0, 2]], random_state=0)
    path = write_table(features, np.array(["Normal", "leak", "wear"])[target])
    ran = pcv("tune", path, "--cost", "1", "--gamma", "0.5", "--probability")
    held_out = ran.table("held_out.csv")
    for _, rows in held_out.groupby(pd.qcut(held_out["probability_leak"], 4)):
        assert rows["probability_leak"].mean() == pytest.approx((rows["actual"] == "leak").mean(), abs=0.06)
    drift = write_table(np.array([[-1.5, -1.5], [0.8, -0.5], [3, 0]]), name="drift.csv")
    table = pd.read_csv(io.StringIO(pcv("predict", ran.folder, drift, "--threshold", "0.3").out), keep_default_na=False)
    assert list(table["prediction"]) == ["Normal", "Normal", "leak"]
    assert list(table["warning"]) == ["", "leak", ""]
    plain = pcv("tune", path, "--cost", "1", "--gamma", "0.5").folder
    assert "--probability" in pcv("predict", plain, drift, "--threshold", "0.3").refusal()
