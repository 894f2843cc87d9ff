"""The code that computes results: making it ready, and telling one version of it from another."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

import pcv
from pcv.data.digest import digest

WORKER_MODULES = ("pcv.search.task", "pcv.svm.fast.engine")
_SOURCES = ("svm/**/*.py", "data/scaling.py", "search/task.py", "search/sums.py")
_LIBRARIES = ("numpy", "scipy", "numba", "libsvm-official")


def warm_up() -> None:
    from pcv.svm.fast import engine

    engine.warm_up()


def is_compiled() -> bool:
    from pcv.svm.fast import engine

    return engine.is_compiled()


@cache
def versions() -> dict[str, str]:
    return {"pcv": pcv.__version__} | {library: version(library) for library in _LIBRARIES}


@cache
def code_fingerprint(module: str) -> str:
    """Changes with the solver, its libraries, or the package of a study's own task, so that results never mix."""
    root, parts = Path(pcv.__file__).parent, module.split(".")
    patterns = [*_SOURCES, f"studies/{parts[2]}/*.py"] if parts[1:2] == ["studies"] else _SOURCES
    files = sorted(path for pattern in patterns for path in root.glob(pattern))
    return digest(versions(), *(path.read_bytes() for path in files))[:8]
