import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array

from pcv.svm import kernels
from pcv.svm.fast.engine import fit, warm_up
from pcv.svm.problem import Kernel, NoCheckpoints, Problem, Step, Walk
from pcv.svm.space import Space


def classify(space, kernel, target):
    problem = Problem(np.arange(len(target)), target, np.ones(len(target)))
    return fit(space, [problem], Walk("c-svc", kernel, (Step(0.1), Step(10))), NoCheckpoints())


def wide_rows(form):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(300, 150)) * (rng.random((300, 150)) < 0.5)
    return form(points), np.sign(points[:250, 0] + rng.normal(size=250))


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_decisions_are_the_same_with_a_table_as_on_new_rows(form):
    points, target = wide_rows(form)
    space, rbf = Space(points, 1 << 28), Kernel(gamma=0.01)
    machines = [classify(space, rbf, target) for _ in range(3)][-1]
    assert space.native(rbf).tabled
    for kernel in (rbf, Kernel("sigmoid", 0.01), Kernel("linear")):
        for rows in (np.arange(250, 300), np.array([7, 7, 7, 2]), np.arange(300)):
            expected = kernels.decide(kernel, points, machines, points[rows])
            np.testing.assert_array_equal(space.decide(kernel, machines, rows), expected)


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_a_space_takes_over_buffers_but_nothing_that_was_in_them(form):
    points, target = wide_rows(form)
    old, kernel = Space(points, 1 << 28), Kernel(gamma=0.01)
    before = [classify(old, kernel, target) for _ in range(3)][-1]
    assert Space(points[:200], 1 << 28, old).workspace is None
    buffers, new = old.workspace, Space(points * 2, 1 << 28, old)
    expected = classify(Space(points * 2, 1 << 28), kernel, target).coefficients.toarray()
    for _ in range(3):
        np.testing.assert_array_equal(classify(new, kernel, target).coefficients.toarray(), expected)
    assert new.workspace is buffers
    np.testing.assert_array_equal(classify(old, kernel, target).offsets, before.offsets)


def test_a_kernel_larger_than_the_memory_stays_within_it(tmp_path):
    rng, memory = np.random.default_rng(0), 150 << 20
    np.save(tmp_path / "points.npy", rng.normal(size=(20_000, 2)))
    points = np.load(tmp_path / "points.npy", mmap_mode="r")
    warm_up()
    tracemalloc.start()
    space = Space(points, memory)
    machines = classify(space, Kernel(), np.sign(points[:, 0]))
    values, peak = space.decide(Kernel(), machines, np.arange(20_000)), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.mean(np.sign(values) == np.sign(points[:, :1])) > 0.995
    assert peak < 1.05 * memory


def test_rows_that_are_not_there_are_refused():
    space = Space(np.eye(4), 1 << 20)
    with pytest.raises(IndexError):
        space.decide(Kernel(), classify(space, Kernel(), np.array([1.0, -1.0])), np.array([4]))
    with pytest.raises(IndexError):
        problem = Problem(np.array([0, 4]), np.array([1.0, -1.0]), np.ones(2))
        fit(space, [problem], Walk("c-svc", Kernel(), (Step(1),)), NoCheckpoints())
