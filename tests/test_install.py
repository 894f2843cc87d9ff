"""pcv runs when installed outside the checkout. Its dependencies come from this environment, to spare the network."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's package, as a git repository of its own."""
    copy = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "pcv", copy / "pcv", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m", "All"],
    ):
        call("git", *words, cwd=copy)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_example(repository, tmp_path, source):
    pip = [sys.executable, "-m", "pip"]
    package = f"git+{repository.as_uri()}"
    if source == "wheel":
        call(*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, repository)
        [package] = tmp_path.glob("*.whl")
    call(*pip, "install", "--no-deps", "--no-build-isolation", "--target", tmp_path / "site", package)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert call(sys.executable, "-c", "import pcv; print(pcv.__file__)", **options).startswith(str(tmp_path))
    mpirun = Path(sys.executable).with_name("mpirun")
    out = call(mpirun, "-n", 3, tmp_path / "site/bin/pcv-tune", "--example", "wine", "--out", "run", **options)
    assert float(out.partition("accuracy: ")[2].split()[0]) > 0.95
    assert "<svg" in (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert "#SBATCH" in call(tmp_path / "site/bin/pcv", "submit", "--dry-run", "--", "pcv-tune", "data", **options)
