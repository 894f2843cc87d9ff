"""Compiles on first use, and keeps the machine code on disk."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.registry import cpu_target
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing compiled allocates, so it needs no reference counts. Without fastmath, sums keep their written order.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = ("native/*.py", "fast/*.py", "panels.py", "formula.py", "kernels.py")


def compiled(function: Function) -> Function:
    """Makes a function callable from compiled code."""
    return register_jitable(forceinline=False, **_OPTIONS)(function)  # else inherited from an inlined caller


def inlined(function: Function) -> Function:
    """The same, for a few lines inside a hot loop."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


@cache
def _source_digest() -> str:
    files = sorted(file for pattern in _SOURCES for file in Path(__file__).parents[1].glob(pattern))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class _Cache(FunctionCache):
    """A pair of files for each CPU type and each version of the sources.

    numba alone would miss a change in a callee's file, and could mix up the code of two CPU types that compile at once.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        target = cpu_target.target_context.codegen().magic_tuple()
        key = hashlib.sha256(f"{target}{_source_digest()}".encode()).hexdigest()[:16]
        name, stamp = f"{self._impl.filename_base}.{key}", self._impl.locator.get_source_stamp()
        self._cache_file = IndexDataCacheFile(self.cache_path, name, stamp)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # a full disk costs only another compilation
            super().save_overload(signature, result)


class Entry:
    """A compiled function that Python calls, of one struct or else of the given numba types. It releases the GIL."""

    def __init__(self, function: Callable[..., Any], signature: tuple[Any, ...] = ()) -> None:
        self._signature = signature or (next(iter(function.__annotations__.values()))._numba_type_,)
        self._dispatcher: Any = njit(nogil=True, **_OPTIONS)(function)
        # numba tries NUMBA_CACHE_DIR, the package's folder and the user's cache folder, and raises if none is writable.
        with suppress(RuntimeError):
            self._dispatcher._cache = _Cache(function)

    def __call__(self, *arguments: Any) -> Any:
        if not self._dispatcher.overloads:
            self.load()
        return self._dispatcher(*arguments)

    def load(self) -> None:
        """From the disk if it can, and else by compiling."""
        self._dispatcher.compile(self._signature)

    def is_cached(self) -> bool:
        stored = self._dispatcher._cache
        return isinstance(stored, _Cache) and bool(stored._cache_file._load_index())
