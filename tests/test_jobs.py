"""The config files in jobs/ are valid for their commands."""

import tomllib
from pathlib import Path
from pkgutil import resolve_name

import pytest

from pcv.api.commands import COMMANDS

JOBS = sorted((Path(__file__).parents[1] / "jobs").glob("*.toml"))


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.stem)
def test_a_job_file_sets_something_and_shows_its_use(job):
    text = job.read_text(encoding="utf-8")
    settings = resolve_name(COMMANDS[tomllib.loads(text).get("command", "tune")].settings)
    assert settings.build({}, job) != settings()
    assert f"--config jobs/{job.name}" in text
