"""Where a recording's windows start, and which stretch of it each belongs to."""

from typing import NamedTuple

import numpy as np

GROUPS_A_LABEL = 5  # one for each of the usual folds


class Windows(NamedTuple):
    starts: np.ndarray
    stretches: np.ndarray  # from 0

    def without(self, gaps: np.ndarray, window: int) -> "Windows":
        """Those that hold none of these samples, which are in rising order."""
        whole = np.searchsorted(gaps, self.starts) == np.searchsorted(gaps, self.starts + window)
        return Windows(self.starts[whole], self.stretches[whole])


def stretches_for(recordings_of_label: int) -> int:
    """Whole recordings make the fairest folds, so they are cut only where a label has too few."""
    return -(-GROUPS_A_LABEL // recordings_of_label)


def cut(samples: int, window: int, step: int, stretches: int) -> Windows:
    """Even stretches, or as many as fit. At least a window's length between two of them stays unused."""
    count, skipped = (samples - window) // step + 1, -(-2 * window // step) - 1
    stretches = min(stretches, (count + skipped) // (1 + skipped))
    kept = np.arange(count - skipped * (stretches - 1))
    stretch = kept * stretches // len(kept)
    return Windows((kept + skipped * stretch) * step, stretch)
