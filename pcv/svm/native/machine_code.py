"""Machine code for this CPU, and its files. Loading one takes LLVM alone, a tenth of the time that numba starts in."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from llvmlite import binding as llvm

from pcv.data.files import replacing, user_cache
from pcv.errors import PcvError

CPU = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name()
FEATURES = "" if os.environ.get("NUMBA_CPU_NAME") else llvm.get_host_cpu_features().flatten()
_SYMBOL = "entry"
_CHECKSUM_BYTES = 32
_engines: list[Any] = []  # each owns its code's memory, which a task may be running in until the process ends


def _target() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"  # as LLVM's loader needs
    return target.create_target_machine(CPU, FEATURES, opt=3, reloc=relocation, jit=True)


def emit(assembly: str, function: str) -> bytes:
    """Optimises LLVM assembly, whose named function is the one to be called."""
    module, target = llvm.parse_assembly(assembly), _target()
    module.get_function(function).name = _SYMBOL
    passes = llvm.create_pass_builder(target, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    return bytes(target.emit_object(module))


def link(code: bytes) -> int:
    """The function's address."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return int(engine.get_function_address(_SYMBOL))


def _places(name: str) -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, name)
    else:
        yield Path(__file__).with_name("__pycache__") / name
    with suppress(RuntimeError):  # a user without a home, as in some containers
        yield user_cache() / "compiled" / name


def fetch(name: str) -> bytes | None:
    for path in _places(name):
        with suppress(OSError):
            stored = path.read_bytes()
            if stored[:_CHECKSUM_BYTES] == hashlib.sha256(code := stored[_CHECKSUM_BYTES:]).digest():
                return code
    return None


def keep(name: str, code: bytes) -> None:
    """In the first place that can be written. If none can, that costs only another compilation."""
    for path in _places(name):
        with suppress(OSError, PcvError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                draft.write_bytes(hashlib.sha256(code).digest() + code)
            return
