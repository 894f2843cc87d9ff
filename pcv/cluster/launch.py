"""Where every process of a job begins and ends."""

import atexit
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, NoReturn, TypeVar

from pcv.cluster import messages as m
from pcv.cluster.launcher import find_launcher, join_world, usual_threads
from pcv.cluster.master import Master
from pcv.cluster.signals import SIGNALS, Stop
from pcv.cluster.threads import one_thread
from pcv.cluster.work import Executor
from pcv.cluster.worker import summarise
from pcv.errors import InputError

T = TypeVar("T")

HEAD_START_SECONDS = 2.0  # for rank 0 to print a refusal: a launcher kills it as soon as another rank fails
EXIT_SECONDS = 30  # after which a hung exit handler is killed


def run_together(lead: Callable[[Executor], T], comm: Any = None, *, share_result: bool = False) -> T | None:
    """Every process calls this. Rank 0 calls `lead`, and the others run its tasks until it ends.

    Without a launcher or `comm`, the tasks run on threads and no MPI library is loaded.
    The other ranks return None, or the lead's value with `share_result`; if it raises, they raise an echo.
    """
    with Stop() as stop, one_thread:
        launcher = find_launcher() if comm is None else None
        if launcher and launcher.size != 1:
            try:
                comm = join_world(launcher)
            except InputError as error:
                if not launcher.rank:
                    raise
                time.sleep(HEAD_START_SECONDS)
                raise _echo(error) from None
        if comm is None or comm.size == 1:
            threads = usual_threads() if comm is None else 1
            return _lead(lead, Master(stop, threads), stop, share_result=False)

        from pcv.cluster.link import Link
        from pcv.cluster.relay import serve

        with closing(Link(comm)) as link:
            if link.rank == 0:
                return _lead(lead, Master(stop, 1, link), stop, share_result)
            value, failure = m.unpack(serve(link, stop))
        if failure:
            raise failure
        return value


def run_alone(lead: Callable[[Executor], T]) -> T:
    """Calls `lead` on this process's threads, whatever launched it, and leaves the program's signal handlers be."""
    stop = Stop()
    with one_thread:
        return _lead(lead, Master(stop, 1), stop, share_result=False)


def is_echo(error: BaseException) -> bool:
    """Whether this only repeats an error of rank 0, which reports it."""
    return getattr(error, "echoes_rank_0", False)


def leave(status: int) -> NoReturn:
    """Ends the process now. Python's own exit takes longer, and frees memory under tasks that are still running."""
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    atexit._run_exitfuncs()
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError, ValueError):  # a closed pipe
            stream.flush()
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi and mpi.Is_initialized():
        if not mpi.Is_finalized():
            mpi.Finalize()
        _exit_through_c(status)
    os._exit(status)


def _exit_through_c(status: int) -> None:
    """MPICH takes leave of its launcher in a C exit handler; without that, the launcher kills the other ranks."""
    import ctypes

    libc = ctypes.PyDLL(None)  # keeps the GIL, so no task gets back into Python
    libc.signal(signal.SIGSEGV, libc.pause)  # parks a task whose library is unloaded under it
    signal.alarm(EXIT_SECONDS)
    libc.exit(status)


def _lead(lead: Callable[[Executor], T], master: Master, stop: Stop, share_result: bool) -> T:
    try:
        with stop.leading():
            value = lead(master)
        outcome = m.pack((value if share_result else None, None))
    except BaseException as error:
        master.close(m.pack((None, _echo(error))))
        raise
    master.close(outcome)
    return value


def _echo(error: BaseException) -> BaseException:
    kind, text = summarise(error)
    echo = SystemExit(error.code) if isinstance(error, SystemExit) else kind(text)
    vars(echo)["echoes_rank_0"] = True
    return echo
