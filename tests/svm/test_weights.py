"""Class costs, row weights, fuzzy memberships and least squares, against scikit-learn and dense algebra."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn import datasets
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from pcv.svm.model import Model
from pcv.svm.problem import Kernel
from pcv.svm.weights import memberships

GAMMA = 0.3
PLAIN = ("--gamma", GAMMA, "--scale", "none", "--tol", "1e-6")
POINTS, CLASSES = datasets.make_classification(120, 5, weights=[0.8], flip_y=0.1, random_state=0)


def fuzzy(squares):
    near = 1 - np.sqrt(squares) / (np.sqrt(squares).max() * 1.001)
    return near / near.mean()


def by_definition(kind, points):
    count, gram = len(points), rbf_kernel(points, gamma=GAMMA)
    if kind == "triangular":
        return np.maximum(0, 1 - np.abs(points - points.mean(axis=0)) / (2 * points.std(axis=0))).mean(axis=1)
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(centring @ gram @ centring)
    if kind == "euclidean":
        return fuzzy(vectors**2 @ values)
    return fuzzy(vectors**2 @ (values / (values / count + 0.05 * values.sum() / count)))


def expected_memberships(kind, points, classes):
    result = np.empty(len(points))
    for number in set(classes):
        result[classes == number] = by_definition(kind, points[classes == number])
    return result


@pytest.mark.parametrize("kind", ["euclidean", "mahalanobis", "triangular"])
@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_memberships_follow_their_definitions(kind, layout):
    points = POINTS * (np.abs(POINTS) > 0.3)
    found = memberships(kind, Kernel("rbf", GAMMA), layout(points), CLASSES)
    np.testing.assert_allclose(found, expected_memberships(kind, points, CLASSES), rtol=1e-6)


@pytest.mark.parametrize("kind", ["euclidean", "mahalanobis", "triangular"])
def test_equal_rows_and_lone_rows_are_full_members(kind):
    assert list(memberships(kind, Kernel(), np.full((4, 2), 0.1), np.array([0, 0, 0, 1]))) == [1] * 4


def test_a_worked_triangular_membership():
    # The mean is 1 and the deviation 1, so both rows lie half way down the triangle.
    assert list(memberships("triangular", Kernel(), np.array([[0.0], [2.0]]), np.zeros(2))) == [0.5, 0.5]


@pytest.mark.parametrize(
    ("options", "class_weight", "by_row"),
    [
        (("--class-weight", "balanced"), "balanced", None),
        (("--class-weight", "balanced", "--engine", "libsvm"), "balanced", None),
        (("--class-weight", "1=5,0=0.5"), {0: 0.5, 1: 5}, None),
        (("--weight-column", "w"), None, "column"),
        (("--class-weight", "balanced", "--membership", "mahalanobis"), "balanced", "mahalanobis"),
    ],
)
def test_weighted_machines_are_scikit_learns_with_the_same_weights(pcv, write_table, options, class_weight, by_row):
    column = np.random.default_rng(0).integers(4, size=120) / 2
    path = write_table(POINTS, CLASSES, **({"w": column} if by_row == "column" else {}))
    model = Model.load(pcv("tune", path, "--cost", "2", *PLAIN, *options).folder / "model.h5")
    weights = column if by_row == "column" else by_row and expected_memberships(by_row, POINTS, CLASSES)
    reference = SVC(C=2, gamma=GAMMA, tol=1e-6, class_weight=class_weight).fit(POINTS, CLASSES, sample_weight=weights)
    np.testing.assert_allclose(-model.decide(POINTS)[:, 0], reference.decision_function(POINTS), atol=1e-3)


def least_squares(train, target, new, cost, membership):
    count = len(train)
    system = np.block(
        [[0, np.ones(count)], [np.ones((count, 1)), rbf_kernel(train, gamma=GAMMA) + np.diag(1 / (cost * membership))]]
    )
    solved = np.linalg.solve(system, np.insert(target, 0, 0, axis=0))
    return rbf_kernel(new, train, gamma=GAMMA) @ solved[1:] + solved[0]


@pytest.mark.parametrize("kind", [None, "triangular"])
def test_every_c_of_a_least_squares_regression_solves_the_dense_system(pcv, write_table, kind):
    target = np.sin(POINTS[:, 0]) + POINTS[:, 1]
    fuzzy_options = ("--membership", kind) if kind else ()
    ran = pcv("tune", write_table(POINTS, target), "--model", "ls-svr", "--log2c", "-5,15,5", *PLAIN, *fuzzy_options)
    folds = ran.table("held_out.csv")["fold"].to_numpy()
    for cell in ran.table().itertuples():
        predicted = np.empty(120)
        for train in (folds != fold for fold in range(1, 6)):
            membership = by_definition(kind, POINTS[train]) if kind else np.ones(train.sum())
            predicted[~train] = least_squares(POINTS[train], target[train], POINTS[~train], cell.C, membership)
        assert cell.score == pytest.approx(np.mean((predicted - target) ** 2), rel=1e-7)


def test_a_least_squares_classifier_has_a_column_per_class(pcv, write_table):
    classes = np.digitize(POINTS[:, 0], [-0.5, 0.5])
    ran = pcv("tune", write_table(POINTS, classes), "--model", "ls-svc", "--cost", "8", *PLAIN)
    expected = least_squares(POINTS, 2 * np.eye(3)[classes] - 1, POINTS, 8, np.ones(120))
    np.testing.assert_allclose(Model.load(ran.folder / "model.h5").decide(POINTS), expected, atol=1e-9)
