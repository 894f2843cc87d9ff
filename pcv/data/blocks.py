"""Work on many rows, a block at a time, so that it never fills the memory."""

from collections.abc import Callable

import numpy as np

_VALUES_AT_ONCE = 2**22


def blocks(rows: int, width: int, longest: int = _VALUES_AT_ONCE) -> list[slice]:
    """For rows of `width` values each. No rows still make one block."""
    step = max(1, min(_VALUES_AT_ONCE // max(width, 1), longest))
    return [slice(start, start + step) for start in range(0, max(rows, 1), step)]


def in_blocks(rows: int, width: int, compute: Callable[[slice], np.ndarray]) -> np.ndarray:
    return np.concatenate([compute(block) for block in blocks(rows, width)])
