"""A window's features, and the task that computes them for a run of windows."""

from dataclasses import dataclass

import numpy as np
import pywt
from numpy.lib.stride_tricks import sliding_window_view

from pcv.cluster.work import Context
from pcv.data.digest import digest
from pcv.run.journal import Arrays
from pcv.studies.vibration.lempel_ziv import complexity

_SECONDS_A_SAMPLE = 6e-8
_SAMPLES_IN_CACHE = 2**15


def band_powers(windows: np.ndarray, wavelet: str, levels: int, slices: int) -> np.ndarray:
    """The mean square by window, band (lowest first) and time slice. A sensor's offset is no vibration, and goes."""
    centred = windows - windows[:, :1]  # leaves a flat window exactly 0, which its mean would not
    centred -= centred.mean(axis=1, keepdims=True)
    edges = np.arange(slices + 1) * windows.shape[1] // slices
    bands = pywt.mra(centred, wavelet, levels, transform="dwt", mode="symmetric")
    return np.stack([np.add.reduceat(band**2, edges[:-1], axis=1) for band in bands], axis=1) / np.diff(edges)


def entropy(energies: np.ndarray, axis: int) -> np.ndarray:
    """In bits, of the shares along an axis; 0 where there is no energy."""
    totals = energies.sum(axis=axis, keepdims=True)
    shares = energies / np.where(totals > 0, totals, 1)
    return 0.0 - (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=axis)


@dataclass(frozen=True)
class Recipe:
    window: int
    features: tuple[str, ...]
    wavelet: str
    levels: int
    slices: int

    def names(self) -> dict[str, list[str]]:
        """The columns of each kind of feature."""
        columns = {
            "lempel-ziv": ["lempel_ziv"],
            "wavelet": [f"wavelet_{band + 1}" for band in range(self.levels + 1)],
            "segment": [f"segment_{piece + 1}" for piece in range(self.slices)],
        }
        return {kind: names for kind, names in columns.items() if kind in self.features}

    def describe(self, windows: np.ndarray) -> np.ndarray:
        """A row for each window, in the order of `names`."""
        columns = [complexity(windows)] if "lempel-ziv" in self.features else []
        if axes := [axis for kind, axis in (("wavelet", 2), ("segment", 1)) if kind in self.features]:
            powers = band_powers(windows, self.wavelet, self.levels, self.slices)
            columns += [entropy(powers, axis) for axis in axes]
        return np.column_stack(columns)


@dataclass(frozen=True, eq=False)
class Extract:
    """It carries its own samples: each is needed once, so a file for the ranks to share would only copy them again."""

    samples: np.ndarray
    starts: np.ndarray
    recipe: Recipe
    affinity = None

    @property
    def key(self) -> str:
        return digest(self.samples, self.starts, self.recipe, pywt.__version__)

    @property
    def cost(self) -> float:
        return _SECONDS_A_SAMPLE * len(self.starts) * self.recipe.window

    def run(self, context: Context) -> Arrays:
        windows = sliding_window_view(self.samples, self.recipe.window)
        step = max(1, _SAMPLES_IN_CACHE // self.recipe.window)
        blocks = np.split(self.starts, range(step, len(self.starts), step))
        return {"features": np.concatenate([self.recipe.describe(windows[starts]) for starts in blocks])}
