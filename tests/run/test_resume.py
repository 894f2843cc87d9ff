"""The run folder keeps what is finished, and never mixes two jobs."""

import errno
import json
import os
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from sklearn import datasets

from pcv.errors import InputError
from pcv.run import lock
from pcv.run.journal import Journal, read_records
from pcv.search import compiled

GRID = ("--cost", "1,8", "--gamma", "0.25,1", "--folds", "2")


@pytest.fixture
def data(write_table):
    return write_table(*datasets.make_classification(60, 4, random_state=0))


def test_the_same_command_finds_its_folder_and_another_gets_its_own(pcv, data):
    first = pcv("tune", data, *GRID)
    assert first.folder.name.startswith("pcv-data-")
    again = pcv("tune", data, *GRID, "--threads", "1")
    assert again.folder == first.folder
    assert again.summary["tasks"]["reused"] == again.summary["tasks"]["total"] == 7
    assert pcv("tune", data, *GRID, "--seed", "1").folder != first.folder


def test_a_journal_cut_at_any_byte_keeps_exactly_its_whole_lines(pcv, data, tmp_path):
    whole = (pcv("tune", data, *GRID, "--out", "run").folder / "journal.jsonl").read_bytes()
    records = list(read_records(tmp_path / "run"))
    (cut := tmp_path / "cut").mkdir()
    for length in range(len(whole) + 1):
        (cut / "journal.jsonl").write_bytes(whole[:length])
        assert list(read_records(cut)) == records[: whole[: length + 1].count(b"\n")]


def test_a_cut_or_spoiled_journal_resumes_to_the_same_bytes(pcv, data):
    run = pcv("tune", data, *GRID).folder
    whole, expected = (run / "journal.jsonl").read_bytes(), (run / "results.csv").read_bytes()
    ends = [place for place, byte in enumerate(whole) if byte == ord("\n")]
    cuts = {
        *np.random.default_rng(0).integers(len(whole), size=12),
        *(end + by for end in ends[:3] for by in (-1, 0, 1)),
    }
    for damaged in [*(whole[:length] for length in cuts), whole[:200] + b"\0" * 9 + whole[209:]]:
        (run / "journal.jsonl").write_bytes(damaged)
        (run / "results.csv").unlink()
        assert (pcv("tune", data, *GRID).folder / "results.csv").read_bytes() == expected
        keys = [record["key"] for record in read_records(run)]
        assert len(keys) == len(set(keys)) == 7


def test_large_results_and_saved_states_survive(tmp_path):
    journal, large = Journal(tmp_path), np.arange(100_000.0)
    journal.add("done", {"values": large})
    journal.save_state("half", {"beta": large[:5]})
    journal.close()
    journal = Journal(tmp_path)
    np.testing.assert_array_equal(journal.result("done")["values"], large)
    np.testing.assert_array_equal(journal.state("half")["beta"], large[:5])
    journal.add("half", {})
    assert not list(tmp_path.glob("work/half*"))
    (tmp_path / "work" / "done.npz").write_bytes(b"PK")
    assert journal.result("done") is None
    journal.close()


def test_edited_data_never_meets_old_results(pcv, data):
    by_name, named = pcv("tune", data, *GRID).folder, pcv("tune", data, *GRID, "--out", "run").folder
    before = (named / "results.csv").read_bytes()
    data.write_text("".join(data.read_text().splitlines(keepends=True)[:-1]))
    assert pcv("tune", data, *GRID).folder != by_name
    assert "the training data has changed" in pcv("tune", data, *GRID, "--out", "run").refusal()
    assert (named / "results.csv").read_bytes() == before
    assert pcv("tune", data, *GRID, "--out", "run", "--overwrite").summary["tasks"]["reused"] == 0


def test_a_requeued_job_goes_on_in_spite_of_overwrite(pcv, data, monkeypatch):
    pcv("tune", data, *GRID, "--overwrite")
    assert pcv("tune", data, *GRID, "--overwrite").summary["tasks"]["reused"] == 0
    monkeypatch.setenv("PCV_RESUMING", "1")
    assert pcv("tune", data, *GRID, "--overwrite").summary["tasks"]["reused"] == 7


def test_a_changed_solver_computes_again(pcv, data, monkeypatch):
    pcv("tune", data, *GRID)
    monkeypatch.setattr(compiled, "code_fingerprint", lambda module: "newer")
    ran = pcv("tune", data, *GRID)
    assert ran.summary["tasks"]["reused"] == 0
    assert "solver has changed" in ran.err


def test_another_job_is_refused_with_the_difference(pcv, data):
    pcv("tune", data, *GRID, "--out", "run")
    assert "--seed was 0 and is now 3" in pcv("tune", data, *GRID, "--out", "run", "--seed", "3").refusal()
    assert "--cost 8" in pcv("tune", data, "--cost", "1", *GRID[2:], "--out", "run").refusal()


def test_a_wider_grid_that_dies_is_not_taken_for_finished(pcv, data, monkeypatch):
    pcv("tune", data, *GRID, "--out", "run")
    monkeypatch.setattr(Journal, "add", None)
    assert pcv("tune", data, "--cost", "1,8,64", *GRID[2:], "--out", "run").status == 1
    assert "stopped" in pcv("status", "run").out


def test_a_users_files_are_never_lost(pcv, data, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "results.csv").write_text("mine")
    assert "results.csv would be lost" in pcv("tune", data, *GRID, "--out", "mine", "--overwrite").refusal()
    run = pcv("tune", data, *GRID, "--out", "run", "--test-size", "9").folder
    (run / "notes.txt").write_text("mine")
    assert "would delete" in pcv("tune", run / "data.h5", *GRID, "--out", run, "--overwrite").refusal()
    pcv("tune", data, *GRID, "--out", run, "--overwrite", "--no-refit")
    assert (run / "notes.txt").exists()
    assert not (run / "model.h5").exists()
    assert not (run / "test_predictions.csv").exists()


def test_a_full_disk_gets_a_clear_error_and_the_job_resumes(pcv, data, monkeypatch):
    expected = (pcv("tune", data, *GRID, "--out", "whole").folder / "results.csv").read_bytes()
    append = Journal._append

    def fill_up(journal, line):
        if len(journal.records) == 2:
            journal._file.write(line[:40])
            journal._file = open("/dev/full", "wb", buffering=0)  # noqa: PTH123, SIM115
        append(journal, line)

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "_append", fill_up)
        ran = pcv("tune", data, *GRID, "--out", "run")
    assert ran.status == 1
    assert os.strerror(errno.ENOSPC) in ran.err
    resumed = pcv("tune", data, *GRID, "--out", "run")
    assert resumed.summary["tasks"]["reused"] == 2
    assert (resumed.folder / "results.csv").read_bytes() == expected


def test_a_file_system_without_locks_works(pcv_process, data, tmp_path):
    source = tmp_path / "nolocks.c"
    source.write_text(
        "#include <errno.h>\n"
        "int flock(int f, int o) { errno = ENOLCK; return -1; }\n"
        "int lockf(int f, int c, long n) { errno = ENOLCK; return -1; }\n"
    )
    subprocess.run(["g++", "-x", "c", "-shared", "-fPIC", "-o", tmp_path / "nolocks.so", source], check=True)
    without = {"LD_PRELOAD": str(tmp_path / "nolocks.so")}
    plain = [sys.executable, "-c", "import h5py; h5py.File('plain.h5', 'w')"]
    assert subprocess.run(plain, cwd=tmp_path, env=os.environ | without, capture_output=True).returncode
    assert pcv_process("tune", data, *GRID, "--out", "run", env=without).status == 0
    assert pcv_process("predict", "run", data, env=without).out.startswith("prediction")


@pytest.fixture
def impatient(monkeypatch):
    for name, seconds in {"BEAT_SECONDS": 0.05, "SILENCE_SECONDS": 1.0, "DYING_SECONDS": 0.1}.items():
        monkeypatch.setattr(lock, name, seconds)


def test_a_live_job_is_refused_and_a_killed_one_is_not(pcv, data, tmp_path, impatient):
    (tmp_path / "run").mkdir()
    script = "import pathlib, pcv.run.lock as l; l.Lock(pathlib.Path('run')); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        refused = pcv("tune", data, *GRID, "--out", "run", "--overwrite")
        other.kill()
    assert f"process {other.pid} on {socket.gethostname()}" in refused.refusal()
    assert pcv("tune", data, *GRID, "--out", "run").status == 0
    assert not list((tmp_path / "run").glob("lock-*"))


def test_another_hosts_claim_holds_while_it_is_touched(tmp_path, impatient):
    claim, stop = tmp_path / "lock-far.json", threading.Event()
    claim.write_text(json.dumps({"host": "far", "pid": 1, "since": 0}))

    def beat():
        while not stop.wait(0.02):
            os.utime(claim, (time.time() - 3600,) * 2)  # that host's clock is an hour behind

    (beating := threading.Thread(target=beat)).start()
    with pytest.raises(InputError, match="on far"):
        lock.Lock(tmp_path)
    stop.set()
    beating.join()
    lock.Lock(tmp_path).release()
    assert not claim.exists()
