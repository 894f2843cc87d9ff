"""Compiled loops over plain arrays, kept on disk as the solver's are. They allocate nothing and release the GIL."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit

from pcv.svm.native.compiler import _OPTIONS, Entry, _Cache


class Loop(Entry):
    def __init__(self, function: Callable[..., Any], signature: tuple[Any, ...]) -> None:
        self._signature, self._dispatcher = signature, njit(nogil=True, **_OPTIONS)(function)  # type: ignore
        with suppress(RuntimeError):  # no folder is writable
            self._dispatcher._cache = _Cache(function)

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)
