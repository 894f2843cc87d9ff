"""The cache of machine code, tried on a small function in a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pcv
from pcv.studies.vibration.lempel_ziv import _count_phrases
from pcv.svm.fast import engine

ENTRY = """
from pcv.svm.fast.callee import answer
from pcv.svm.native.compiler import Entry, Floats2

@Entry
def call(x: float, out: Floats2):
    out[1, 2] = answer(x)
"""
CALLER = """
import numpy as np
from pcv.svm.fast.entry import call

out, was_cached = np.zeros((2, 3)), call.is_cached()
call(1.0, out)
print(was_cached, out[1, 2])
"""
CALLEE = "from pcv.svm.native.compiler import compiled\n@compiled\ndef answer(x):\n    return x + {}\n"
COMPILED, LOADED = "False 2.0\n", "True 2.0\n"


@pytest.fixture
def package(tmp_path):
    shutil.copytree(Path(pcv.__file__).parent, tmp_path / "pcv", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "pcv/svm/fast/callee.py").write_text(CALLEE.format(1))
    (tmp_path / "pcv/svm/fast/entry.py").write_text(ENTRY)
    (tmp_path / "caller.py").write_text(CALLER)
    return tmp_path


def run(package, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    command, environment = [sys.executable, "-B", "caller.py"], inherited | variables
    environment["XDG_CACHE_HOME"] = variables.get("XDG_CACHE_HOME", str(package / "home"))
    return subprocess.run(command, cwd=package, env=environment, capture_output=True, text=True, check=True).stdout


def test_the_engine_knows_when_it_is_compiled():
    engine.warm_up()
    assert engine.is_compiled()


def test_each_cpu_type_and_each_change_in_a_callee_gets_its_own_code(package):
    assert [run(package), run(package, NUMBA_CPU_NAME="generic"), run(package)] == [COMPILED, COMPILED, LOADED]
    assert len(list(package.rglob("*.code"))) == 2
    (package / "pcv/svm/fast/callee.py").write_text(CALLEE.format(5))
    assert run(package) == "False 6.0\n"


def test_unwritable_folders_fall_back_to_the_users_cache_and_then_to_none(package):
    blocked = package / "pcv/svm/native/__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    assert [run(package), run(package)] == [COMPILED, LOADED]
    assert run(package, XDG_CACHE_HOME=str(blocked / "home")) == COMPILED


def test_a_damaged_file_in_the_chosen_cache_is_compiled_again(package):
    chosen = {"NUMBA_CACHE_DIR": str(package / "chosen")}
    assert run(package, **chosen) == COMPILED
    [code] = package.rglob("*.code")
    assert code.parent == package / "chosen"
    code.write_bytes(code.read_bytes()[:-100])
    assert [run(package, **chosen), run(package, **chosen)] == [COMPILED, LOADED]


def test_numbas_own_settings_change_nothing(package):
    assert run(package, NUMBA_DISABLE_JIT="1", NUMBA_BOUNDSCHECK="1") == COMPILED


def test_code_that_does_not_compile_gives_numbas_reason(package):
    (package / "pcv/svm/fast/callee.py").write_text(CALLEE.format("'text'"))
    with pytest.raises(subprocess.CalledProcessError) as failure:
        run(package)
    assert "PcvError: numba can't compile call" in failure.value.stderr


@pytest.mark.parametrize("bits", [np.zeros((2, 4)), np.zeros((2, 8), bool)[:, ::2], np.zeros(4, bool)])
def test_an_array_of_another_type_or_layout_never_reaches_machine_code(bits):
    with pytest.raises(TypeError, match="An array of"):
        _count_phrases(bits, np.zeros((9, 4), np.int32), np.zeros(2, np.int64))


def test_a_job_loads_no_numba(tmp_path):
    job = "import sys, pcv; pcv.tune(example='iris', cost=1, gamma=1); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", job], cwd=tmp_path, text=True) == "False\n"
