import heapq
import random

import pytest

from pcv.cluster.schedule import Schedule


def simulate(costs, affinities, workers):
    """The time that the round takes, and each worker's tasks in order."""
    schedule = Schedule(costs, affinities, workers)
    free, taken = [(0.0, worker) for worker in range(workers)], [[] for _ in range(workers)]
    while schedule:
        now, worker = heapq.heappop(free)
        taken[worker].append(schedule.take(worker))
        heapq.heappush(free, (now + costs[taken[worker][-1]], worker))
    assert schedule.take(0) is None
    return max(free)[0], taken


def test_without_affinity_the_longest_go_first_and_ties_keep_their_order():
    assert simulate([1, 5, 3, 5], [None] * 4, 1)[1] == [[1, 3, 2, 0]]
    assert simulate([1, 5, 3, 5], [None] * 4, 2) == (8, [[1, 2], [3, 0]])


def test_a_lone_worker_finishes_one_affinity_before_the_next():
    assert simulate([9, 8, 1, 2, 7], "abab" + "c", 1)[1] == [[0, 2, 1, 3, 4]]


def test_workers_open_different_affinities_and_keep_to_them():
    affinities = [group for group in range(4) for _ in range(25)]
    _, taken = simulate([1 - 0.01 * group for group in affinities], affinities, 4)
    assert [{affinities[index] for index in indices} for indices in taken] == [{0}, {1}, {2}, {3}]


def test_affinity_leaves_no_long_task_for_the_end():
    costs, affinities = [10, 10, 10] + [1] * 10, ["a", "b", "c"] + ["a", "b"] * 5
    assert simulate(costs, affinities, 2)[0] == 20  # following affinity would take 25


def test_affinity_carries_over_to_the_next_round():
    last = {}
    assert Schedule([1], ["b"], 1, last).take("worker") == 0
    assert Schedule([2, 1], ["a", "b"], 1, last).take("worker") == 1


@pytest.mark.parametrize("affinity", [None, "a"])
def test_a_task_put_back_is_dealt_once_more(affinity):
    schedule = Schedule([3, 2, 1], [affinity] * 3, 2)
    assert [schedule.take(0), schedule.take(1)] == [0, 1]
    schedule.put_back(0)
    assert [schedule.take(1) for _ in range(3)] == [0, 2, None]


@pytest.mark.parametrize("seed", range(20))
def test_every_task_is_dealt_once_and_the_round_ends_near_the_lower_bound(seed):
    generator = random.Random(seed)
    tasks, workers = generator.choice([5, 60, 1000]), generator.choice([2, 8, 32])
    costs = [generator.lognormvariate(0, 1) for _ in range(tasks)]
    seconds, taken = simulate(costs, [generator.choice([None, *range(11)]) for _ in costs], workers)
    assert sorted(index for indices in taken for index in indices) == list(range(tasks))
    assert seconds <= (1.02 if tasks == 1000 else 4 / 3) * max(sum(costs) / workers, *costs)
