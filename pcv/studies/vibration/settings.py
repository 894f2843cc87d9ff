"""The settings of `pcv extract-features`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pcv.run import values
from pcv.run.settings import JobSettings, setting

FEATURES = ("lempel-ziv", "wavelet", "segment")

Labelled = tuple[str, Path]  # an empty label leaves it to the file's name


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | Path) else list(value)


def _labelled(item: Any) -> Labelled:
    if isinstance(item, str) and "=" in item and not values.path(item).exists():
        item = item.split("=", 1)
    label, file = ("", item) if isinstance(item, str | Path) else item
    if not str(file):
        raise ValueError(f"{label}= names no file. Write LABEL=FILE, without spaces.")
    return str(label).strip(), values.path(file)


def _recordings(value: Any) -> tuple[Labelled, ...]:
    """Files, LABEL=FILE, pairs of the two, or a table of each label's files."""
    if isinstance(value, Mapping):
        value = [(label, file) for label, files in value.items() for file in _listed(files)]
    return tuple(map(_labelled, _listed(value)))


@dataclass(frozen=True, kw_only=True)
class ExtractionSettings(JobSettings):
    """Turn raw vibration RECORDINGS into a table of features, with a row for each window.

    A recording is a CSV, MATLAB, NumPy or HDF5 file of one or more channels. Its label is its file's name, or give
    LABEL=FILE. FILE may be a pattern, such as worn=worn_*.csv, or a folder, whose name labels the files in it.

    `pcv tune` and `pcv compare` read the table as it is, and keep neighbouring windows in one fold.
    """

    command: ClassVar[str] = "extract-features"
    unused: ClassVar[tuple[str, ...]] = ("seed", "date_format")

    recordings: tuple[Labelled, ...] = setting((), "The files.", _recordings, role="input", argument="many")
    output: Path | None = setting(
        None, "Write the table here, as well as in the run folder.", values.path, "FILE", role="local", short="-o"
    )
    channels: tuple[str, ...] = setting(
        (), "By name, part of a name or number. [default: those that every file has]", values.names, "CHANNELS"
    )
    features: tuple[str, ...] = setting(
        tuple(sorted(FEATURES)), "[default: all]", values.several(values.choice(*FEATURES)), ",".join(FEATURES)
    )
    window: int = setting(1920, "Samples in a window. [default: 1920]", values.whole(2), "N")
    step: int | None = setting(
        None, "Samples from one window's start to the next. [default: a window]", values.whole(1), "N"
    )
    wavelet: str = setting("db4", "A discrete wavelet, as PyWavelets names it. [default: db4]", metavar="NAME")
    levels: int = setting(4, "Wavelet levels, which give N+1 bands. [default: 4]", values.whole(1), "N")
    slices: int = setting(30, "Time slices in a window. [default: 30]", values.whole(2), "N")
    stretches: int | None = setting(
        None, "Cut each recording into N groups for the folds. [default: enough for 5 a label]", values.whole(1), "N"
    )
