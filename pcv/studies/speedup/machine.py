"""The cores that the study may use, and how it starts ranks on them."""

import os
import re
import shlex
import shutil
import socket
import sysconfig
from collections import defaultdict
from typing import NamedTuple

from pcv.cluster.work import Context, Executor
from pcv.errors import InputError
from pcv.resources import allowed_cores, cores, cpu_model, system_text


class Machine(NamedTuple):
    """What the ranks of one launch found."""

    cores: int  # the physical cores that they may use between them
    nodes: int
    cpus: str  # the models
    memory: int  # the least of any worker


class _Seat(NamedTuple):
    node: str
    cores: set[str]
    cpu: str
    memory: int


def survey(executor: Executor) -> Machine:
    """It returns when every rank has answered, so it is a barrier too."""
    seats: list[_Seat] = [answer.value for answer in executor.on_every_rank(_seat)]
    nodes: dict[str, set[str]] = defaultdict(set)
    for seat in seats:
        nodes[seat.node] |= seat.cores
    models = "; ".join(sorted({seat.cpu for seat in seats}))
    return Machine(sum(map(len, nodes.values())), len(nodes), models, min(seat.memory for seat in seats))


def _seat(context: Context) -> _Seat:
    # Containers on one machine have host names of their own, but share its kernel and its cores.
    node = system_text("/proc/sys/kernel/random/boot_id") or socket.gethostname()
    return _Seat(node, _physical_cores(), cpu_model(), context.memory)


def _physical_cores() -> set[str]:
    """Two hardware threads of one core count once."""
    return {
        system_text(f"/sys/devices/system/cpu/cpu{n}/topology/thread_siblings_list") or str(n) for n in allowed_cores()
    }


def cores_at_most() -> int:
    """Of the allocation, or else of this machine. Only ranks can tell what Slurm counts as a CPU."""
    if allocated := os.environ.get("SLURM_JOB_CPUS_PER_NODE"):  # such as 64(x2),32
        return sum(int(cpus) * int(nodes or 1) for cpus, nodes in re.findall(r"(\d+)(?:\(x(\d+)\))?", allocated))
    return min(cores(), len(_physical_cores()))


def most_ranks(threads: int) -> int:
    """Where the default rank counts end."""
    fitting = max(1, cores_at_most() // threads)
    asked = int(os.environ.get("SLURM_NTASKS", 0))
    return min(fitting, asked) if asked > 1 else fitting


def launcher_words(given: str | None) -> tuple[str, ...]:
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), sysconfig.get_path("scripts")])
    only_srun = "SLURM_JOB_ID" in os.environ and not shutil.which("mpirun", path=path)
    try:
        program, *options = shlex.split(given or ("srun" if only_srun else "mpirun"))
    except ValueError as error:
        raise InputError(f"--launcher {given!r} can't be read: {error}") from None
    if not (found := shutil.which(program, path=path)):
        raise InputError(
            f"the study starts MPI ranks, and finds no {program}. Load an MPI module, `pip install mpich`, "
            "or name another --launcher."
        )
    return found, *options
