"""Where ranks outnumber the cores, each switch between them empties a core's caches. This makes switches rare."""

import os
import platform
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}  # Linux's numbers for a call that Python lacks
_TURN_NANOSECONDS = 30_000_000


def ranks_a_core(ranks_on_node: int) -> float:
    return ranks_on_node / (os.cpu_count() or 1)


@contextmanager
def long_turns(ranks_on_node: int) -> Iterator[None]:
    """On a crowded node, this thread and those it starts interrupt no others, and from Linux 6.12 on run longer."""
    number = _SCHED_SETATTR.get(platform.machine()) if sys.platform == "linux" else None
    if ranks_a_core(ranks_on_node) <= 1 or not number or os.sched_getscheduler(0) != os.SCHED_OTHER:
        yield
        return
    import ctypes

    def schedule(policy: int, turn: int) -> None:
        ctypes.CDLL(None).syscall(number, 0, struct.pack("IIQiIQQQ", 48, policy, 0, os.nice(0), 0, turn, 0, 0), 0)

    schedule(os.SCHED_BATCH, _TURN_NANOSECONDS)
    try:
        yield
    finally:
        schedule(os.SCHED_OTHER, 0)
