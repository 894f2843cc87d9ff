"""Toy tasks, in a module that every rank can import."""

import os
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path

from pcv.cluster.work import Finished


@dataclass(frozen=True)
class Job:
    """Calls `function(context, *arguments)`."""

    function: Callable
    arguments: tuple = ()
    cost: float = 1.0
    affinity: Hashable = None

    def run(self, context):
        return self.function(context, *self.arguments)


def finished(events):
    return sorted((event for event in events if isinstance(event, Finished)), key=lambda event: event.index)


def values(events):
    return [event.value for event in finished(events)]


def nap(context, seconds, value=None):
    time.sleep(seconds)
    return value


def fail(context, error):
    raise error


def memory(context):
    return context.memory


def count(context, upto, folder=None):
    """Counts slowly, in a list that it keeps changing. Returns where it began, and the list."""
    numbers = list(context.resumed or [])
    began = len(numbers)
    if folder:
        announce(folder)
    while len(numbers) < upto:
        numbers.append(len(numbers))
        time.sleep(0.01)
        context.checkpoint(lambda: numbers)
    return began, numbers


def never_yield(context, folder):
    import hashlib

    announce(folder)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)  # one C call, many minutes long


def rank():
    return int(os.environ.get("OMPI_COMM_WORLD_RANK") or os.environ.get("PMI_RANK", "0"))


def announce(folder):
    """Tells the test which process this rank is."""
    Path(folder, f"rank-{rank()}-{os.getpid()}").touch()


def pool_sizes(context):
    import numpy  # noqa: F401
    from libsvm import svm  # noqa: F401
    from threadpoolctl import threadpool_info

    return {(pool["user_api"], pool["num_threads"]) for pool in threadpool_info()}


def compile_slowly(folder):
    if is_compiled(folder):
        return
    with Path(folder, "compiles").open("a") as log:
        log.write("once\n")
    time.sleep(0.2)
    Path(folder, "compiled").touch()


def is_compiled(folder, context=None):
    return Path(folder, "compiled").exists()
