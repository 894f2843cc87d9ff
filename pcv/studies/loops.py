"""The studies' compiled loops. They take plain arrays, allocate nothing and release the GIL."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit

OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


class Entry:
    def __init__(self, function: Callable[..., Any], signature: tuple[Any, ...]) -> None:
        self._signature = signature
        self._dispatcher: Any = njit(nogil=True, **OPTIONS)(function)
        with suppress(RuntimeError):  # no folder is writable
            self._dispatcher.enable_caching()

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)

    def load(self) -> None:
        """From the disk if it can, and else by compiling."""
        self._dispatcher.compile(self._signature)

    def is_cached(self) -> bool:
        stored = self._dispatcher._cache
        return hasattr(stored, "_cache_file") and (
            stored._index_key(self._signature, self._dispatcher.targetctx.codegen()) in stored._cache_file._load_index()
        )
