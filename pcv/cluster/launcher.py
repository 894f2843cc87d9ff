"""Finds out whether a launcher started this process, and loads the MPI library that goes with it."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pcv.cluster.threads import environment
from pcv.errors import InputError
from pcv.resources import cores, system_text

OPEN_MPI, MPICH = "libmpi.so.40", "libmpi.so.12"
DAEMONS = ("hydra_pmi_proxy", "mpiexec", "mpirun", "orted", "orterun", "prte", "slurmstepd")  # the parents of ranks


class Launcher(NamedTuple):
    name: str
    rank_variable: str
    size_variable: str
    library: str | None  # the one that it can start
    fix: str

    @property
    def rank(self) -> int:
        return int(os.environ[self.rank_variable])

    @property
    def size(self) -> int | None:
        return int(os.environ[self.size_variable]) if self.size_variable in os.environ else None


OWN_MPIRUN = "the mpirun that came with this environment's MPI library"
# In order: an mpirun inside a Slurm job starts its daemons with srun, so its ranks have both sets of variables.
LAUNCHERS = (
    Launcher(
        "Open MPI's mpirun",
        "OMPI_COMM_WORLD_RANK",
        "OMPI_COMM_WORLD_SIZE",
        OPEN_MPI,
        f"Put the folder of its {OPEN_MPI} on LD_LIBRARY_PATH (`module load` does), or use {OWN_MPIRUN}",
    ),
    Launcher(
        "a PMI launcher (MPICH's mpirun, or srun --mpi=pmi2)",
        "PMI_RANK",
        "PMI_SIZE",
        MPICH,
        f"Install MPICH (`pip install mpich`), or use {OWN_MPIRUN}; Open MPI needs `srun --mpi=pmix`",
    ),
    Launcher(
        "a PMIx launcher",
        "PMIX_RANK",
        "SLURM_STEP_NUM_TASKS",
        OPEN_MPI,
        f"Load Open MPI (`module load`), or use {OWN_MPIRUN}; MPICH needs `srun --mpi=pmi2`",
    ),
    Launcher(
        "srun",
        "SLURM_PROCID",
        "SLURM_STEP_NUM_TASKS",
        None,
        "Use `srun --mpi=pmi2` with MPICH or Intel MPI, `srun --mpi=pmix` with Open MPI, or mpirun. "
        "If each copy is meant to run a job of its own, set PCV_MPI=0",
    ),
)


def find_launcher() -> Launcher | None:
    """The launcher of which this process is a rank. Its variables alone don't tell: children inherit them."""
    launcher = next((each for each in LAUNCHERS if each.rank_variable in os.environ), None)
    if launcher is None or os.environ.get("PCV_MPI") == "0":
        return None
    if launcher.library is None and ((launcher.size or 1) == 1 or "SLURM_PTY_PORT" in os.environ):
        return None  # a batch script, a single task or an interactive shell
    if "PMI_FD" in os.environ and not Path("/dev/fd", os.environ["PMI_FD"]).is_socket():
        return None  # a parent kept the line to the launcher for itself
    for process in _ancestors():
        if _is_daemon(process):
            break
        if "/libmpi" in system_text(process / "maps"):
            return None  # that process is the rank
    return launcher


def usual_threads() -> int:
    """Every core, unless other ranks may share them."""
    return 1 if find_launcher() else cores()


def join_world(launcher: Launcher) -> Any:
    """MPI's world communicator, which must hold all that the launcher started."""
    try:
        with environment(_library_choice(launcher) | _srun_settings() | _fault_settings()):
            from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise InputError(f"pcv was started by {launcher.name}, but finds no MPI library. {launcher.fix}") from error
    if MPI.COMM_WORLD.size == 1 and (launcher.size or launcher.rank + 1) > 1:
        raise InputError(
            f"{launcher.name} started {launcher.size or 'several'} copies of pcv that {MPI.get_vendor()[0]} "
            f"can't connect, so each would run the whole job. {launcher.fix}"
        )
    return MPI.COMM_WORLD


def _library_choice(launcher: Launcher) -> dict[str, str]:
    """Has mpi4py try the launcher's own library before a wheel in this environment."""
    if launcher.library is None or {"MPI4PY_LIBMPI", "MPI4PY_MPIABI"} & os.environ.keys():
        return {}
    places = [Path(sys.prefix, "lib", launcher.library), Path(launcher.library), Path(sys.prefix, "lib")]
    daemon = next(filter(_is_daemon, _ancestors()), None)
    if daemon and os.access(daemon / "exe", os.R_OK):
        places.insert(0, (daemon / "exe").resolve().parents[1] / "lib" / launcher.library)
    return {"MPI4PY_LIBMPI": os.pathsep.join([*map(str, places), ""])}  # "" is the system's search path


def _srun_settings() -> dict[str, str]:
    """Keeps MPICH 5 from hanging in MPI_Init under `srun --mpi=pmi2`. What the user has set stands."""
    if "PMI_JOBID" not in os.environ or "MPI_LOCALRANKID" in os.environ:  # the second is from MPICH's own mpirun
        return {}
    settings: dict[str, str] = {}
    if Path(sys.prefix, "lib/mpich/libfabric.so.1").exists() and "MPI4PY_LIBMPI" not in os.environ:
        # The wheel sends a UCX address in lines that can outgrow the 1,024 bytes that Slurm reads. A TCP one is short.
        settings |= {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp"}
    if os.environ.get("SLURM_RESTART_COUNT", "0") != "0":
        # Shared memory is named by job and step, so a requeued job would meet what its killed ranks left.
        settings |= {"MPIR_CVAR_NOLOCAL": "1"}
    return {name: value for name, value in settings.items() if name not in os.environ}


def _fault_settings() -> dict[str, str]:
    """Under ULFM, the barrier in MPI_Finalize sometimes waits for ever for a rank that has died."""
    return {"OMPI_MCA_async_mpi_finalize": "1"} if "OMPI_MCA_mpi_ft_enable" in os.environ else {}


def _ancestors() -> Iterator[Path]:
    process = Path("/proc", str(os.getppid()))
    while status := system_text(process / "stat"):
        yield process
        process = process.with_name(status.rpartition(")")[2].split()[1])


def _is_daemon(process: Path) -> bool:
    return system_text(process / "comm").startswith(DAEMONS)
