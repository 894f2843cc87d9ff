"""pcv's own HDF5 layout. Arrays are contiguous and uncompressed, so that ranks can map them into memory."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from pcv.data.dataset import Dataset, Schema
from pcv.data.limits import check_memory
from pcv.errors import InputError

if TYPE_CHECKING:
    import h5py

FORMAT = 1
SPARSE_PARTS = ("data", "indices", "indptr")
PER_ROW = ("target", "groups", "times", "weights")


def write_dataset(group: "h5py.Group", dataset: Dataset) -> None:
    group.attrs["format"] = FORMAT
    if isinstance(dataset.features, csr_array):
        features = group.create_group("features")
        features.attrs["shape"] = dataset.features.shape
        for part in SPARSE_PARTS:
            features[part] = getattr(dataset.features, part)
    else:
        group["features"] = dataset.features
    for name in PER_ROW:
        if (values := getattr(dataset, name)) is not None:
            group[name] = values
    group["schema"] = json.dumps(dataset.schema.to_dict())
    group["notes"] = json.dumps(dataset.notes)


def holds_dataset(group: "h5py.Group") -> bool:
    return "format" in group.attrs and "schema" in group


def read_schema(group: "h5py.Group") -> Schema:
    if group.attrs["format"] > FORMAT:
        raise InputError(
            f"{group.file.filename} has format {group.attrs['format']}, and this pcv reads up to {FORMAT}. Upgrade pcv."
        )
    return Schema.from_dict(json.loads(group["schema"][()]))


def read_dataset(group: "h5py.Group", read: "Callable[[h5py.Dataset], np.ndarray] | None" = None) -> Dataset:
    """`read` turns a stored array into one in memory, for instance by mapping it; by default it is copied."""
    schema, stored, read = read_schema(group), group["features"], read or _copy
    if "shape" in stored.attrs:
        features = csr_array(tuple(read(stored[part]) for part in SPARSE_PARTS), tuple(stored.attrs["shape"]))
    else:
        features = read(stored)
    per_row = {name: read(group[name]) if name in group else None for name in PER_ROW}
    return Dataset(features, schema=schema, notes=tuple(json.loads(group["notes"][()])), **per_row)


def _copy(stored: "h5py.Dataset") -> np.ndarray:
    check_memory(stored.file.filename, stored.nbytes)
    return stored[()]
