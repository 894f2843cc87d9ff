"""pcv-tune itself, on ranks that are signalled and killed."""

import json
import random
import signal
import time

import psutil
import pytest

from tests.cluster.launching import kill_tree, result, run, started, wait_for
from tests.cluster.searches import journalled, last_save, write_noisy_classes


@pytest.mark.parametrize("ranks", [1, 2, 8])
def test_any_number_of_ranks_gives_the_result_of_threads(mpich, search, tmp_path, ranks):
    job = run(mpich, "-n", ranks, *search.command(tmp_path))
    assert job.returncode == 0, job.stderr
    assert job.stdout.replace(str(tmp_path), "") == search.output
    assert (len({record["rank"] for record in search.assert_finished(tmp_path)}) > 1) == (ranks > 1)
    assert json.loads((tmp_path / "summary.json").read_text())["ranks"] == ranks


def kill_when(process, out, tasks, seconds):
    """Once the journal has this many tasks, or after this long. Returns whether the job was still running."""
    deadline = time.monotonic() + seconds
    wait_for(lambda: journalled(out) >= tasks or time.monotonic() > deadline or process.poll() is not None, pause=0.001)
    if process.poll() is None:
        kill_tree(process.pid)
    assert process.wait() in (0, -signal.SIGKILL), process.stderr.read()
    return process.returncode != 0


def test_a_search_killed_at_20_random_moments_resumes_on_any_number_of_ranks(mpich, search, tmp_path):
    generator, ranks, kills, out = random.Random(0), 0, 0, tmp_path / "0"
    while kills < 20:
        ranks = generator.choice([count for count in (1, 2, 3, 4) if count != ranks])
        # Every other kill may come while it reads, writes data.h5 or opens the journal.
        moment = journalled(out) + generator.randint(1, 8), generator.uniform(0.2, 1.2) if kills % 2 else 50
        with started(mpich, "-n", ranks, *search.command(out)) as process:
            killed = kill_when(process, out, *moment)
        kills += killed
        if not killed:  # it got to its end first, so the remaining kills need a new job
            search.assert_finished(out)
            out = out.with_name(str(int(out.name) + 1))
    job = run(mpich, "-n", 2, *search.command(out))
    assert job.returncode == 0, job.stderr
    search.assert_finished(out)


def kill_a_worker(launcher, out):
    wait_for(lambda: journalled(out))
    family = psutil.Process(launcher.pid).children(recursive=True)
    next(each for each in family if "2" in map(each.environ().get, ["PMI_RANK", "OMPI_COMM_WORLD_RANK"])).kill()


def test_under_ulfm_a_search_outlives_a_worker(openmpi, search, tmp_path):
    with started(openmpi, "--with-ft", "ulfm", "-n", 3, *search.command(tmp_path)) as process:
        kill_a_worker(process, tmp_path)
        job = result(process)
    assert job.returncode == 0, job.stderr
    assert "rank 2 on" in job.stderr
    search.assert_finished(tmp_path)


def test_elsewhere_a_killed_worker_ends_the_job_and_the_same_command_resumes(mpich, search, tmp_path):
    with started(mpich, "-n", 3, *search.command(tmp_path)) as process:
        kill_a_worker(process, tmp_path)
        assert result(process).returncode != 0
    assert run(mpich, "-n", 3, *search.command(tmp_path)).returncode == 0
    search.assert_finished(tmp_path)


def test_ctrl_c_inside_a_long_fit_keeps_its_progress(long_fits, tmp_path):
    with started(*long_fits.command(tmp_path), PCV_CHECKPOINT_SECONDS=0) as process:
        wait_for(lambda: last_save(tmp_path))
        process.send_signal(signal.SIGINT)
        job = result(process)
    assert (job.returncode, job.stderr.count("stopped by SIGINT")) == (75, 1)
    assert last_save(tmp_path)
    assert run(*long_fits.command(tmp_path)).returncode == 0
    long_fits.assert_finished(tmp_path)


def test_ctrl_c_stops_libsvm_though_it_never_yields(mpich, tmp_path):
    write_noisy_classes(tmp_path / "rows.csv", 8000)
    tune = ["pcv-tune", "rows.csv", "--engine=libsvm", "--cost=1e6", "--gamma=1", "--out=run"]
    with started(mpich, "-n", 2, *tune, cwd=tmp_path) as process:
        for rank in wait_for(lambda: len(family := psutil.Process(process.pid).children(True)) == 3 and family[1:]):
            wait_for(lambda: any("clib" in each.path for each in rank.memory_maps()), pause=0.1)  # noqa: B023
        process.send_signal(signal.SIGINT)
        assert result(process, timeout=15).returncode == 75  # the fit would take many minutes
    assert json.loads((tmp_path / "run" / "summary.json").read_text())["complete"] is False


@pytest.mark.parametrize("words", [["bad.svm"], ["bad.svm", "--fodls", "3"]], ids=["file", "flag"])
def test_bad_input_gets_one_message_and_status_2(mpirun, tmp_path, words):
    (tmp_path / "bad.svm").write_text("1 1:0.5\n-1 1:0.2 4:.\n")
    job = run(mpirun, "-n", 3, "pcv-tune", *words, cwd=tmp_path)
    assert (job.returncode, job.stdout) == (2, "")
    assert job.stderr.count("--fodls" if words[1:] else "line 2") == 1
    assert "Traceback" not in job.stderr
