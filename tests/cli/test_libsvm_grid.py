"""`pcv libsvm-grid`, against LIBSVM's own programs where they are installed."""

import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file, make_classification, make_friedman1

from pcv.errors import Stopped
from pcv.search.session import Session

needs_libsvm = pytest.mark.skipif(
    not (shutil.which("svm-grid") and shutil.which("svm-train")), reason="LIBSVM's programs are not installed"
)
# Most tests need no picture, and a tight tolerance leaves no row in doubt.
PLAIN = ["-gnuplot", "null", "-e", "1e-7"]
SMALL = [*PLAIN, "-log2c", "-1,3,2", "-log2g", "-1,-5,-2"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = make_classification(83, 6, n_informative=4, n_classes=3, flip_y=0.1, random_state=0)
    X = np.where(abs(X) > 1.2, X / 4, 0)
    dump_svmlight_file(X, np.array([7, 2, 5])[y], "three", zero_based=False)
    dump_svmlight_file(X, np.where(y == y[0], -1, 1), "two", zero_based=False)
    dump_svmlight_file(*make_friedman1(61, 5, random_state=0), "quantity", zero_based=False)


def listing():
    return sorted(path.name for path in Path().iterdir() if path.name not in ("two", "three", "quantity"))


@needs_libsvm
@pytest.mark.parametrize(
    "arguments",
    [
        "-log2c -5,7,2 -log2g 3,-5,-2 three",
        "-log2c -8,-4,1 -log2g -9,-7,1 -v 3 two",  # every cell ties
        "-log2c 0,0.3,0.1 -log2g null -w-1 3 -w1 0.5 -m 300 -h 0 -q two",
        "-log2c null -t 1 -d 2 -r 1 -v 4 three",
        "-log2c 2,4,2 -log2g null -v 99 two",  # more folds than rows
        "-log2c 0,4,2 -log2g 0,1,1 -t 0 three",
        "-s 1 -n 0.4 -log2c null -log2g -2,0,1 two",
    ],
)
def test_prints_and_writes_what_grid_py_does(pcv, arguments):
    common = ["-svmtrain", shutil.which("svm-train"), *PLAIN, *arguments.split()]
    expected = subprocess.check_output(["svm-grid", "-out", "expected", *common], text=True)
    assert pcv("libsvm-grid", *common).out == expected
    assert Path(f"{common[-1]}.out").read_text() == Path("expected").read_text()


@needs_libsvm
def test_resumes_grid_pys_file_as_grid_py_does(pcv):
    grid_py = ["svm-grid", "-svmtrain", shutil.which("svm-train")]
    subprocess.run([*grid_py, *PLAIN, "-log2c", "1,5,4", "-log2g", "-1,-3,-2", "two"], check=True)
    shutil.copy("two.out", "expected")
    expected = subprocess.check_output([*grid_py, "-resume", "expected", "-out", "expected", *SMALL, "two"], text=True)
    assert pcv("libsvm-grid", *SMALL, "-resume", "two").out == expected
    assert Path("two.out").read_text() == Path("expected").read_text()


@needs_libsvm
@pytest.mark.parametrize("options", ["-log2p -3,-1,2", "-s 3 -p 0.3", "-s 3 -log2p null", "-s 4"])
def test_regression_gives_svm_trains_error(pcv, options):
    last = pcv("libsvm-grid", *SMALL, *options.split(), "quantity").out.splitlines()[-1].split()
    flags = [word for flag, value in zip(["-c", "-g", "-p"], last[:-1]) for word in (flag, value)]
    command = ["svm-train", "-s", "4" if options == "-s 4" else "3", "-v", "5", "-e", "1e-7", *flags, "quantity"]
    error = re.search(r"Mean squared error = (\S+)", subprocess.check_output(command, text=True))[1]
    assert float(last[-1]) == pytest.approx(float(error), rel=1e-4)
    assert len(last) == (3 if options.endswith(("null", "4")) else 4)


def test_the_default_grids_and_files(pcv):
    Path("elsewhere").mkdir()
    ran = pcv("libsvm-grid", Path("two").rename("elsewhere/two"))
    lines = Path("two.out").read_text().splitlines()
    assert len(lines) == 110 and lines[0].startswith("log2c=5 log2g=-7 rate=")
    cost, gamma, rate = map(float, ran.out.splitlines()[-1].split())
    assert f"log2c={np.log2(cost):g} log2g={np.log2(gamma):g} rate={rate}" in lines
    assert rate == max(float(line.split("=")[-1]) for line in lines)
    assert Path("two.png").read_bytes().startswith(b"\x89PNG")

    last = pcv("libsvm-grid", "-s", 3, "-v", 2, "quantity").out.splitlines()[-1]
    table = np.array(
        re.findall(r"log2c=(\S+) log2g=(\S+) log2p=(\S+) mse=(\S+)", Path("quantity.out").read_text()), float
    )
    assert len(table) == 8 * 9 * 8
    *exponents, error = table[table[:, 3].argmin()]
    assert list(map(float, last.split())) == [*np.exp2(exponents), error]
    assert listing() == ["elsewhere", "quantity.out", "two.out", "two.png"]


def test_null_writes_nothing_and_a_failed_picture_costs_nothing(pcv):
    expected = pcv("libsvm-grid", *SMALL, "-out", "null", "two").out
    assert listing() == []
    ran = pcv("libsvm-grid", *SMALL[2:], "-png", "missing/two.png", "two")
    assert (ran.status, ran.out) == (0, expected)
    assert "could not be drawn" in ran.err


def test_out_may_be_a_stream_that_leads_to_a_log(pcv):
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        assert pcv("libsvm-grid", *SMALL, "-out", f"/dev/fd/{log.fileno()}", "two").status == 0
    assert re.fullmatch(r"earlier\n(log2c=.*\n){9}", Path("log").read_text())


def test_a_line_cut_short_is_scored_again(pcv):
    expected = pcv("libsvm-grid", *SMALL, "two").out
    whole = Path("two.out").read_text()
    Path("two.out").write_text(whole[: whole.rindex("=") + 2])
    assert pcv("libsvm-grid", "-resume", *SMALL, "two").out == expected.replace("[local]", "[resumed]", 8)
    assert pcv("libsvm-grid", "-resume", *SMALL, "two").out == expected.replace("[local]", "[resumed]")


def test_a_stopped_search_keeps_its_finished_cells(pcv, monkeypatch):
    expected = pcv("libsvm-grid", *SMALL, "-out", "whole", "two").out
    run = Session.run

    def stop_after_one_gamma(session, tasks, *rest):
        run(session, tasks[:5], *rest)
        raise Stopped("stopped")

    with monkeypatch.context() as patch:
        patch.setattr(Session, "run", stop_after_one_gamma)
        assert pcv("libsvm-grid", *SMALL, "two").status == 75
    assert len(Path("two.out").read_text().splitlines()) == 3
    assert pcv("libsvm-grid", "-resume", *SMALL, "two").out.split()[-1] == expected.split()[-1]
    assert sorted(Path("two.out").read_text().splitlines()) == sorted(Path("whole").read_text().splitlines())
    assert listing() == ["two.out", "whole"]


def test_a_killed_search_resumes_under_mpirun(pcv, pcv_process):
    arguments = ["libsvm-grid", "-gnuplot", "null", "-log2c", "0,2,2", "-log2g", "0,-9.9,-0.1", "--threads", "1", "two"]
    expected = pcv(*arguments[:-1], "-out", "null", "two").out
    Path("two.out").write_text("log2c=0.0 log2g=0.0 rate=100.0\n")  # of some other search
    with subprocess.Popen([Path(sys.executable).with_name("pcv"), *arguments]) as process:
        while process.poll() is None and not any(
            path.stat().st_size > 2000 for path in Path().glob(".*/journal.jsonl")
        ):
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    ran = pcv_process(*arguments[:-1], "-resume", "two", ranks=2)
    assert "Resuming" in ran.err
    assert ran.out == expected
    assert listing() == ["two.out"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-log2x 1,2,1 two", "no option -log2x. Did you mean -log2"),
        ("-log2c 1,5 two", "begin,end,step"),
        ("-log2c 1,5,0 two", "doesn't lead from 1 to 5"),
        ("-log2g 3,-15,2 two", "doesn't lead from 3 to -15"),
        ("-log2c 0,9,1e-9 two", "more than the limit"),
        ("-log2c null -log2g null two", "can't all be null"),
        ("-c 4 two", "Use -log2c"),
        ("-s 2 two", "no one-class SVM"),
        ("-s 0 -log2p 0,1,1 two", "Use -s 3"),
        ("-b 1 two", "-b 1"),
        ("-w3 2 two", "no class 3"),
        ("two -v 3", "data file last"),
        ("-v two", "-v needs a value"),
        ("-out ./two two", "would overwrite two"),
        ("-png two.out two", "would overwrite two.out"),
        ("-out missing/file two", "-out missing/file: No such file"),
        ("-resume missing two", "-resume: missing"),
        ("-resume -log2g null two", "two.out, line 1: it has log2c, log2g, rate"),
        ("-out two.out missing", "missing"),
    ],
)
def test_refusals_lose_nothing(pcv, arguments, message):
    Path("two.out").write_text("log2c=1 log2g=1 rate=50.0\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in pcv("libsvm-grid", *arguments.split()).refusal()
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_infeasible_nu_is_explained(pcv):
    assert "ν is infeasible" in pcv("libsvm-grid", *SMALL, "-s", 1, "-n", 0.99, "two").refusal()
    assert listing() == ["two.out"]
