"""Reads recordings, and finds the same channels in each, though their names may differ from file to file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pcv.data.arrays import named_arrays
from pcv.data.options import GROUP_COLUMN, Dialect
from pcv.data.source import ARRAY_FORMATS, open_source
from pcv.data.spelling import counted, listing, name_key
from pcv.data.tables import table_from_source
from pcv.errors import InputError

_MOST_IN_A_MATRIX = 256  # channels; a wider matrix is something else, such as a spectrogram
_LABEL_NAMES = ("label", "class", "target")


@dataclass(frozen=True)
class Recording:
    path: Path
    samples: dict[str, np.ndarray]  # by channel, as the table of features will name it
    originals: dict[str, str]  # each channel's name in the file
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(next(iter(self.samples.values())))

    def named(self, names: dict[str, str]) -> "Recording":
        """Just these channels, each under the name that is its key."""
        samples = {new: self.samples[old] for new, old in names.items()}
        return replace(self, samples=samples, originals={new: self.originals[old] for new, old in names.items()})


def read_recordings(paths: Sequence[Path], wanted: Sequence[str], dialect: Dialect) -> list[Recording]:
    """All with the same channels, in one order."""
    recordings = [_read(path, wanted, dialect) for path in paths]
    if common := [name for name in recordings[0].samples if all(name in each.samples for each in recordings)]:
        return [_noting_others(recording, common).named({name: name for name in common}) for recording in recordings]
    if all(len(recording.samples) == 1 for recording in recordings):
        return [recording.named({"signal": next(iter(recording.samples))}) for recording in recordings]
    kinds = {tuple(recording.samples): recording for recording in reversed(recordings)}
    held = "; ".join(f"{each.path} has {listing(list(each.originals.values()))}" for each in [*kinds.values()][:3])
    raise InputError(f"no channel is in every recording: {held}. Choose with --channels, by part of a name or number.")


def _noting_others(recording: Recording, common: list[str]) -> Recording:
    others = [name for name in recording.samples if name not in common]
    notes = [f"Left out channel {listing([name])}, which not every recording has." for name in others]
    return replace(recording, notes=(*recording.notes, *notes))


def _read(path: Path, wanted: Sequence[str], dialect: Dialect) -> Recording:
    source, notes = open_source(path, dialect), list[str]()
    if source.format in ARRAY_FORMATS:
        vectors = _vectors(named_arrays(source))
        names, numeric, numbers = list(vectors), list(vectors), vectors.__getitem__
    else:
        table = table_from_source(source, dialect)
        if GROUP_COLUMN in table.columns:
            raise InputError(f"{path} is a table of features, not a recording. Leave it out.")
        names, numeric, numbers = list(table.columns), list(filter(table.is_numeric, table.columns)), table.numbers
        notes += [f"{path}: {note}" for note in table.notes]
    if wanted:
        originals = {f"channel{word}" if word.isdecimal() else word: _find(path, names, word) for word in wanted}
        if len(set(originals.values())) < len(wanted):
            raise InputError(f"--channels names a channel of {path} twice. Give each once.")
    else:
        signals = _signals({name: numbers(name) for name in _of_this_file(path, numeric)})
        if not signals:
            raise InputError(f"{path} holds no signal: no column or array of numbers that rise and fall.")
        originals = dict(zip(_plain_names(signals), signals))
        if others := [name for name in names if name not in signals]:
            notes.append(f"Left out {listing(others)}: not taken for signals. --channels chooses.")
    samples = {name: np.ascontiguousarray(numbers(original), float) for name, original in originals.items()}
    if len({len(values) for values in samples.values()}) > 1:
        lengths = [f"{originals[name]} has {counted(len(values), 'sample')}" for name, values in samples.items()]
        raise InputError(f"{path}: the channels differ in length ({listing(lengths)}). Choose with --channels.")
    return Recording(path, samples, originals, tuple(notes))


def _vectors(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Time runs along a matrix's longer side."""
    vectors = {}
    for name, array in arrays.items():
        if array.ndim == 1:
            vectors[name] = array
        elif array.ndim == 2 and min(array.shape) <= _MOST_IN_A_MATRIX:
            rows = array.T if len(array) > array.shape[1] else array
            vectors |= {f"{name}_{place}": row for place, row in enumerate(rows, 1)}
    return vectors


def _signals(columns: dict[str, np.ndarray]) -> list[str]:
    """The long ones that vibrate. A clock or a counter only rises, but for the rare wrap or reset."""

    def vibrates(values: np.ndarray) -> bool:
        rises, falls = np.count_nonzero(values[1:] > values[:-1]), np.count_nonzero(values[1:] < values[:-1])
        return bool(100 * min(rises, falls) > max(rises, falls))

    found = {name: len(each) for name, each in columns.items() if name_key(name) not in _LABEL_NAMES and vibrates(each)}
    return [name for name, length in found.items() if 2 * length > max(found.values())]


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name_key(name))


def _plain_names(names: list[str]) -> list[str]:
    """Without a numbered prefix that they share: X097_DE_time and run12/acc name their recording too."""
    parts = [re.fullmatch(r"([^\W\d]*\d+)[_/ .-](.*[^\W\d].*)", name) for name in names]
    if len({part and part[1] for part in parts}) == 1:
        names = [part[2] if part else name for part, name in zip(parts, names)]
    return [f"channel{name}" if name.isdecimal() else name for name in names]


def _find(path: Path, names: list[str], wanted: str) -> str:
    """By name, number, or whole words of a name."""
    found = [name for name in names if name == wanted] or [name for name in names if _words(name) == _words(wanted)]
    if not found and wanted.isdecimal():
        found = names[int(wanted) - 1 : int(wanted)] if int(wanted) else []
    elif not found:
        found = [name for name in names if set(_words(wanted)) <= set(_words(name))]
    if len(found := _of_this_file(path, found)) == 1:
        return found[0]
    if found:
        raise InputError(f"--channels: in {path}, {wanted!r} may be any of {listing(found)}. Give more of the name.")
    raise InputError(f"--channels: {path} has no channel {wanted!r}. It has {listing(names, 40) or 'none'}.")


def _of_this_file(path: Path, names: list[str]) -> list[str]:
    """A saved workspace may hold an earlier recording too: in 99.mat, X099_DE_time is meant and X098_DE_time not."""
    number = re.match(r"\d+", path.name)
    return [name for name in names if number and name.startswith(f"X{number[0]:0>3}_")] or names
