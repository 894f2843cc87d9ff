"""The fast engine's answers: optimal by the definition, and LIBSVM's."""

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.preprocessing import minmax_scale, scale
from sklearn.svm import SVC, SVR

from pcv.svm.fast.engine import fit
from pcv.svm.problem import Kernel, NoCheckpoints, Problem, Step, Walk
from pcv.svm.space import Space


def whole(target):
    return Problem(np.arange(len(target)), np.asarray(target, float), np.ones(len(target)))


def solve(points, problems, model, kernel, steps):
    space = Space(points, 1 << 28)
    machines = fit(space, problems, Walk(model, kernel, tuple(Step(*step) for step in steps)), NoCheckpoints())
    return machines, space.decide(kernel, machines, np.arange(points.shape[0]))


def rounded_kernel(kernel, points):
    """As LIBSVM's solver sees it."""
    if kernel.kind == "rbf":
        return np.exp(-kernel.gamma * cdist(points, points, "sqeuclidean")).astype(np.float32)
    products = points @ points.T
    return np.float32(
        products if kernel.kind == "linear" else (kernel.gamma * products + kernel.coef0) ** kernel.degree
    )


def assert_optimal(gram, problem, model, step, beta, offset):
    box, y = step[0] * problem.weights, problem.target
    lower, upper = (-box * (y < 0), box * (y > 0)) if model == "c-svc" else (-box, box)
    assert np.count_nonzero(beta) == np.count_nonzero(beta[problem.rows])
    beta = beta[problem.rows]
    assert np.all((lower <= beta) & (beta <= upper))
    assert abs(beta.sum()) < 1e-9 * box.max()
    residual = y - gram[np.ix_(problem.rows, problem.rows)] @ beta
    top = np.where(beta >= 0, residual - step[1], residual + step[1])[beta < upper].max()
    bottom = np.where(beta > 0, residual - step[1], residual + step[1])[beta > lower].min()
    assert top - bottom < 1.001e-3
    assert top - 1.001e-3 < offset < bottom + 1.001e-3


@pytest.mark.parametrize("seed", range(120))
def test_random_weighted_problems_meet_the_optimality_conditions(seed):
    rng = np.random.default_rng(seed)
    count, width = int(rng.choice([2, 5, 33, 150, 500])), int(rng.choice([1, 3, 10, 40]))
    points = rng.uniform(-1, 1, (count, width)) * (rng.random((count, width)) < rng.choice([0.3, 1]))
    points = points.round(rng.choice([0, 1, 9]))  # coarse points repeat
    model, kind = str(rng.choice(["c-svc", "epsilon-svr"])), str(rng.choice(["rbf", "rbf", "linear", "poly"]))
    kernel = Kernel(kind, 2.0 ** rng.uniform(-12, 4 if kind == "rbf" else 0) / width, 3, float(rng.integers(2)))
    problems = []
    for _ in range(rng.integers(1, 4)):
        rows = rng.permutation(count)[: rng.integers(max(2, count // 2), count + 1)]
        target = np.sin(3 * points[rows] @ rng.normal(size=width) / width**0.5) + rng.normal(0, 0.3, len(rows))
        if model == "c-svc":
            target = np.r_[1, -1, np.where(target[2:] > rng.choice([0, 1]), 1.0, -1.0)]
        problems.append(Problem(rows, target, rng.choice([1, 10 ** rng.uniform(-2, 1)], len(rows))))
    costs = np.sort(2.0 ** rng.uniform(-6, 13 if kind == "rbf" else 7, rng.integers(1, 6)))
    steps = [(cost, epsilon) for epsilon in ([0.0] if model == "c-svc" else [0.5, 0.05, 0.0]) for cost in costs]
    machines, _ = solve(csr_array(points) if seed % 3 == 0 else points, problems, model, kernel, steps)
    assert machines.converged.all()
    assert machines.coefficients.data.all()
    gram, betas = rounded_kernel(kernel, points), machines.coefficients.toarray()
    for machine, (step, problem) in enumerate((step, problem) for step in steps for problem in problems):
        assert_optimal(gram, problem, model, step, betas[machine], machines.offsets[machine])


@pytest.mark.parametrize("padding", [0, 30], ids=["narrow rows take turns", "wide rows get a larger block"])
def test_more_free_rows_than_a_working_set_holds(padding):
    rng = np.random.default_rng(0)
    points, problem = np.pad(rng.normal(size=(4500, 5)), [(0, 0), (0, padding)]), whole(rng.normal(size=4500))
    machines, _ = solve(points, [problem], "epsilon-svr", Kernel(gamma=6), [(8, 0.01)])
    assert machines.coefficients.nnz > 4200
    beta = machines.coefficients.toarray()[0]
    assert_optimal(rounded_kernel(Kernel(gamma=6), points), problem, "epsilon-svr", (8, 0.01), beta, *machines.offsets)


@pytest.mark.parametrize("kernel", [Kernel("rbf", 0.5), Kernel("linear"), Kernel("poly", 0.5, 3, 1.0)])
@pytest.mark.parametrize("model", ["c-svc", "epsilon-svr"])
def test_decisions_are_libsvms(kernel, model):
    rng = np.random.default_rng(1)
    points, weights = rng.uniform(-1, 1, (300, 4)), rng.uniform(0.5, 2, 200)
    target = points[:200, 0] + np.sin(3 * points[:200, 1]) + rng.normal(0, 0.3, 200)
    target = np.sign(target) if model == "c-svc" else target
    steps = [(cost, 0.1) for cost in (0.01, 1, 30)]
    _, values = solve(points, [Problem(np.arange(200), target, weights)], model, kernel, steps)
    for ours, (cost, _) in zip(values.T, steps):
        peer = (SVC if model == "c-svc" else SVR)(C=cost, kernel=kernel.kind, gamma=0.5, coef0=1, tol=1e-6)
        peer.fit(points[:200], target, sample_weight=weights)
        np.testing.assert_allclose(ours, getattr(peer, "decision_function", peer.predict)(points), atol=0.02)


def test_unscaled_features_and_a_large_offset_change_nothing():
    rng = np.random.default_rng(0)
    points = rng.integers(0, 300, (200, 3)).astype(float)
    target = np.sign(points[:, 0] - points[:, 1] + rng.normal(0, 50, 200))
    expected = SVC(C=100, gamma=1e-4).fit(points, target).decision_function(points)
    for moved in (points, points + 1e12, csr_array(points + 1e12)):
        _, values = solve(moved, [whole(target)], "c-svc", Kernel(gamma=1e-4), [(100, 0)])
        np.testing.assert_allclose(values[:, 0], expected, atol=0.02)


def test_concrete_at_a_huge_cost_and_a_tiny_gamma(real_data):
    table = np.loadtxt(real_data / "regression" / "concrete.csv", delimiter=",")
    points, target = minmax_scale(table[:, 1:], (-1, 1)), scale(table[:, 0])
    train, test = np.split(np.random.default_rng(0).permutation(len(target)), [824])
    problem = Problem(train, target[train], np.ones(824))
    _, values = solve(points, [problem], "epsilon-svr", Kernel(gamma=1e-3), [(1e5, 0.1)])
    theirs = SVR(C=1e5, gamma=1e-3).fit(points[train], target[train]).predict(points[test])
    ours = np.mean((values[test, 0] - target[test]) ** 2)
    assert ours == pytest.approx(np.mean((theirs - target[test]) ** 2), rel=0.005)


@pytest.mark.parametrize("target", [np.full(40, 3.0), np.linspace(0.0, 0.02, 40)])
def test_a_target_inside_the_tube_has_no_support_vectors(target):
    points = np.random.default_rng(0).normal(size=(40, 2))
    machines, values = solve(points, [whole(target)], "epsilon-svr", Kernel(), [(1, 0.1), (10, 0.1)])
    assert machines.coefficients.nnz == 0
    assert machines.converged.all()
    np.testing.assert_allclose(values, SVR().fit(points, target).intercept_[0])


def test_copies_of_one_point_with_both_labels():
    points, target = np.ones((30, 2)), np.r_[np.ones(20), -np.ones(10)]
    machines, values = solve(points, [whole(target)], "c-svc", Kernel(), [(1, 0), (1000, 0)])
    assert machines.converged.all()
    np.testing.assert_allclose(values, SVC().fit(points, target).decision_function(points)[0], atol=1e-3)


def test_a_million_sparse_features():
    points = random_array((400, 1_000_000), density=3e-4, format="csr", rng=0)
    target = np.where(np.arange(400) % 3, 1.0, -1.0)
    _, values = solve(points, [whole(target)], "c-svc", Kernel(gamma=0.01), [(3, 0)])
    np.testing.assert_allclose(
        values[:, 0], SVC(C=3, gamma=0.01).fit(points, target).decision_function(points), atol=3e-3
    )


@pytest.mark.parametrize("scaled", [False, True])
def test_a_hopeless_fit_ends_and_is_marked(scaled):
    points, labels = load_iris(return_X_y=True)
    points = minmax_scale(points[50:], (-1, 1)) if scaled else points[50:]
    kernel = Kernel("poly", 4178.386000737241, 7)
    machines, values = solve(points, [whole(labels[50:] * 2 - 3)], "c-svc", kernel, [(0.67, 0), (3, 0)])
    assert np.isfinite(values).all()
    right = np.sign(values.T) == labels[50:] * 2 - 3
    assert np.all(~machines.converged | right.all(axis=1))
    assert scaled or not machines.converged.any()


def test_a_tolerance_out_of_reach_is_capped_and_leaves_a_good_machine():
    rng = np.random.default_rng(0)
    points, problem = rng.normal(size=(60, 2)), whole(rng.normal(size=60))
    walk = Walk("epsilon-svr", Kernel(), (Step(100, 0.1),), tol=1e-30)
    machines = fit(Space(points, 1 << 20), [problem], walk, NoCheckpoints())
    assert not machines.converged.any()
    beta = machines.coefficients.toarray()[0]
    assert_optimal(rounded_kernel(Kernel(), points), problem, "epsilon-svr", (100, 0.1), beta, *machines.offsets)


@pytest.mark.parametrize("seed", range(5))
def test_an_indefinite_kernel_still_meets_the_stopping_rule(seed):
    rng = np.random.default_rng(seed)
    points, problem = rng.uniform(-1, 1, (300, 4)), whole(np.sign(rng.normal(size=300)))
    kernel, steps = Kernel("poly", 0.3, 4, -1.0), [(1, 0), (1000, 0)]
    machines, _ = solve(points, [problem], "c-svc", kernel, steps)
    for step, beta, offset in zip(steps, machines.coefficients.toarray(), machines.offsets):
        assert_optimal(rounded_kernel(kernel, points), problem, "c-svc", step, beta, offset)


@pytest.mark.parametrize("gamma", [0.1, 30])
def test_a_target_and_a_tube_in_the_millions(gamma):
    rng = np.random.default_rng(0)
    points, kernel, step = rng.normal(size=(300, 3)), Kernel(gamma=gamma), (1e7, 1e6)
    problem = whole(1e8 + 3e6 * (points[:, 0] + rng.normal(size=300)))
    machines, _ = solve(points, [problem], "epsilon-svr", kernel, [step])
    assert machines.converged.all()
    beta = machines.coefficients.toarray()[0]
    assert_optimal(rounded_kernel(kernel, points), problem, "epsilon-svr", step, beta, *machines.offsets)
