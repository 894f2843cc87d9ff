import os
from pathlib import Path

import pytest

from tests.cluster.launching import BIN


@pytest.fixture(scope="session")
def mpich():
    if not (BIN / "mpiexec.hydra").exists():
        pytest.skip("the mpich wheel is not installed")
    return BIN / "mpirun"


@pytest.fixture(scope="session")
def openmpi():
    """It lies outside this environment and its mpich wheel, as a site's MPI does."""
    if "PCV_OPENMPI" not in os.environ:
        pytest.skip("Open MPI is absent: point PCV_OPENMPI at the folder that holds its bin/mpirun")
    return Path(os.environ["PCV_OPENMPI"]).resolve() / "bin" / "mpirun"


@pytest.fixture(params=["mpich", "openmpi"])
def mpirun(request):
    return request.getfixturevalue(request.param)
