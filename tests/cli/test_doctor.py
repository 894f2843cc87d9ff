import sys

import pytest

from pcv.cli.main import run
from tests.cluster import launching


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def test_a_machine_without_mpi_is_healthy(path, capsys):
    assert run(["doctor", "--compile"]) == 0
    report = capsys.readouterr().out
    assert "No mpirun on PATH" in report
    assert "the compile cache is warm" in report
    assert "one thread a worker" in report


def test_an_mpirun_that_starts_copies_of_rank_0_is_a_problem(path):
    (path / "mpirun").write_text('#!/bin/sh\nshift 2\nSLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 exec "$@"\n')
    (path / "mpirun").chmod(0o755)
    job = launching.run(sys.executable, "-m", "pcv", "doctor", PATH=path)
    assert job.returncode == 1
    assert "each would run the whole job" in job.stdout


def test_a_working_mpirun_is_named_with_its_library():
    job = launching.run("pcv", "doctor")
    assert job.returncode == 0, job.stdout
    assert "mpirun starts ranks that connect through MPICH" in job.stdout
