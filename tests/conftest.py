"""Fixtures that every folder of tests uses."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("PCV_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which the project doesn't ship."""
    if not DATA.is_dir():
        pytest.skip("the public data sets are absent: point PCV_DATA at them")
    return DATA
