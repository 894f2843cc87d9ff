from pathlib import Path

import pytest
from click.testing import CliRunner

from pcv.cli.prepare import command
from pcv.data.load import load_dataset
from pcv.errors import InputError


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text("a;b;grade\n1,5;7;1\n2,5;8;2\n")


def prepare(*arguments):
    return CliRunner().invoke(command, arguments, catch_exceptions=False)


def test_it_writes_the_rows_with_their_roles():
    result = prepare("rows.csv", "--target", "grade", "--drop", "b", "--model", "epsilon-svr")
    assert result.stdout == "Wrote rows.h5: 2 rows, 1 feature.\n"
    data = load_dataset(Path("rows.h5"))
    assert (data.features.tolist(), data.target.tolist()) == ([[1.5], [2.5]], [1, 2])


def test_no_file_is_replaced_unasked_and_the_source_never():
    Path("rows.h5").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        prepare("rows.csv", "--target", "last")
    with pytest.raises(InputError, match="the file to be read"):
        prepare("rows.csv", "--target", "last", "-o", "rows.csv", "--overwrite")
    with pytest.raises(InputError, match="--target"):
        prepare("rows.csv", "--overwrite")
    assert Path("rows.h5").read_text() == "mine"
    prepare("rows.csv", "--target", "last", "--overwrite")
    assert len(load_dataset(Path("rows.h5"))) == 2
