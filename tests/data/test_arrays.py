import gzip

import h5py
import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from pcv.data.arrays import named_arrays
from pcv.data.load import load_dataset, load_like
from pcv.data.options import Dialect, Roles
from pcv.data.source import open_source
from pcv.errors import InputError

X = np.random.default_rng(0).normal(size=(6, 3))
Y = np.array([1, 2, 1, 2, 2, 1])


def save_npz(path, arrays):
    with path.open("wb") as file:
        np.savez(file, **arrays)


def save_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update({f"group/{name}": array for name, array in arrays.items()})


def save_matlab_73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            file[name] = np.atleast_2d(array.T)
            file[name].attrs["MATLAB_class"] = np.bytes_("double")


def save_structure(path, arrays):
    savemat(path, {"study": arrays})


@pytest.mark.parametrize("save", [save_npz, savemat, save_structure, save_hdf5, save_matlab_73])
@pytest.mark.parametrize(
    ("arrays", "target"),
    [({"X": X, "y": Y}, ()), ({"data": X.T, "Labels": Y}, ()), ({"all": np.column_stack([X, Y])}, ("last",))],
)
def test_arrays_load_under_their_usual_names(tmp_path, save, arrays, target):
    save(tmp_path / "data.mat", arrays)
    data = load_dataset(tmp_path / "data.mat", Roles(target))
    assert (data.features.tolist(), data.target.tolist()) == (X.tolist(), (Y - 1).tolist())
    assert data.schema.labels == ("1", "2")


def test_labels_may_be_text_and_other_vectors_may_take_a_role(tmp_path):
    savemat(tmp_path / "data.mat", {"X": X, "y": np.array(["ok", "worn"], object)[Y - 1], "rig": [4, 4, 5, 5, 6, 6]})
    assert load_dataset(tmp_path / "data.mat").schema.width == 3
    data = load_dataset(tmp_path / "data.mat", Roles(group="rig"))
    assert (data.schema.labels, data.groups.tolist()) == (("ok", "worn"), [0, 0, 1, 1, 2, 2])


def test_a_sparse_matrix_stays_sparse(tmp_path):
    savemat(tmp_path / "data.mat", {"X": csc_array(np.eye(6, 9)), "y": Y})
    data = load_dataset(tmp_path / "data.mat")
    assert data.schema.sparse and np.array_equal(data.features.toarray(), np.eye(6, 9))


def test_a_matrix_alone_is_enough_to_predict(tmp_path):
    np.savez(tmp_path / "training.npz", X=X, y=Y)
    np.save(tmp_path / "new.npy", X[:1])
    data, _ = load_like(tmp_path / "new.npy", load_dataset(tmp_path / "training.npz").schema)
    assert (data.features.tolist(), data.target) == (X[:1].tolist(), None)


def test_named_arrays_come_from_a_packed_matlab_file(tmp_path, saved):
    savemat(tmp_path / "signal.mat", {"drive": X[:, :1], "rpm": 1797, "remark": "text"})
    packed = saved(gzip.compress((tmp_path / "signal.mat").read_bytes()), "signal.mat.gz")
    arrays = named_arrays(open_source(packed, Dialect()))
    assert {name: array.tolist() for name, array in arrays.items()} == {"drive": X[:, 0].tolist(), "rpm": 1797}


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": X, "y": Y[:5]}, r"\(6, 3\), but y has \(5,\)"),
        ({"a": X, "b": X}, "Name the features X"),
        ({"X": X, "y": Y.astype(object)}, "could run code"),
        ({"X": np.where(X[4, 1] == X, np.inf, X), "y": Y}, "row 5, column 2: the number is infinite"),
    ],
)
def test_unusable_arrays_are_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "data.npz", **arrays)
    with pytest.raises(InputError, match=message):
        load_dataset(tmp_path / "data.npz")


def test_an_array_beyond_the_memory_is_refused_unread(tmp_path):
    with h5py.File(tmp_path / "huge.h5", "w") as file:
        file.create_dataset("X", (10**7, 10**6), float, chunks=(100, 100))
    with pytest.raises(InputError, match="GB of memory"):
        load_dataset(tmp_path / "huge.h5")
