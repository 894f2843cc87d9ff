"""Compiles on first use, and keeps the machine code on disk."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing compiled allocates, so it needs no reference counts. Without fastmath, sums keep their written order.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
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
    """numba watches only a function's own file, and would miss a change in what the function calls."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return str(signature), codegen.magic_tuple(), _source_digest()

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # a full disk costs only another compilation
            super().save_overload(signature, result)


class Entry:
    """A compiled function that Python calls, of one struct or else of the given numba types. It releases the GIL."""

    def __init__(self, function: Callable[..., Any], signature: tuple[Any, ...] = ()) -> None:
        self._signature = signature or (next(iter(function.__annotations__.values()))._numba_type_,)
        self._dispatcher = njit(nogil=True, **_OPTIONS)(function)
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
        if not isinstance(stored, _Cache):
            return False
        key = stored._index_key(self._signature, self._dispatcher.targetctx.codegen())
        return key in stored._cache_file._load_index()
