"""The cores and memory that this process has been given."""

import math
import os
import platform
from collections.abc import Iterator
from pathlib import Path

SAFE_SHARE = 0.6  # the rest is for the data, the master and the estimates' errors
PROCESS_BYTES = 200 << 20  # Python, numpy and compiled code, before any task
LEAST_BYTES = 32 << 20
CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def allowed_cores() -> set[int]:
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def cores() -> int:
    limits: list[float] = [len(allowed_cores())]
    if allocated := os.environ.get("SLURM_CPUS_ON_NODE"):
        limits.append(int(allocated))
    for words in (*_cgroup("", "cpu.max"), *_cgroup("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")):
        if words[0].isdigit():
            limits.append(int(words[0]) / int(words[1]))
    return math.ceil(min(limits))


def free_memory() -> int:
    """In bytes: the node's, or the cgroup's limit if that is less."""
    import psutil

    groups = (*_cgroup("", "memory.max"), *_cgroup("memory", "memory.limit_in_bytes"))
    return min([psutil.virtual_memory().available, *(int(words[0]) for words in groups if words[0].isdigit())])


def memory_per_rank(ranks_on_node: int) -> int:
    """A safe share, in bytes, of the free memory or of the Slurm job's."""
    limits = [free_memory()]
    per_node, per_cpu, cpus = (
        int(os.environ.get(f"SLURM_{name}", 0)) for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    if megabytes := per_node or per_cpu * cpus:
        limits.append(megabytes << 20)
    return max(LEAST_BYTES, int(SAFE_SHARE * (min(limits) / ranks_on_node - PROCESS_BYTES)))


def spell_bytes(count: float) -> str:
    return f"{count / 2**30:,.1f} GB" if count >= 2**30 else f"{count / 2**20:,.0f} MB"


def system_text(path: str | Path) -> str:
    """A file of /proc or /sys; empty if it is gone, another user's, or not on this system."""
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def cpu_model() -> str:
    for line in system_text("/proc/cpuinfo").splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def _cgroup(controller: str, *names: str) -> Iterator[list[str]]:
    """The words in the named files, for our cgroup and each one above it. Version 2's controller is ""."""
    for line in system_text(MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                files = [CGROUPS / controller / folder / name for name in names]
                if os.access(files[0], os.R_OK):
                    yield [word for file in files for word in file.read_text().split()]
