"""What `pcv doctor` learns from each rank, and what it makes of that."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pcv.cluster.launch import is_echo, run_together
from pcv.cluster.launcher import find_launcher
from pcv.cluster.threads import loaded_pools
from pcv.cluster.work import Context
from pcv.errors import PcvError
from pcv.resources import allowed_cores, cpu_model, spell_bytes

TRIAL_SECONDS = 60


class Facts(NamedTuple):
    cpu: str
    cores: set[int]
    memory: int
    library: str
    versions: str
    pool_threads: int
    compiled: bool
    sees_folder: bool


class Finding(NamedTuple):
    level: str  # "ok", "note" or "problem"
    text: str


def examine(
    folder: Path, versions: Callable[[], Mapping[str, str]], is_compiled: Callable[[], bool], context: Context
) -> Facts:
    compiled = is_compiled()  # first, because it loads the numeric libraries
    return Facts(
        cpu=cpu_model(),
        cores=allowed_cores(),
        memory=context.memory,
        library=_library(),
        versions=", ".join(map(" ".join, {"Python": platform.python_version(), **versions()}.items())),
        pool_threads=max((pool.num_threads for pool in loaded_pools()), default=1),
        compiled=compiled,
        sees_folder=os.access(folder, os.R_OK),
    )


def diagnose(nodes: Mapping[str, Sequence[Facts]], workers_per_rank: int) -> Iterator[Finding]:
    """`nodes` has the facts of each host's ranks."""
    everyone = [facts for ranks in nodes.values() for facts in ranks]
    for field, fix in ("library", "Load the same MPI module"), ("versions", "Use one environment"):
        found = {getattr(facts, field): host for host, ranks in nodes.items() for facts in ranks}
        if len(found) > 1:
            differences = "; ".join(f"{host} has {value}" for value, host in found.items())
            yield Finding("problem", f"The nodes differ: {differences}. {fix} on all of them.")
        elif value := next(iter(found)):
            yield Finding("ok", value)
    if len(cpus := {facts.cpu for facts in everyone}) > 1:
        yield Finding(
            "note",
            f"The nodes have {len(cpus)} types of CPU. Each compiles its own solver, and scores may differ between "
            "them in the last digits; sbatch's --constraint keeps a job to one type.",
        )
    if (threads := max(facts.pool_threads for facts in everyone)) > 1:
        yield Finding("problem", f"A numeric library ignores OMP_NUM_THREADS=1, and gives a worker {threads} threads.")
    else:
        yield Finding("ok", "BLAS and OpenMP use one thread a worker")
    for host, ranks in nodes.items():
        yield from _diagnose_node(host, ranks, len(ranks) * workers_per_rank)


def _diagnose_node(host: str, ranks: Sequence[Facts], workers: int) -> Iterator[Finding]:
    usable = len(set().union(*(facts.cores for facts in ranks)))
    memory = spell_bytes(min(facts.memory for facts in ranks))
    yield Finding(
        "ok",
        f"{host}: {workers} worker{'s' * (workers > 1)} of {memory} each on {usable} cores of {ranks[0].cpu}",
    )
    if workers > usable:
        yield Finding("note", f"{host}: more workers than cores gain nothing. Check -n and the launcher's binding.")
    if all(facts.compiled for facts in ranks):
        yield Finding("ok", f"{host}: the compile cache is warm")
    else:
        yield Finding("note", f"{host}: the compile cache is cold; `pcv doctor --compile` or the first job fills it.")
    if not all(facts.sees_folder for facts in ranks):
        yield Finding("note", f"{host} can't see this folder, so it will get its data over MPI, into its TMPDIR.")


def diagnose_launcher(ranks: int) -> Finding:
    """Names the launcher of this job or, without one, tries the mpirun on PATH."""
    if launcher := find_launcher():
        return Finding("ok", f"{launcher.name} started {ranks} connected ranks")
    if not (mpirun := shutil.which("mpirun")):
        return Finding("note", "No mpirun on PATH, so pcv uses threads. For MPI, load a module or `pip install mpich`.")
    trial = [mpirun, "-n", "2", sys.executable, "-m", __name__]
    try:
        job = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TRIAL_SECONDS)
    except subprocess.TimeoutExpired:
        return Finding("problem", f"{mpirun} did not start two ranks in {TRIAL_SECONDS} s.")
    if job.returncode or not job.stdout.strip():
        return Finding("problem", f"{mpirun} can't start two connected ranks:\n{job.stderr.strip()}")
    return Finding("ok", f"{mpirun} starts ranks that connect through {job.stdout.strip()}")


def _library() -> str:
    if mpi := sys.modules.get("mpi4py.MPI"):
        vendor, version = mpi.get_vendor()
        return f"{vendor} {'.'.join(map(str, version))}"
    return ""


if __name__ == "__main__":  # the trial of a launcher
    try:
        run_together(lambda executor: print(_library()))
    except PcvError as error:
        sys.exit(error.exit_status if is_echo(error) else str(error))
