"""Rows and splits that the master writes once and every worker maps, so that a node holds one copy."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

from pcv.data.dataset import Dataset
from pcv.data.digest import digest
from pcv.data.files import replacing
from pcv.data.hdf5 import read_dataset, write_dataset
from pcv.data.splits import Split


def fingerprint(dataset: Dataset) -> str:
    return digest(dataset.features, dataset.target, dataset.groups, dataset.times, dataset.weights, dataset.schema)


# A handle's repr leaves out where its file lies, so that a moved run folder still resumes.
@dataclass(frozen=True)
class SharedData:
    path: Path = field(repr=False)
    fingerprint: str
    width: float  # stored values in an average row
    classes: int  # 0 for a quantity
    spread: float = 1.0  # a quantity's standard deviation


@dataclass(frozen=True)
class SharedSplit:
    path: Path = field(repr=False)
    neighbours: str = field(repr=False)  # the fingerprint of all the splits in its file
    start: int = field(repr=False)  # where its training rows, then its held-out rows, begin
    fingerprint: str
    train_size: int
    held_out_size: int


def data_handle(path: Path, dataset: Dataset) -> SharedData:
    width, classes = dataset.features.size / len(dataset), len(dataset.schema.labels)
    return SharedData(path, fingerprint(dataset), width, classes, 1.0 if classes else float(dataset.truth.std()) or 1.0)


def split_handles(path: Path, splits: Sequence[Split]) -> tuple[SharedSplit, ...]:
    starts = np.cumsum([0] + [len(split.train) + len(split.held_out) for split in splits])
    own = [digest(*(np.asarray(rows, np.int64) for rows in split)) for split in splits]
    all_of = digest(own)
    return tuple(SharedSplit(path, all_of, int(starts[n]), own[n], *map(len, split)) for n, split in enumerate(splits))


def write_shared(path: Path, dataset: Dataset | None, splits: Sequence[Split]) -> None:
    with replacing(path) as draft, h5py.File(draft, "w", locking=False) as file:
        if dataset is not None:
            write_dataset(file, dataset)
        file["split_sizes"] = np.array([tuple(map(len, split)) for split in splits], np.int64).reshape(-1, 2)
        file["split_rows"] = np.concatenate([np.empty(0), *(rows for split in splits for rows in split)]).astype("i4")


def _mapped(stored: h5py.Dataset) -> np.ndarray:
    if not stored.size:
        return np.empty(stored.shape, stored.dtype)
    # Copy-on-write pages are shared like read-only ones, and numba needs no second, read-only signature.
    return np.asarray(np.memmap(stored.file.filename, stored.dtype, "c", stored.id.get_offset(), stored.shape))


def map_dataset(path: Path) -> Dataset:
    with h5py.File(path, "r", locking=False) as file:
        return read_dataset(file, _mapped)


def map_split_rows(path: Path) -> np.ndarray:
    with h5py.File(path, "r", locking=False) as file:
        return _mapped(file["split_rows"])


def cut_split(split_rows: np.ndarray, handle: SharedSplit) -> Split:
    rows = split_rows[handle.start : handle.start + handle.train_size + handle.held_out_size].astype(np.int64)
    return Split(rows[: handle.train_size], rows[handle.train_size :])
