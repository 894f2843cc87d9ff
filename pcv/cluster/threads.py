"""Holds BLAS and OpenMP to one thread a worker, which also keeps sums in one order on every machine."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

from pcv.resources import cores

VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@contextmanager
def environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


def loaded_pools() -> list[Any]:
    return _pools(len(sys.modules)) if "numpy" in sys.modules else []


@lru_cache(1)
def _pools(modules: int) -> list[Any]:
    """Looking takes as long as a small search, and new libraries come only with new modules."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().lib_controllers


class _OneThread:
    """The limits are the whole process's, so of several jobs at once the first sets them and the last lifts them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs = 0
        self._undo = ExitStack()
        self._pools: list[Any] = []

    def __enter__(self) -> None:
        with self._lock:
            self._jobs += 1
            if self._jobs == 1:
                self._pools = loaded_pools()
                self._undo.callback(self._lift, {pool.filepath: pool.num_threads for pool in self._pools})
                self._undo.enter_context(environment(dict.fromkeys(VARIABLES, "1")))  # for libraries yet to load
                self.hold_this_thread()

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._jobs -= 1
            if not self._jobs:
                self._undo.close()

    def hold_this_thread(self) -> None:
        """OpenMP keeps a limit for each thread."""
        for pool in self._pools:
            pool.set_num_threads(1)

    @staticmethod
    def _lift(before: dict[str, int]) -> None:
        asked = os.environ.get("OMP_NUM_THREADS", "")
        usual = int(asked) if asked.isdigit() else cores()
        for pool in loaded_pools():
            pool.set_num_threads(before.get(pool.filepath, usual))


one_thread = _OneThread()
