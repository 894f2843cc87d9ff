from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import make_blobs

from pcv.errors import Stopped
from pcv.studies.rivals import backprop, c_means, kalman
from pcv.studies.rivals.backprop import Backprop
from pcv.studies.rivals.c_means import CMeans, memberships, settle
from pcv.studies.rivals.kalman import Kalman
from pcv.studies.rivals.network import Network, bits_for, usual_hidden, with_bias
from pcv.studies.rivals.task import train
from pcv.svm.problem import NoCheckpoints

XOR_ROWS, XOR = np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]]), np.array([0, 1, 1, 0])


def problem(network, count):
    random = np.random.default_rng(0)
    rows, classes = random.uniform(-1, 1, (count, network.inputs)), random.integers(2**network.outputs, size=count)
    return rows, classes, random.uniform(-1, 1, network.size)


def textbook_step(filter_, weights, covariance, row, target):
    """The scaled unscented transform of Wan and van der Merwe, with β = 2 and κ = 0."""
    size, alpha = len(weights), filter_.alpha
    spread = alpha**2 * size
    steps = np.linalg.cholesky(spread * covariance).T
    points = np.vstack([weights, weights + steps, weights - steps])
    for_mean = np.r_[1 - size / spread, np.full(2 * size, 1 / (2 * spread))]
    for_covariance = for_mean + np.eye(2 * size + 1)[0] * (1 - alpha**2 + 2)
    answers = np.array([filter_.network.answer(point, row[None])[0] for point in points])
    expected = for_mean @ answers
    weighted = for_covariance[:, None] * (answers - expected)
    of_answers = (answers - expected).T @ weighted + filter_.measurement_noise * np.eye(len(target))
    gain = (points - weights).T @ weighted @ np.linalg.inv(of_answers)
    return weights + gain @ (target - expected), covariance - gain @ of_answers @ gain.T


@pytest.mark.parametrize("period", [1, 4])
@pytest.mark.parametrize(
    ("network", "alpha"), [(Network(2, 3, 1), 0.1), (Network(9, 4, 3), 0.1), (Network(1, 2, 2), 1.0)]
)
def test_the_filter_matches_a_textbook_one(monkeypatch, network, alpha, period):
    monkeypatch.setattr(Kalman, "_least_period", period)
    filter_, (rows, classes, weights) = Kalman(network, 1, alpha, process_noise=1e-3), problem(network, 12)
    state, covariance, targets = filter_.start(weights.copy()), np.eye(network.size), network.codes(classes)
    for done in range(0, len(rows), period):
        filter_.learn(state, with_bias(rows), targets, done + np.arange(period), done)
        covariance += period * filter_.process_noise * np.eye(network.size)
        for row in range(done, done + period):
            weights, covariance = textbook_step(filter_, weights, covariance, rows[row], targets[row])
    assert state["weights"] == pytest.approx(weights, abs=1e-9)
    assert state["root"].T @ state["root"] == pytest.approx(covariance, abs=1e-9)


def test_back_propagation_follows_finite_differences_with_momentum():
    network = Network(5, 4, 3)
    trainer, (rows, classes, weights) = Backprop(network, 1, rate=0.3), problem(network, 3)
    state, velocity, targets = trainer.start(weights.copy()), 0.0, network.codes(classes)
    trainer.learn(state, with_bias(rows), targets, np.arange(3), 0)

    def error(weights, row):
        return ((network.answer(weights, rows)[row] - targets[row]) ** 2).sum() / 2

    for row in range(3):
        velocity = 0.9 * velocity - 0.3 * approx_fprime(weights, error, 1e-8, row)
        weights = weights + velocity
    assert state["weights"] == pytest.approx(weights, abs=1e-7)


@pytest.mark.parametrize("trainer", [Kalman(Network(2, 6, 1), 100), Backprop(Network(2, 6, 1), 1000)])
@pytest.mark.parametrize("seed", range(5))
def test_the_networks_learn_xor(trainer, seed):
    weights = train(trainer, XOR_ROWS, XOR, np.random.default_rng(seed), NoCheckpoints())
    assert trainer.network.answer(weights, XOR_ROWS)[:, 0] == pytest.approx(XOR, abs=0.2)


@pytest.mark.parametrize("kind", [Kalman, Backprop])
def test_huge_unscaled_features_leave_the_weights_finite(kind):
    network = Network(3, 4, 2)
    rows, classes, _ = problem(network, 50)
    assert np.isfinite(train(kind(network, 3), 1e9 * rows, classes, np.random.default_rng(0), NoCheckpoints())).all()


class StopsOnce:
    def __init__(self, after):
        self.left, self.resumed = after, None

    def checkpoint(self, state):
        self.left -= 1
        if self.left == 0:
            self.resumed = state()
            raise Stopped("stop")


@pytest.mark.parametrize("kind", [Kalman, Backprop])
def test_stopped_training_resumes_to_the_same_bits(monkeypatch, kind):
    network = Network(3, 4, 2)
    monkeypatch.setattr(kalman, "_ENTRIES_A_BURST", 5 * network.size**2)
    monkeypatch.setattr(backprop, "_WEIGHTS_A_BURST", 1000)
    (rows, classes, _), saves = problem(network, 40), StopsOnce(after=10)

    def trained(saves):
        return train(kind(network, 3), rows, classes, np.random.default_rng(0), saves)

    with pytest.raises(Stopped):
        trained(saves)
    assert saves.resumed["done"] > 0
    assert np.array_equal(trained(saves), trained(NoCheckpoints()))


def test_a_code_that_is_no_class_goes_to_the_nearest_class():
    network = Network(1, 1, bits_for(3))
    weights = np.array([0, 0, 0, 1, 0, 3.0])  # answers 0.73 and 0.95, which would spell a fourth class
    assert network.classify(weights, np.zeros((1, 1)), np.arange(3)).tolist() == [2]


def test_hidden_units_are_the_published_ones_and_fewer_on_wide_tables():
    assert [usual_hidden(features, 4) for features in (1, 5, 30, 144, 5000)] == [6, 10, 50, 11, 4]


def test_memberships_of_a_worked_case():
    assert memberships(np.array([1.0, 4.0]), 2) == pytest.approx([0.8, 0.2])
    assert memberships(np.array([1.0, 2.0]), 1.2) == pytest.approx([32 / 33, 1 / 33])


def test_c_means_with_a_linear_kernel_is_plain_fuzzy_c_means(monkeypatch):
    monkeypatch.setattr(c_means, "_SETTLED", 1e-14)
    rows, _ = make_blobs(60, 3, centers=3, cluster_std=3, random_state=1)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)  # so that K(x, x) is 1
    centres = rows[:3]
    for _ in range(300):
        distances = np.linalg.norm(rows[:, None] - centres, axis=2) + 1e-12
        weights = (1 / ((distances[:, :, None] / distances[:, None]) ** 2).sum(axis=2)) ** 2
        centres = weights.T @ rows / weights.sum(axis=0)[:, None]
    mixes = settle(rows @ rows.T, np.array([[0, 1, 2]]), 2, NoCheckpoints())
    assert mixes.T @ rows == pytest.approx(centres, abs=1e-5)


def test_c_means_names_separable_clusters_by_their_majority(monkeypatch):
    monkeypatch.setattr(c_means, "_MOST_ROWS", 100)
    rows, classes = make_blobs(400, 30, centers=5, random_state=0)
    noisy = np.where(np.arange(300) % 5, classes[:300], 0)
    for rival in (CMeans(5), replace(CMeans(5), clusters=9)):
        found = rival.classify(rows[:300], noisy, rows[300:], np.random.default_rng(0), NoCheckpoints())
        assert np.array_equal(found, classes[300:])


def test_c_means_on_equal_rows_gives_the_commonest_class():
    rows = np.ones((5, 2))
    found = CMeans(9).classify(rows, np.array([0, 2, 2, 2, 1]), rows, np.random.default_rng(0), NoCheckpoints())
    assert found.tolist() == [2] * 5
