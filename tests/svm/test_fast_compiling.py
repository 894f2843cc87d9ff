"""The cache of machine code, tried on a small function in a copy of the compiler."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pcv.svm.native
from pcv.svm.fast import engine

CALLER = """
from numba import types
from svm.fast.callee import answer
from svm.native.compiler import Entry

def call(x):
    return answer(x)

entry = Entry(call, (types.int64,))
print(entry.is_cached(), entry(1))
"""
CALLEE = "from svm.native.compiler import compiled\n@compiled\ndef answer(x):\n    return x + {}\n"


@pytest.fixture
def package(tmp_path):
    native = Path(pcv.svm.native.__file__).parent
    shutil.copytree(native, tmp_path / "svm" / "native", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "svm" / "fast").mkdir()
    (tmp_path / "svm" / "fast" / "callee.py").write_text(CALLEE.format(1))
    (tmp_path / "caller.py").write_text(CALLER)
    return tmp_path


def run(package, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    command, environment = [sys.executable, "-B", "caller.py"], inherited | variables
    return subprocess.run(command, cwd=package, env=environment, capture_output=True, text=True, check=True).stdout


def test_the_engine_knows_when_it_is_compiled():
    engine.warm_up()
    assert engine.is_compiled()


def test_each_cpu_type_and_each_change_in_a_callee_gets_its_own_code(package):
    assert [run(package), run(package, NUMBA_CPU_NAME="generic"), run(package)] == ["False 2\n"] * 2 + ["True 2\n"]
    assert len(list(package.rglob("*.nbi"))) == 2
    (package / "svm" / "fast" / "callee.py").write_text(CALLEE.format(5))
    assert run(package) == "False 6\n"


def test_unwritable_folders_fall_back_to_the_users_cache_and_then_to_none(package):
    (package / "__pycache__").touch()  # a file in the folder's place stops even root
    home = {"HOME": str(package / "home"), "XDG_CACHE_HOME": str(package / "home")}
    assert [run(package, **home), run(package, **home)] == ["False 2\n", "True 2\n"]
    assert run(package, **dict.fromkeys(home, str(package / "__pycache__" / "home"))) == "False 2\n"
