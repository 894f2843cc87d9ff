"""The colours and number formats that the page and its figures share."""

import math
from typing import Any

import numpy as np

INK, MUTED, RULE = "#1c2430", "#5d6878", "#e2e6ec"
# After Okabe and Ito, whose colours stay apart for colour-blind readers.
COLOURS = ("#1f6fb2", "#e08a00", "#009e73", "#c2452d", "#9467bd", "#56b4e9", "#cc79a7", "#8c6d31", "#1c2430", "#a5b52b")
BLUE, ORANGE, GREEN, RED = COLOURS[:4]
GREY = "#98a2b0"
SHADES = ((247, 250, 253), (205, 226, 243), (133, 186, 224), (48, 122, 186), (16, 61, 116))
DARK = 0.66  # from this shade on, text is white
LONGEST_LABEL = 24

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_METRICS = {"g_mean": "G-mean", "r2": "R²", "f1_macro": "macro F1", "f1_weighted": "weighted F1"}
_ACRONYMS = {"mse", "rmse", "mae", "mape", "auc", "f1"}


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def shades(levels: np.ndarray) -> np.ndarray:
    """Red, green and blue bytes for levels from 0 (pale) to 1 (dark); white for NaN."""
    stops = np.linspace(0, 1, len(SHADES))
    channels = np.stack([np.interp(levels, stops, channel) for channel in zip(*SHADES)], axis=-1)
    return np.nan_to_num(channels, nan=255).round().astype(np.uint8)


def number(value: float | None, digits: int = 4) -> str:
    """To so many significant digits, but whole numbers in full."""
    if value is None or not math.isfinite(value):
        return "–"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"


def percent(share: float | None, decimals: int = 1) -> str:
    return "–" if share is None or not math.isfinite(share) else f"{share:.{decimals}%}"


def power_of_two(exponent: float) -> str:
    return "2" + f"{round(exponent)}".translate(_SUPERSCRIPTS)


def duration(seconds: float) -> str:
    size, unit = time_unit(seconds)
    return f"{number(seconds / size, 3)} {unit}"


def time_unit(seconds: float) -> tuple[float, str]:
    """The unit in which this time reads best, and its seconds."""
    return (3600, "h") if seconds >= 10800 else (60, "min") if seconds >= 180 else (1, "s")


def metric_name(metric: str) -> str:
    return metric.upper() if metric in _ACRONYMS else _METRICS.get(metric, metric.replace("_", " "))


def short(label: str) -> str:
    """A user's label as a figure can hold it: on one line, and cut in the middle, since labels differ at either end."""
    label, half = "".join(letter if letter.isprintable() else " " for letter in label), LONGEST_LABEL // 2
    return label if len(label) <= LONGEST_LABEL else f"{label[:half]}…{label[1 - half :]}"


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def key_above(axes: Any) -> None:
    """A legend in the margin, where it hides nothing and no place has to be searched for."""
    spacing = {"borderaxespad": 0, "handletextpad": 0.3, "columnspacing": 0.8, "handlelength": 1.4}
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, fontsize=8, **spacing)
