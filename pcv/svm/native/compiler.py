"""Marks functions for numba, compiles them on first use, and calls their machine code."""

import ctypes
import hashlib
import inspect
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar, get_args

import numpy as np

from pcv.errors import PcvError
from pcv.svm.native import machine_code
from pcv.svm.native.structs import Struct

Function = TypeVar("Function", bound=Callable[..., Any])

# An entry's array arguments: contiguous, of this type and so many axes.
Floats1: TypeAlias = Annotated[np.ndarray, np.float64, 1]
Floats2: TypeAlias = Annotated[np.ndarray, np.float64, 2]
Floats3: TypeAlias = Annotated[np.ndarray, np.float64, 3]
Whole1: TypeAlias = Annotated[np.ndarray, np.int64, 1]

_SOURCES = ("native/*.py", "fast/*.py", "panels.py", "formula.py", "kernels.py")
MARKED: dict[Callable[..., Any], dict[str, Any]] = {}  # functions for numba, with their options
_loading = threading.Lock()


def compiled(function: Function, forceinline: bool = False, **options: Any) -> Function:
    """Makes a function callable from compiled code. The options are numba's."""
    MARKED[function] = {"forceinline": forceinline, **options}
    return function


inlined = partial(compiled, forceinline=True)  # for a few lines inside a hot loop


class Entry:
    """A compiled function that Python calls. It returns nothing, and releases the GIL.

    Its arguments are annotated as structs, arrays or floats.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function
        self.kinds = [each.annotation for each in inspect.signature(function).parameters.values()]
        self._native: Any = None

    def __call__(self, *arguments: Any) -> None:
        self.load()
        result, error = ctypes.c_void_p(), ctypes.c_void_p()
        words = [word for pair in zip(self.kinds, arguments, strict=True) for word in _words(*pair)]
        if self._native(ctypes.byref(result), ctypes.byref(error), *words) > 0:
            raise RuntimeError(f"{self.function.__name__} failed in compiled code")

    def load(self) -> None:
        """From the disk if it can, and else by compiling."""
        if self._native is None:
            with _loading:
                if self._native is None:
                    code = machine_code.fetch(self.file) or self._compile()
                    self._native = ctypes.CFUNCTYPE(ctypes.c_int)(machine_code.link(code))

    def is_cached(self) -> bool:
        return self._native is not None or machine_code.fetch(self.file) is not None

    def _compile(self) -> bytes:
        """In a process of its own, which takes numba's memory with it, and ends its work even if this job stops."""
        command = [
            sys.executable,
            "-P",
            "-m",
            "pcv.svm.native.lowering",
            self.function.__module__,
            self.function.__name__,
        ]
        honoured = "NUMBA_CPU_NAME", "NUMBA_CACHE_DIR"
        inherited = {name: text for name, text in os.environ.items() if name in honoured or "NUMBA_" not in name}
        # numba would optimise each function again in each of its callers; once at the end takes half as long.
        settings = {"NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
        done = subprocess.run(
            command, env=inherited | settings, stdin=subprocess.DEVNULL, capture_output=True, start_new_session=True
        )
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()[-2000:] or f"it ended with status {done.returncode}"
            raise PcvError(f"numba can't compile {self.function.__name__}: {cause}")
        return done.stdout

    @cached_property
    def file(self) -> str:
        """A name for each CPU type, and each version of numba and of the sources, its callees' included."""
        own = Path(inspect.getfile(self.function))
        sources = [file for pattern in _SOURCES for file in Path(__file__).parents[1].glob(pattern)]
        sources += [] if own in sources else own.parent.glob("*.py")
        tools = f"{machine_code.CPU} {machine_code.FEATURES} {version('numba')}".encode()
        key = hashlib.sha256(b"".join([tools, *map(Path.read_bytes, sorted(sources))])).hexdigest()
        return f"{self.function.__name__}-{key[:16]}.code"


def _words(kind: Any, value: Any) -> Iterator[Any]:
    """An argument in numba's calling convention."""
    if isinstance(value, Struct):
        yield ctypes.c_void_p(value.address)
    elif kind is float:
        yield ctypes.c_double(value)
    elif (value.dtype, value.ndim) == get_args(kind)[1:] and value.flags.c_contiguous:
        owners = 0, 0  # nothing compiled counts references
        numbers = *owners, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides
        yield from map(ctypes.c_ssize_t, numbers)
    else:
        raise TypeError(f"An array of {value.dtype} with the strides {value.strides} is no {kind}.")
