"""The fast engine gives the same bits whatever its memory, its caches, its neighbours and its interruptions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from pcv.svm.fast import engine
from pcv.svm.fast.engine import fit
from pcv.svm.problem import Kernel, NoCheckpoints, Problem, Step, Walk
from pcv.svm.space import Space

PLENTY = 1 << 28


@pytest.fixture(params=["narrow", "wide", "sparse", "regression", "all-free"])
def job(request):
    """Points, of which the last 60 are in no problem; problems; and a walk that needs both SMO and Newton steps."""
    rng = np.random.default_rng(0)
    width = 3 if request.param in ("narrow", "regression") else 70
    points = rng.normal(size=(660, width)) * (rng.random((660, width)) < np.geomspace(1, 0.05, width))
    points[500:520] = points[:20]
    signal = np.sin(points[:, 0] + points[:, 1]) + rng.normal(0, 0.4, 660)
    kernel, costs = Kernel(gamma=(20 if request.param == "all-free" else 0.5) / width), (0.1, 3.0, 100.0, 3000.0)
    if request.param == "regression":
        walk = Walk("epsilon-svr", kernel, tuple(Step(cost, epsilon) for epsilon in (0.3, 0.01) for cost in costs))
    else:
        walk, signal = Walk("c-svc", kernel, tuple(Step(cost) for cost in costs)), np.sign(signal)
    problems = [Problem(rows, signal[rows], 1.0 + rows % 2) for rows in (np.arange(600), np.arange(100, 400))]
    return csr_array(points) if request.param == "sparse" else points, problems, walk


def answer(space, problems, walk, checkpoints=None):
    machines = fit(space, problems, walk, checkpoints or NoCheckpoints())
    assert machines.converged.all()
    values = space.decide(walk.kernel, machines, np.arange(600))
    return np.column_stack([machines.coefficients.toarray()[:, :600], machines.offsets, values.T])


class Recorder:
    def __init__(self, resumed=None):
        self.resumed, self.states = resumed, []

    def checkpoint(self, state):
        self.states.append(state())


def test_memory_changes_nothing(job):
    points, problems, walk = job
    expected = answer(Space(points, PLENTY), problems, walk)
    for memory in (0, 30_000, 400_000, 3_000_000):
        np.testing.assert_array_equal(answer(Space(points, memory), problems, walk), expected)


def test_earlier_work_changes_nothing(job):
    points, problems, walk = job
    expected, space = answer(Space(points, PLENTY), problems, walk), Space(points, PLENTY)
    overflowing = Kernel("poly", 1e9, 9)
    for kernel, earlier in [(Kernel(gamma=1), problems[1:]), (walk.kernel, problems[::-1]), (overflowing, problems)]:
        fit(space, earlier, replace(walk, kernel=kernel), NoCheckpoints())
        np.testing.assert_array_equal(answer(space, problems, walk), expected)


def test_other_rows_other_problems_and_later_steps_change_nothing(job):
    points, problems, walk = job
    expected = answer(Space(points, PLENTY), problems, walk)
    np.testing.assert_array_equal(answer(Space(points[:600], PLENTY), problems, walk), expected)
    np.testing.assert_array_equal(answer(Space(points, PLENTY), problems[1:], walk), expected[1::2])
    shorter = replace(walk, steps=walk.steps[:3])
    np.testing.assert_array_equal(answer(Space(points, PLENTY), problems, shorter), expected[:6])


def test_a_walk_resumes_from_any_checkpoint(job, monkeypatch):
    points, problems, walk = job
    expected, recorder = answer(Space(points, PLENTY), problems, walk), Recorder()
    with monkeypatch.context() as patch:
        patch.setattr(engine, "BURST", 20_000)
        np.testing.assert_array_equal(answer(Space(points, PLENTY), problems, walk, recorder), expected)
    assert len(recorder.states) > 5 * len(walk.steps)
    used = Space(points, 400_000)
    for state in [*recorder.states[:: len(recorder.states) // 15], recorder.states[-1]]:
        for space in (used, Space(points, PLENTY)):
            np.testing.assert_array_equal(answer(space, problems, walk, Recorder(state)), expected)


def test_free_rows_that_take_turns_resume_in_their_turn():
    rng = np.random.default_rng(0)
    points, problem = rng.normal(size=(4500, 5)), Problem(np.arange(4500), rng.normal(size=4500), np.ones(4500))
    walk, recorder = Walk("epsilon-svr", Kernel(gamma=10), (Step(4, 0.01),)), Recorder()
    expected = answer(Space(points, PLENTY), [problem], walk, recorder)
    state = next(state for state in recorder.states if state["rounds_turn"] and not state["walker_problem"])
    np.testing.assert_array_equal(answer(Space(points, 0), [problem], walk, Recorder(state)), expected)
