import h5py
import numpy as np
import pytest
from scipy.sparse import csr_array

from pcv.data.load import load_dataset, load_like
from pcv.data.options import Roles
from pcv.data.prepared import write_prepared
from pcv.errors import InputError

TABLE = "day,rig,w,size,colour,class\n2021-01-01,p,1,1.5,红,a\n2021-01-02,q,2,,blue,b\n2021-01-03,p,1,3.5,红,a\n"
ROLES = Roles(group="rig", weight="w")
SPARSE = "1 0:1 9:2\n-1 4:3\n2\n"


@pytest.fixture
def prepare(saved, tmp_path):
    def write(text, roles=None):
        dataset = load_dataset(saved(text), roles or Roles())
        write_prepared(tmp_path / "prepared.h5", dataset, roles or Roles())
        return dataset, tmp_path / "prepared.h5"

    return write


@pytest.mark.parametrize(("text", "roles"), [(TABLE, ROLES), (SPARSE, Roles())])
def test_a_prepared_file_gives_the_very_dataset_of_its_source(prepare, text, roles):
    source, path = prepare(text, roles)
    for stored in (load_dataset(path), load_dataset(path, roles)):
        assert (stored.schema, stored.notes, type(stored.features)) == (
            source.schema,
            source.notes,
            type(source.features),
        )
        np.testing.assert_array_equal(csr_array(stored.features).toarray(), csr_array(source.features).toarray())
        for name in ("target", "groups", "times", "weights"):
            np.testing.assert_array_equal(getattr(stored, name), getattr(source, name))


def test_arrays_can_be_mapped_from_the_file(prepare):
    source, path = prepare(TABLE, ROLES)
    with h5py.File(path) as file:
        offset = file["features"].id.get_offset()
    np.testing.assert_array_equal(np.memmap(path, float, "r", offset, source.features.shape), source.features)


@pytest.mark.parametrize(
    ("training", "test"),
    [("x,c,y\n1,p,a\n2,q,b\n3,r,c\n", "c,x,y\nr,4,c\ns,5,b\nr,6,b\n"), (SPARSE, "2 1:5 4:1\n-1 2:7 12:1\n")],
)
def test_a_prepared_test_file_is_matched_as_its_source_is(prepare, saved, training, test):
    schema = load_dataset(saved(training, "training")).schema
    stored, direct = load_like(prepare(test)[1], schema)[0], load_like(saved(test), schema)[0]
    assert (csr_array(stored.features) != csr_array(direct.features)).nnz == 0
    assert stored.target.tolist() == direct.target.tolist()


def test_classes_can_still_be_taken_as_a_quantity(prepare):
    assert load_dataset(prepare(SPARSE)[1], Roles(kind="quantity")).target.tolist() == [1, -1, 2]


def test_other_roles_a_newer_format_and_a_cut_file_are_refused(prepare, saved):
    _, path = prepare(TABLE, ROLES)
    with pytest.raises(InputError, match="prepare the source again"):
        load_dataset(path, Roles(drop=("size",)))
    with pytest.raises(InputError, match="damaged or cut short"):
        load_dataset(saved(path.read_bytes()[:1000], "cut.h5"))
    with h5py.File(path, "r+") as file:
        file.attrs["format"] = 2
    with pytest.raises(InputError, match=r"format 2.*Upgrade pcv"):
        load_dataset(path)
