"""The executor's contract, on ranks and on threads. Run it as `mpirun -n 3 python -m pytest --with-mpi`."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from mpi4py import MPI
from threadpoolctl import threadpool_info, threadpool_limits

from pcv.cluster.launch import is_echo, run_alone, run_together
from pcv.cluster.work import Saved
from pcv.errors import InputError, PcvError, Stopped
from tests.cluster import tasks
from tests.cluster.tasks import Job, count, fail, finished, nap, values

pytestmark = pytest.mark.mpi(min_size=3)
WORLD = MPI.COMM_WORLD


def on_ranks(lead):
    def when_all_are_ready(executor):
        executor.preload([tasks.__name__])
        executor.on_every_rank(tasks.memory)
        return lead(executor)

    return run_together(when_all_are_ready, share_result=True)


@pytest.fixture(params=["ranks", "threads"])
def together(request, monkeypatch):
    if request.param == "ranks":
        return on_ranks
    monkeypatch.setenv("PCV_MPI", "0")
    return lambda lead: run_together(lambda executor: executor.configure(WORLD.size, None) or lead(executor))


def test_every_task_runs_once_and_every_worker_takes_part(together):
    before = time.time()
    events = together(lambda executor: finished(executor.run([Job(nap, (0.01, n)) for n in range(40)])))
    assert [(event.index, event.value) for event in events] == [(n, n) for n in range(40)]
    assert {event.rank for event in events} == set(range(WORLD.size))
    assert all(event.seconds >= 0.01 and before - 5 < event.started < time.time() for event in events)


def test_rounds_may_be_many_small_or_empty(together):
    rounds = together(lambda executor: [values(executor.run([Job(nap, (0, n))] * (n % 5))) for n in range(60)])
    assert rounds == [[n] * (n % 5) for n in range(60)]


def test_the_longest_tasks_start_first(together):
    jobs = [Job(nap, (0.06,), cost=2.0**n) for n in range(2 * WORLD.size)]
    events = together(lambda executor: finished(executor.run(jobs)))
    short, long = events[: WORLD.size], events[WORLD.size :]
    assert len({event.rank for event in long}) == WORLD.size
    assert min(event.started for event in short) >= min(event.started + event.seconds for event in long)


def test_a_task_dealt_ahead_does_not_wait_behind_a_long_one():
    def lead(executor):
        # Rank 0 is held up, and another rank meets a task that is far longer than its cost says.
        jobs = [Job(nap, (1.0,), cost=2)] + [Job(nap, (1.0 if n == 6 else 0.002,)) for n in range(40)]
        return finished(executor.run(jobs))

    events = on_ranks(lead)
    long = events[7]
    assert max(event.started for event in events) < long.started + long.seconds


def remember(context):
    context.cache["calls"] = context.cache.get("calls", 0) + 1
    return context.cache["calls"]


def test_each_worker_keeps_a_cache_of_its_own_across_rounds(together):
    events = together(lambda executor: [event for _ in range(3) for event in executor.run([Job(remember)] * 9)])
    for rank in range(WORLD.size):
        calls = [event.value for event in events if event.rank == rank]
        assert calls == list(range(1, len(calls) + 1))


def double(context, array):
    array *= 2
    return array


def test_arrays_travel_both_ways_and_arrive_writable(together):
    arrays = together(lambda executor: values(executor.run([Job(double, (np.arange(1e6),)) for _ in range(6)])))
    assert all(np.array_equal(array, 2 * np.arange(1e6)) and array.flags.writeable for array in arrays)


def test_a_save_is_a_snapshot_and_resumes_the_task(together, monkeypatch):
    monkeypatch.setenv("PCV_CHECKPOINT_SECONDS", "0")
    events = together(lambda executor: list(executor.run([Job(count, (5,))] * 3, {1: [0, 1, 2]}.get)))
    assert values(events) == [(0, [0, 1, 2, 3, 4]), (3, [0, 1, 2, 3, 4]), (0, [0, 1, 2, 3, 4])]
    saves = [event.state for event in events if isinstance(event, Saved) and event.index == 1]
    assert saves == [[0, 1, 2, 3], [0, 1, 2, 3, 4]]


def test_nothing_is_saved_before_it_is_due(together):
    events = together(lambda executor: list(executor.run([Job(count, (5,))] * 3)))
    assert not any(isinstance(event, Saved) for event in events)


@pytest.mark.parametrize(
    ("error", "kind", "text"),
    [
        (InputError("line 3 is bad"), InputError, "line 3 is bad"),
        (KeyError("x"), PcvError, "KeyError: 'x'"),
        (MemoryError(), PcvError, "--mem-per-rank"),
        (SystemExit(3), PcvError, "SystemExit: 3"),
    ],
)
def test_a_failing_task_ends_every_rank(together, error, kind, text):
    with pytest.raises(kind, match=text) as caught:
        together(lambda executor: list(executor.run([Job(count, (10_000,), cost=2), Job(fail, (error,))])))
    assert type(caught.value) is kind
    assert is_echo(caught.value) == (together is on_ranks and WORLD.rank > 0)


def make_lock(context):
    return threading.Lock()


@pytest.mark.parametrize("job", [Job(make_lock), Job(nap, (0, threading.Lock()))], ids=["value", "task"])
def test_what_cannot_be_pickled_is_an_error_not_a_hang(job):
    with pytest.raises(PcvError, match="cannot pickle"):
        on_ranks(lambda executor: list(executor.run([job] * 9)))


def test_a_round_left_early_does_not_leak_into_the_next(together):
    def lead(executor):
        next(executor.run([Job(nap, (0.05, "old"), cost=2)] + [Job(count, (10_000,))] * 9))
        return values(executor.run([Job(nap, (0, "new"))] * 9))

    assert together(lead) == ["new"] * 9


def test_memory_is_divided_among_the_threads_of_a_rank():
    def lead(executor):
        executor.configure(2, 1000)
        return executor.ranks, executor.workers, executor.memory, values(executor.run([Job(tasks.memory)] * 12))

    assert on_ranks(lead) == (WORLD.size, 2 * WORLD.size, 500, [500] * 12)


def test_one_rank_compiles_and_no_task_runs_before_it_has(tmp_path):
    folder = WORLD.bcast(tmp_path)

    def lead(executor):
        for _ in range(2):
            executor.prepare(partial(tasks.compile_slowly, folder), partial(tasks.is_compiled, folder))
        return values(executor.on_every_rank(partial(tasks.is_compiled, folder)))

    assert on_ranks(lead) == [True] * WORLD.size
    assert (folder / "compiles").read_text() == "once\n"


def locate(path, context):
    return context.local_path(path)


def test_a_file_that_all_can_see_is_not_copied(tmp_path):
    path = WORLD.bcast(tmp_path / "data")
    path.write_text("rows")
    WORLD.Barrier()
    assert on_ranks(lambda executor: values(executor.on_every_rank(partial(locate, path)))) == [path] * WORLD.size


def test_only_rank_0_gets_the_value_unless_it_is_shared():
    assert run_together(lambda executor: executor.ranks) == (None if WORLD.rank else WORLD.size)


def test_a_rank_may_run_a_job_alone():
    handler = signal.getsignal(signal.SIGINT)

    def lead(executor):
        return executor.ranks, signal.getsignal(signal.SIGINT), values(executor.run([Job(nap, (0, WORLD.rank))]))

    assert run_alone(lead) == (1, handler, [WORLD.rank])


def test_parts_of_the_world_run_jobs_of_their_own():
    half = WORLD.Split(WORLD.rank % 2)
    pending = half.isend("the caller's own", 0)

    def lead(executor):
        return executor.ranks, values(executor.run([Job(nap, (0, half.size))] * 4))

    assert run_together(lead, half, share_result=True) == (half.size, [half.size] * 4)
    if half.rank == 0:
        assert [half.recv() for _ in range(half.size)] == ["the caller's own"] * half.size
    pending.wait()
    half.Free()


def test_it_runs_off_the_main_thread(together):
    with ThreadPoolExecutor() as pool:
        job = pool.submit(together, lambda executor: values(executor.run([Job(nap, (0, 1))] * 5)))
    assert job.result() == [1] * 5


def test_signal_handlers_and_thread_limits_are_put_back(together, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    handler = signal.getsignal(signal.SIGINT)
    with threadpool_limits(2):
        inside = together(lambda executor: values(executor.run([Job(tasks.pool_sizes)] * 3)))
        assert {pool["num_threads"] for pool in threadpool_info()} == {2}
    assert inside == [{("blas", 1), ("openmp", 1)}] * 3
    assert (signal.getsignal(signal.SIGINT), os.environ["OMP_NUM_THREADS"]) == (handler, "2")


def test_a_signal_before_the_first_round_stops_that_job_alone(together):
    def lead(executor):
        signal.raise_signal(signal.SIGTERM)
        return list(executor.run([Job(nap, (60,))]))

    with pytest.raises(Stopped, match="SIGTERM"):
        together(lead)
    assert together(lambda executor: values(executor.run([Job(nap, (0, 1))]))) == [1]
