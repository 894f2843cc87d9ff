import subprocess
import sys
from pathlib import Path

import pytest

from pcv.errors import InputError
from pcv.run import values
from pcv.run.tune_settings import TuneSettings


def test_flags_override_a_config_file_and_its_alternatives(tmp_path):
    (config := tmp_path / "job.toml").write_text('data = "a.csv"\nlog2c = [0, 4, 2]\ngamma = [2, 1]\ntest-size = 0.2\n')
    stored = TuneSettings.build({}, config)
    assert (stored.data, stored.cost, stored.gamma) == (tmp_path / "a.csv", (1, 4, 16), (1, 2))
    changed = TuneSettings.build({"cost": "3", "test": "t.csv", "example": "iris", "folds": None}, config)
    assert (changed.cost, changed.test, changed.test_size, changed.data) == ((3,), Path("t.csv"), None, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gama = 1", "job.toml: there is no setting 'gama'. Did you mean gamma?"),
        ("folds = 2.5", "not a whole number"),
        ("folds =", "line 1"),
        ("no-refit = 'yes'", "neither true nor false"),
        ("command = 'forecast'", "pcv forecast"),
        ("tree = ['a', 'b', 'c']", "every node needs two"),
    ],
)
def test_a_bad_config_file_is_explained(tmp_path, text, message):
    (config := tmp_path / "job.toml").write_text(text + "\n")
    with pytest.raises(InputError) as raised:
        TuneSettings.build({}, config)
    assert message in str(raised.value)


def test_values_are_read_as_people_write_them():
    assert values.powers_of_two("3,-1,-2") == values.powers_of_two("3,-1,2") == (8, 2, 0.5)
    assert len(values.powers_of_two("0,0.3,0.1")) == 4
    assert [values.size(text) for text in ("1G", "1.5gb", "500", "64KiB")] == [2**30, 3 * 2**29, 500 * 2**20, 2**16]
    assert values.class_weights("a=b=2, -1=3") == (("-1", 3), ("a=b", 2))


@pytest.mark.parametrize("arguments", [["--help"], ["tune", "--help"], ["predict", "--help"]])
def test_help_loads_next_to_nothing(arguments):
    script = f"import sys; from pcv.cli.main import run; run({arguments}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "Usage:" in loaded
    assert not {"numpy", "pandas", "numba", "h5py", "mpi4py"} & set(loaded)
