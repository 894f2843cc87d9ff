"""Users' files of named arrays: NumPy, MATLAB and HDF5."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, issparse, load_npz

from pcv.data.limits import check_memory, check_shape
from pcv.data.source import Source, unless_damaged
from pcv.data.spelling import Words, listing, tidy
from pcv.data.table import TARGET_NAMES, Table
from pcv.errors import InputError

_FEATURE_NAMES = ("x", "features", "data", "inputs", "fea", "instances", "instance_matrix", "x_train", "xtrain")
_TARGET_NAMES = (*TARGET_NAMES, "labels", "targets", "classes", "gnd", "label_vector", "y_train", "ytrain")


def named_arrays(source: Source) -> dict[str, np.ndarray]:
    """The dense numeric arrays of a .mat, .npz, .npy or HDF5 file, without their axes of length 1."""
    arrays = read_arrays(source).items()
    return {name: array.squeeze() for name, array in arrays if not issparse(array) and array.dtype.kind in "iufb"}


def read_arrays(source: Source) -> dict[str, Any]:
    """Every array of numbers or text, dense or sparse; the fields of a record or structure stand alone."""
    with unless_damaged(source.path):
        if source.format == "hdf5":
            found = _hdf5_arrays(source)
        elif source.format == "mat":
            from scipy.io import loadmat

            found = loadmat(source.stream(), spmatrix=False)
        else:
            found = _numpy_arrays(source)
        return dict(pair for name, array in found.items() if name[:2] != "__" for pair in _flatten(name, array))


def _numpy_arrays(source: Source) -> dict[str, Any]:
    try:
        stored = np.load(source.stream())
        if isinstance(stored, np.ndarray):
            return {"data": stored}
        return {"X": load_npz(source.stream())} if "indptr" in stored and "format" in stored else dict(stored)
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise InputError(
            f"{source.path} holds Python objects, and loading those could run code. Save them with .astype(float) or"
            " .astype(str)."
        ) from error


def _hdf5_arrays(source: Source) -> dict[str, Any]:
    import h5py

    found: dict[str, Any] = {}

    def visit(name: str, item: Any) -> None:
        kind = item.attrs.get("MATLAB_class")
        if name.startswith("#") or "MATLAB_sparse" in item.parent.attrs:
            return
        if "pandas_type" in item.attrs:
            raise InputError(f"{source.path} is in pandas' own HDF5 layout. Save the table with to_csv.")
        if "MATLAB_sparse" in item.attrs:
            shape = (int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1)
            found[name] = csc_array((item["data"][()], item["ir"][()], item["jc"][()]), shape)
        elif isinstance(item, h5py.Dataset) and item.shape and kind not in (b"char", b"cell"):
            check_memory(source.path, 8 * item.size)
            array = item.asstr()[()].astype(str) if h5py.check_string_dtype(item.dtype) else item[()]
            found[name] = array.T if kind else array  # MATLAB stores columns first

    with h5py.File(source.stream(), "r", locking=False) as file:
        file.visititems(visit)
    return found


def _flatten(name: str, array: Any) -> list[tuple[str, Any]]:
    if array.dtype.names:
        return [pair for field in array.dtype.names for pair in _flatten(f"{name}/{field}", array[field])]
    if array.dtype == object and array.size == 1 and hasattr(array.item(), "dtype"):
        return _flatten(name, array.item())
    if array.dtype == object and all(isinstance(cell, np.ndarray) and cell.size == 1 for cell in array.flat):
        array = np.array([cell.item() for cell in array.flat])  # a MATLAB cell array of labels
    return [(name, array)] if array.dtype.kind in "iufbSUM" else []


def _named(arrays: dict[str, Any], names: tuple[str, ...]) -> str | None:
    return next((found for name in names for found in arrays if found.rpartition("/")[2].casefold() == name), None)


def _is_vector(array: Any) -> bool:
    return not issparse(array) and 1 < array.size == max(array.shape, default=0)


def features_and_target(source: str, arrays: dict[str, Any]) -> tuple[str | None, Any, np.ndarray | None]:
    """The name of the matrix of features, if any; that matrix with a row per sample; and the target likewise."""
    target_name = _named(arrays, _TARGET_NAMES)
    others = {name: array for name, array in arrays.items() if name != target_name}
    matrices = {name: array for name, array in others.items() if array.ndim > 1 and not _is_vector(array)}
    matrices = {name: array for name, array in matrices.items() if max(array.shape) > 1}
    name = _named(matrices or {name: array for name, array in others.items() if array.ndim > 1}, _FEATURE_NAMES)
    if name is None and len(matrices) > 1:
        raise InputError(
            f"{source} holds the matrices {listing(list(matrices))}. Name the features X and the target y."
        )
    name = name or next(iter(matrices), None)
    if name is None:
        return None, None, None
    features = arrays[name] if arrays[name].ndim == 2 else arrays[name].reshape(len(arrays[name]), -1)
    if target_name is None:
        return name, features, None
    target = arrays[target_name]
    target = np.atleast_1d((target.toarray() if issparse(target) else target).squeeze())
    for rows in (features, features.T):
        for values in (target, target.T):
            if rows.shape[0] == len(values) and target.ndim <= 2:
                return name, rows, values
    raise InputError(
        f"{source}: {name} has the shape {features.shape}, but {target_name} has {target.shape}. They need a row for"
        " each sample."
    )


def sparse_features(source: str, features: Any) -> csr_array:
    check_shape(source, *features.shape)
    with unless_damaged(Path(source)):
        if features.format in ("csr", "csc"):
            features.check_format(full_check=True)
        matrix = csr_array(features, dtype=float)
    matrix.sum_duplicates()
    if np.isinf(matrix.data).any():
        row = np.searchsorted(matrix.indptr, np.isinf(matrix.data).argmax(), "right")
        raise InputError(f"{source}, row {row}: a number is infinite. Correct it.")
    return matrix


def _column(array: np.ndarray) -> np.ndarray | Words:
    if array.dtype.kind in "iufb":
        return array.astype(float, copy=False)
    values, codes = np.unique(array, return_inverse=True)
    texts = np.strings.decode(values, errors="replace") if array.dtype.kind == "S" else values.astype(str)
    return Words([tidy(text) for text in texts.tolist()], codes)


def _columns(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray | Words]:
    return {name: _column(array) for name, array in arrays.items()}


def target_columns(target: np.ndarray | None) -> dict[str, np.ndarray | Words]:
    return _columns({} if target is None else {"y": target} if target.ndim == 1 else _numbered(target, "y"))


def array_table(source: str, arrays: dict[str, Any]) -> Table:
    """A matrix with its target and other columns, or else the longest vectors side by side."""
    name, features, target = features_and_target(source, arrays)
    vectors = {key: array.ravel() for key, array in arrays.items() if _is_vector(array) and key != name}
    if name is None and not vectors:
        raise InputError(f"{source} holds no array of rows. Save the features as X and the target as y.")
    if issparse(features):
        raise InputError(f"{source} holds a sparse matrix, but a table with columns is needed here.")
    count = len(features) if name else max(map(len, vectors.values()))
    if not count:
        raise InputError(f"{source} has no rows.")
    check_shape(source, count, features.shape[1] if name else len(vectors))
    target_name = _named(arrays, _TARGET_NAMES)
    beside = {key.rpartition("/")[2]: vector for key, vector in vectors.items() if len(vector) == count}
    if name is None:
        columns, declared, spare = _columns(beside), tuple(filter(None, [_named(beside, _TARGET_NAMES)])), {}
    else:
        spare = {key: vector for key, vector in beside.items() if key.casefold() not in _TARGET_NAMES}
        targets = target_columns(target)
        columns, declared = _columns(_numbered(features, "")) | targets | _columns(spare), tuple(targets)
    unread = [key for key in arrays if key not in (name, target_name) and key.rpartition("/")[2] not in beside]
    return Table(
        source,
        columns,
        np.arange(1, count + 1),
        has_header=name is None,
        target=declared,
        notes=(f"Passed over the arrays {listing(unread)}.",) if unread else (),
        spare=frozenset(spare),
        line_word="row",
    )


def _numbered(matrix: np.ndarray, prefix: str) -> dict[str, np.ndarray]:
    return {f"{prefix}{place + 1}": column for place, column in enumerate(matrix.T)}
