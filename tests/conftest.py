"""Fixtures that every folder of tests uses."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

DATA = Path(os.environ.get("PCV_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which the project doesn't ship."""
    if not DATA.is_dir():
        pytest.skip("the public data sets are absent: point PCV_DATA at them")
    return DATA


@dataclass
class Ran:
    """A finished command."""

    status: int
    out: str
    err: str

    @property
    def folder(self):
        assert self.status == 0, self.err
        return Path(self.out.rpartition("Run folder: ")[2].strip())

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text(encoding="utf-8"))

    def table(self, name="results.csv", **options):
        import pandas as pd

        return pd.read_csv(self.folder / name, **options)

    def refusal(self):
        """The message of a clean refusal."""
        assert self.status == 2, self.err
        assert "Traceback" not in self.err
        return self.err


@pytest.fixture
def pcv(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, in an empty folder. Reports are slow, so they are drawn only on request."""
    from pcv.api import job
    from pcv.cli.main import run

    monkeypatch.chdir(tmp_path)

    def call(*arguments, report=False):
        capsys.readouterr()
        with monkeypatch.context() as patch:
            if not report:
                patch.setattr(job, "_draw_report", lambda session: None)
            status = run([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return call


@pytest.fixture
def pcv_process(tmp_path):
    """Runs a command line as users do, under `mpirun -n RANKS` if asked, in the same folder as `pcv`."""
    programs = Path(sys.executable).parent

    def call(*arguments, ranks=None, env=None, timeout=180):
        launcher = [programs / "mpirun", "-n", ranks] if ranks else []
        command = [str(word) for word in [*launcher, programs / "pcv", *arguments]]
        environment = os.environ | (env or {})
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=timeout)
        return Ran(done.returncode, done.stdout, done.stderr)

    return call


@pytest.fixture
def write_table(tmp_path):
    """Writes features x1, x2, ... and a column `target` (or further named columns) as CSV."""

    def write(features, target=None, name="data.csv", **more):
        import pandas as pd

        table = pd.DataFrame(features, columns=[f"x{n + 1}" for n in range(features.shape[1])])
        table.assign(**more, **({} if target is None else {"target": target})).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write
