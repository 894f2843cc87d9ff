"""The study's arithmetic, on cases worked by hand."""

import numpy as np
import pytest

from pcv.studies.speedup import machine, tables
from pcv.studies.speedup.design import Case, doublings
from pcv.studies.speedup.timing import Timing
from pcv.studies.speedup.workload import DEAL_SECONDS, Spans, Workload, project

CASE = Case("pcv", "fast", 100)


def timings(kind, ranks, *seconds):
    return [Timing(CASE, kind, ranks, n, each, Spans.of([(0, 0, 0.0, each)])) for n, each in enumerate(seconds)]


def test_the_serial_fraction_is_karp_and_flatts():
    assert tables.serial_fraction(4.71, 8, 1) == pytest.approx((1 / 4.71 - 1 / 8) / (1 - 1 / 8))
    assert tables.serial_fraction(1, 1, 1) is None


@pytest.mark.parametrize("baseline", [1, 2, 8])
def test_the_serial_fraction_of_amdahls_times_is_found_from_any_baseline(baseline):
    def seconds(ranks):
        return 0.07 + 0.93 / ranks

    assert tables.serial_fraction(seconds(baseline) / seconds(32), 32, baseline) == pytest.approx(0.07)


def test_speedup_is_of_medians_over_the_least_measured_ranks():
    found = timings("replayed", 8, 2, 5, 4) + timings("measured", 4, 6, 5, 9) + timings("measured", 2, 12, 10, 11)
    base, measured, replayed = tables.speedup_rows(found, threads=1)
    assert [row["baseline_ranks"] for row in (base, measured, replayed)] == [2, 2, 2]
    assert (base["speedup"], base["efficiency"], base["serial_fraction"]) == (1, 1, None)
    assert (measured["seconds"], measured["seconds_low"], measured["seconds_high"]) == (6, 5, 9)
    assert (measured["speedup"], measured["speedup_low"], measured["speedup_high"]) == (11 / 6, 11 / 9, 2)
    assert (replayed["kind"], replayed["speedup"], replayed["efficiency"]) == ("replayed", 11 / 4, 11 / 16)


def test_projection_is_set_against_replay_where_both_exist():
    found = timings("measured", 1, 40) + timings("projected", 64, 1)
    for ranks, replayed, projected in (4, 10, 11), (8, 5, 4), (16, 4, 4):
        found += timings("replayed", ranks, replayed) + timings("projected", ranks, projected)
    rows = tables.speedup_rows(found, threads=1)
    assert tables.gaps(rows, "projected", "replayed") == pytest.approx({"points": 3, "median": 0.1, "worst": 0.2})
    assert tables.gaps(rows, "replayed", "measured") is None


def test_brief_searches_and_mixed_cpus_are_pointed_out():
    long, brief = (tables.speedup_rows(timings("measured", 1, seconds), threads=1) for seconds in (5, 0.05))
    assert tables.cautions(long, "one model") == []
    assert "several types of CPU" in tables.cautions(long, "one model; another")[0]
    assert "0.05 s is too brief" in tables.cautions(brief, "one model")[0]


def test_time_is_split_into_computing_communication_and_waiting():
    first_round = [(0, 0, 0, 4), (0, 1, 0, 1), (0, 1, 2, 1)]  # rank 1 has a gap of 1, then waits for 1
    second_round = [(1, 0, 5, 5)]  # rank 0 has a gap of 1, and rank 1 waits for 6
    shares = Spans.of(first_round + second_round).shares(seconds=10, workers=2)
    assert shares == pytest.approx({"computing": 11 / 20, "communication": 2 / 20, "waiting": 7 / 20})


@pytest.mark.parametrize(("ranks", "slowest_share"), [(1, 16), (5, 4), (7, 3), (8, 2), (15, 2), (16, 1), (1024, 1)])
def test_static_folds_take_as_long_as_the_largest_share(ranks, slowest_share):
    seconds, _ = project(Workload(np.ones((3, 16))), ranks)
    assert seconds == pytest.approx(3 * slowest_share, rel=0.01)


def test_projection_deals_by_the_estimates_and_not_by_hindsight():
    took, affinity = np.array([1.0, 1, 1, 1, 4]), np.arange(5)
    assert project(Workload(took, took, affinity), 2)[0] == pytest.approx(4, rel=0.01)
    assert project(Workload(took, 1 / took, affinity), 2)[0] == pytest.approx(6, rel=0.01)


def test_projection_is_bound_by_the_masters_pace():
    tasks = 5000
    seconds, spans = project(Workload(np.full(tasks, 1e-3), np.ones(tasks), np.arange(tasks)), 1024)
    assert len(spans.took) == tasks
    assert seconds == pytest.approx(tasks * DEAL_SECONDS, rel=0.01)


def test_rank_counts_double_up_to_the_last():
    assert [doublings(most) for most in (1, 2, 6, 8)] == [[1], [1, 2], [1, 2, 4, 6], [1, 2, 4, 8]]


def test_an_allocation_gives_the_cores_and_its_tasks_the_default_ranks(monkeypatch):
    monkeypatch.setenv("SLURM_JOB_CPUS_PER_NODE", "64(x2),32")
    assert (machine.cores_at_most(), machine.most_ranks(threads=4)) == (160, 40)
    monkeypatch.setenv("SLURM_NTASKS", "8")
    assert machine.most_ranks(threads=4) == 8
