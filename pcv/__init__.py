"""pcv tunes support vector machines, on one core or across MPI ranks."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Loaded on first use: every rank imports this package, and a worker needs none of these.
_PUBLIC = {
    "pcv.api.functions": (
        *("tune", "forecast", "speedup", "select_features"),
        *("fuse", "suggest_labels", "extract_features", "compare"),
    ),
    "pcv.api.finished": ("load", "Run"),
    "pcv.api.scikit.search": ("SVCSearchCV", "SVRSearchCV"),
    "pcv.errors": ("PcvError", "InputError", "Stopped"),
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pcv' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
