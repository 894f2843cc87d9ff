"""Starts jobs as a user would, and leaves none running."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
ENVIRONMENT = {
    "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
    "PYTHONPATH": str(ROOT),
    # Open MPI, as root on a small machine; naming the transport saves it a second.
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_pml": "ob1",
}


def program(name, folder):
    return [sys.executable, "-m", "tests.cluster.programs", name, folder]


@contextmanager
def started(*command, cwd=None, **variables):
    environment = os.environ | ENVIRONMENT | {name: str(value) for name, value in variables.items()}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(list(map(str, command)), cwd=cwd, env=environment, text=True, **pipes) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                kill_tree(process.pid)


def run(*command, timeout=90, **options):
    with started(*command, **options) as process:
        return result(process, timeout)


def result(process, timeout=90):
    output = process.communicate(timeout=timeout)
    return subprocess.CompletedProcess(process.args, process.returncode, *output)


def kill_tree(pid):
    """Launchers put ranks in sessions of their own, so a process group isn't enough."""
    family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: not any(map(_is_alive, family)))


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def wait_for(condition, timeout=60, pause=0.005):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return value
