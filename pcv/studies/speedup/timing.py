"""One timed search, and how it is kept as the named arrays that the journal takes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pcv.run.journal import Arrays
from pcv.studies.speedup.design import Case
from pcv.studies.speedup.workload import Spans


class Timing(NamedTuple):
    case: Case
    kind: str  # measured, replayed or projected
    ranks: int
    repeat: int
    seconds: float  # of the search
    spans: Spans
    # Only a measured run has these.
    command_seconds: float | None = None
    score: float | None = None  # of its best cell
    nodes: int | None = None
    cpus: str | None = None


def flattened(parts: Mapping[Any, Any]) -> Arrays:
    """Named tuples and dictionaries within each other, as arrays under dotted names."""
    arrays: Arrays = {}
    for name, part in parts.items():
        part = part._asdict() if hasattr(part, "_asdict") else part
        if isinstance(part, Mapping):
            arrays |= {f"{name}.{inner}": array for inner, array in flattened(part).items()}
        else:
            arrays[str(name)] = np.asarray(part)
    return arrays


def part_of(arrays: Mapping[str, np.ndarray], name: Any) -> dict[str, Any]:
    """What `flattened` put under this name. Single values are plain again."""
    prefix = f"{name}."
    inside = {key.removeprefix(prefix): np.asarray(array) for key, array in arrays.items() if key.startswith(prefix)}
    return {key: array if array.ndim else array.item() for key, array in inside.items()}


def journalled_spans(records: Sequence[Mapping[str, Any]], rounds: int) -> Spans:
    """From the journal's records of equally large rounds, in the order written."""
    size = len(records) // rounds
    return Spans.of([(n // size, each["rank"], each["started"], each["seconds"]) for n, each in enumerate(records)])
