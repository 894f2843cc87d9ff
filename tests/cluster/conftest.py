import os
import shutil
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.cluster.launching import BIN, run, started
from tests.cluster.searches import Search


@pytest.fixture(scope="session")
def mpich():
    if not (BIN / "mpiexec.hydra").exists():
        pytest.skip("the mpich wheel is not installed")
    return BIN / "mpirun"


@pytest.fixture(scope="session")
def openmpi():
    """It lies outside this environment and its mpich wheel, as a site's MPI does."""
    if not os.environ.get("PCV_OPENMPI"):
        pytest.skip("Open MPI is absent: point PCV_OPENMPI at the folder that holds its bin/mpirun")
    return Path(os.environ["PCV_OPENMPI"]).resolve() / "bin" / "mpirun"


@pytest.fixture(params=["mpich", "openmpi"])
def mpirun(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def namespaces():
    if not (shutil.which("ip") and shutil.which("unshare")) or run("unshare", "--net", "--mount", "true").returncode:
        pytest.skip("several nodes on one machine need iproute2, and root with the right to make namespaces")


@pytest.fixture(scope="session")
def slurm_shell(namespaces):
    """The words that put a command on the head node of a real two-node Slurm."""
    if not all(map(shutil.which, ["slurmctld", "slurmd", "munged"])):
        pytest.skip("Slurm is absent: install slurm-wlm and munge")
    private = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
    script = Path(__file__).with_name("slurm_up.sh")
    # A socket's path must be short, which pytest's own folders are not.
    with tempfile.TemporaryDirectory() as folder, started(*private, script, folder) as cluster:
        assert cluster.stdout.readline() == "ready\n", cluster.stderr.read()
        first = psutil.Process(cluster.pid).children()[0].pid
        yield [
            "nsenter",
            f"--target={first}",
            "--net",
            "--mount",
            "--uts",
            "--pid",
            "env",
            f"SLURM_CONF={folder}/slurm.conf",
        ]


@pytest.fixture(scope="session")
def search(tmp_path_factory):
    """Many tasks, a few seconds in all."""
    return Search(tmp_path_factory.mktemp("search"), 1500, "--log2c=-3,3,2", "--folds=10", "--repeats=3")


@pytest.fixture(scope="session")
def long_fits(tmp_path_factory):
    """One cell, whose refit takes seconds."""
    flags = "--cost=1e4", "--gamma=4", "--folds=2", "--mem-per-rank=64M", "--threads=1"
    return Search(tmp_path_factory.mktemp("long"), 14_000, *flags)
