import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import pairwise_kernels

from pcv.svm.kernels import decide, kernel_matrix
from pcv.svm.problem import Kernel, Machines

KERNELS = [Kernel("rbf", 0.3), Kernel("linear"), Kernel("poly", 0.5, 5, 1.0), Kernel("sigmoid", 0.1, coef0=-0.5)]


def reference(kernel, left, right):
    parameters = {"gamma": kernel.gamma, "degree": kernel.degree, "coef0": kernel.coef0}
    return pairwise_kernels(left, right, metric=kernel.kind, filter_params=True, **parameters)


def some_points(count, seed):
    """Some features are common and some rare, which sparse panels store differently."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(count, 11)) * (rng.random((count, 11)) < np.linspace(0.02, 0.9, 11))


def some_machines(count, columns):
    rng = np.random.default_rng(2)
    coefficients = rng.normal(size=(count, columns)) * (rng.random((count, columns)) < 0.6)
    coefficients[1] = 0
    return Machines(csr_array(coefficients), rng.normal(size=count), np.ones(count, bool))


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.kind)
@pytest.mark.parametrize("forms", [(np.array, np.array), (csr_array, csr_array), (csr_array, np.array)])
def test_kernels_and_decisions_match_scikit_learn(kernel, forms):
    left, right, machines = some_points(1501, 0), some_points(301, 1), some_machines(5, 1501)
    expected = reference(kernel, left, right)
    np.testing.assert_allclose(kernel_matrix(kernel, forms[0](left), forms[1](right)), expected, 1e-12, 1e-13)
    values = decide(kernel, forms[0](left), machines, forms[1](right))
    np.testing.assert_allclose(values, (machines.coefficients @ expected).T + machines.offsets, 1e-10, 1e-10)


def test_the_exponential_is_exact_to_the_last_digits_and_underflows_to_zero():
    points = np.sqrt(np.r_[0, np.geomspace(1e-18, 30, 5000), 720, 1e300])[:, None]
    values = kernel_matrix(Kernel(), np.zeros((1, 1)), points)[0]
    np.testing.assert_allclose(values[:-2], np.exp(-(points[:-2, 0] ** 2)), rtol=1e-14)
    assert (values[0], values[-2], values[-1]) == (1, 0, 0)


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_a_large_offset_costs_no_digits(form):
    points = some_points(50, 0) + np.eye(11)[0] * 1e9
    expected = np.exp(-0.3 * cdist(points, points, "sqeuclidean"))
    np.testing.assert_allclose(kernel_matrix(KERNELS[0], form(points), form(points)), expected, rtol=1e-12)


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_a_decision_does_not_depend_on_the_other_rows(form):
    support, points, machines = form(some_points(200, 0)), form(some_points(700, 1)), some_machines(3, 200)
    together = decide(KERNELS[0], support, machines, points)
    for rows in ([0], [699, 3], np.arange(250, 290)):
        np.testing.assert_array_equal(decide(KERNELS[0], support, machines, points[rows]), together[rows])


def test_millions_of_sparse_features_with_unsorted_indices():
    points = random_array((300, 5_000_000), density=1e-5, format="csr", rng=0)
    order = np.concatenate([np.arange(*ends)[::-1] for ends in zip(points.indptr, points.indptr[1:])])
    unsorted = csr_array((points.data[order], points.indices[order], points.indptr), points.shape)
    expected = reference(KERNELS[0], points, points)
    np.testing.assert_allclose(kernel_matrix(KERNELS[0], unsorted, unsorted), expected, rtol=1e-12)


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_no_support_vectors_no_points_and_no_features(form):
    constant = Machines(csr_array((1, 0)), np.array([2.5]), np.array([True]))
    assert decide(Kernel(), form(np.empty((0, 2))), constant, form(np.ones((3, 2)))).tolist() == [[2.5]] * 3
    assert decide(Kernel(), form(np.ones((4, 2))), some_machines(2, 4), form(np.empty((0, 2)))).shape == (0, 2)
    assert kernel_matrix(Kernel(), form(np.empty((1, 0))), form(np.empty((2, 0)))).tolist() == [[1, 1]]


def test_shapes_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="2 and 3 features"):
        kernel_matrix(Kernel(), np.ones((4, 2)), np.ones((4, 3)))
    with pytest.raises(IndexError):
        decide(Kernel(), np.ones((4, 2)), some_machines(2, 5), np.ones((4, 2)))
