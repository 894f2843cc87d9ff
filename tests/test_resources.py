import os
from types import SimpleNamespace

import pytest

from pcv import resources
from pcv.cluster.launch import run_together
from pcv.data.limits import check_memory
from pcv.errors import InputError

GB = 1 << 30


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """16 cores and 100 GB free, with no limits; calling it lays out cgroup files."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(16), raising=False)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=100 * GB))
    monkeypatch.setattr(resources, "CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "MEMBERSHIP", tmp_path / "membership")
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)

    def lay_out(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return lay_out


def assert_shares(limit):
    for ranks in 1, 4:
        assert limit / 2 < ranks * resources.memory_per_rank(ranks) < limit * 2 / 3


def test_an_unlimited_process_shares_the_node():
    assert_shares(100 * GB)
    assert resources.cores() == 16


def test_the_tightest_cgroup_above_the_process_counts(machine):
    machine({"membership": "0::/job/step", "job/step/memory.max": "max", "job/memory.max": 8 * GB})
    machine({"job/step/cpu.max": "max 100000", "job/cpu.max": "250000 100000"})
    assert_shares(8 * GB)
    assert resources.cores() == 3


def test_version_1_cgroups_count_even_where_a_container_hides_their_path(machine):
    machine({"membership": "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1", "memory/memory.limit_in_bytes": 8 * GB})
    machine({"cpu/cpu.cfs_quota_us": 200_000, "cpu/cpu.cfs_period_us": 100_000})
    assert_shares(8 * GB)
    assert resources.cores() == 2


@pytest.mark.parametrize(("name", "megabytes"), [("SLURM_MEM_PER_CPU", "2048"), ("SLURM_MEM_PER_NODE", "8192")])
def test_a_batch_script_gets_threads_within_its_allocation(monkeypatch, name, megabytes):
    for variable, value in {name: megabytes, "SLURM_CPUS_ON_NODE": "4", "SLURM_PROCID": "0"}.items():
        monkeypatch.setenv(variable, value)
    ranks, workers, memory = run_together(lambda executor: (executor.ranks, executor.workers, executor.memory))
    assert (ranks, workers) == (1, 4)
    assert 4 * GB < 4 * memory < 6 * GB


def test_a_file_too_large_for_the_cgroup_is_refused_before_it_is_read(machine):
    check_memory("big.csv", 9 * GB)
    machine({"membership": "0::/job", "job/memory.max": 8 * GB})
    with pytest.raises(InputError, match=r"9\.0 GB of memory, and 8\.0 GB are free"):
        check_memory("big.csv", 9 * GB)
