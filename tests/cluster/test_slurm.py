"""Batch jobs under a real Slurm of two nodes."""

import json
import re
import shlex
import time

import pytest

from tests.cluster.launching import ROOT, program, run, wait_for
from tests.cluster.searches import journalled, last_save


class Slurm:
    def __init__(self, shell, folder):
        self.shell, self.folder = shell, folder

    def attempt(self, *command, **variables):
        return run(*self.shell, "env", f"--chdir={self.folder}", *command, **variables)

    def __call__(self, *command, **variables):
        job = self.attempt(*command, **variables)
        assert job.returncode == 0, job.stderr
        return job.stdout.strip()

    def submit_slots(self, *options, progress=True):
        """A toy job on both nodes, once its first slot is under way."""
        if progress:
            (self.folder / "progress").touch()
        job = self("pcv", "submit", "-N", 2, "-n", 2, *options, "--", *program("slot", self.folder))
        wait_for(self.slots)
        return job

    def slots(self):
        path = self.folder / "slots"
        return [line.split() for line in path.read_text().splitlines()] if path.exists() else []

    def warn(self, job):
        """What --signal does as the time limit nears."""
        self("scancel", "--batch", "--signal=USR1", job)

    def restart(self, job):
        """Slurm holds a requeued job back for two minutes."""
        assert self.after_slot(job) == "PENDING", self.log()
        time.sleep(2)  # a node refuses a job that it saw end within the last second
        self("scontrol", "update", f"jobid={job}", "StartTime=now")

    def after_slot(self, job):
        wait_for(lambda: self.show(job, "JobState") not in ("RUNNING", "COMPLETING"), pause=0.1)
        return self.show(job, "JobState")

    def show(self, job, field):
        return re.search(rf"\b{field}=(\S*)", self("scontrol", "show", "job", job))[1]

    def drain(self):
        wait_for(lambda: not self("squeue", "--noheader"), timeout=120, pause=0.1)

    def log(self):
        return "".join(path.read_text() for path in sorted(self.folder.glob("*.out")))


@pytest.fixture
def slurm(slurm_shell, mpich, tmp_path):
    cluster = Slurm(slurm_shell, tmp_path)
    yield cluster
    cluster("scancel", "--user=root")
    cluster.drain()


def test_plain_srun_is_refused_once_with_the_fix(slurm):
    job = slurm.attempt("srun", "-N", 2, "-n", 4, "pcv-tune", "--example", "iris")
    assert (job.returncode, job.stdout, job.stderr.count("pcv:")) == (2, "", 1)
    assert "srun --mpi=pmi2" in job.stderr


@pytest.mark.parametrize(
    ("words", "ranks"),
    [
        (["srun", "--mpi=pmi2", "-N2", "-n3"], [3]),
        (["srun", "-n1"], [1]),
        (["srun", "-n2", "env", "PCV_MPI=0"], [1, 1]),
        (["salloc", "-n4"], [1]),
    ],
)
def test_other_ways_to_start_are_not_refused(slurm, words, ranks):
    assert list(map(json.loads, slurm(*words, *program("ranks", slurm.folder)).split())) == ranks


@pytest.fixture
def many_interfaces(slurm):
    """UCX's address names each, and is then longer than a line that Slurm will read."""
    add = "ip link add a$i group 7 up type veth peer b$i; ip link set b$i up; ip address add 10.9.$i.1/24 dev a$i"
    slurm("bash", "-ec", f"for i in {{1..12}}; do {add}; done; mount -t sysfs none /sys")
    wait_for(lambda: slurm("ip", "link", "show", "group", 7).count("state UP") == 12, pause=0.1)
    yield
    slurm("bash", "-ec", "umount /sys; ip link delete group 7")


def test_srun_connects_nodes_with_many_interfaces(slurm, many_interfaces):
    assert slurm("srun", "--mpi=pmi2", "-N2", "-n3", *program("ranks", slurm.folder)) == "3"


def test_a_job_that_was_killed_outright_starts_again_on_the_same_node(slurm):
    """The second slot has the first one's job and step ids, by which MPICH names its shared memory."""
    job = slurm.submit_slots("-N1", "--launcher", "srun --mpi=pmi2")
    slurm("scancel", "--signal=KILL", f"{job}.0")
    slurm.drain()
    slurm("scontrol", "requeue", job)
    slurm.restart(job)
    slurm.drain()
    assert slurm.slots() == [[job, "2", "0"], [job, "2", "1"]], slurm.log()
    assert slurm.show(job, "NumNodes") == "1"


def test_a_job_that_may_not_requeue_is_resubmitted(slurm):
    first = slurm.submit_slots("--sbatch=--no-requeue", "--launcher", "srun --mpi=pmi2")
    slurm.warn(first)
    slurm.drain()
    second = str(int(first) + 1)
    assert slurm.slots() == [[first, "2", "0"], [second, "2", "1"]], slurm.log()
    assert slurm.show(second, "JobState") == "COMPLETED"


def test_a_preempted_job_that_slurm_ends_is_resubmitted(slurm):
    first = slurm.submit_slots("--exclusive")
    slurm("srun", "--partition=urgent", "--exclusive", "true")
    slurm.drain()
    assert slurm.show(first, "JobState") == "PREEMPTED"
    assert [resuming for _, _, resuming in slurm.slots()] == ["0", "1"], slurm.log()


def test_a_preempted_job_that_slurm_requeues_is_not_submitted_twice(slurm):
    job = slurm.submit_slots("--exclusive", "-p", "patient")
    slurm("srun", "--partition=urgent", "--exclusive", "true")
    slurm.restart(job)
    slurm.drain()
    assert slurm.slots() == [[job, "2", "0"], [job, "2", "1"]], slurm.log()


def test_a_cancelled_job_stays_cancelled(slurm):
    job = slurm.submit_slots()
    slurm("scancel", job)
    slurm.drain()
    assert (slurm.show(job, "JobState"), len(slurm.slots())) == ("CANCELLED", 1)
    assert not list(slurm.folder.glob(".pcv-progress*"))


def test_a_slot_without_progress_ends_the_job_and_says_why(slurm):
    job = slurm.submit_slots(progress=False)
    slurm.warn(job)
    slurm.drain()
    assert (slurm.show(job, "JobState"), len(slurm.slots())) == ("FAILED", 1)
    assert "made no progress" in slurm.log()


def test_users_text_reaches_slurm_and_the_command_as_text(slurm):
    text = """a b #c 'd' "e" \\f $(touch owned) `touch owned`; é"""
    job = slurm("pcv", "submit", "--launcher=", "--sbatch", shlex.join(["--comment", text]), "--", "echo", text, "x\ny")
    slurm.drain()
    assert slurm("squeue", "--noheader", "--states=all", f"--job={job}", "--format=%k") == text
    assert slurm.log() == f"{text} x\ny\n"
    assert (slurm.folder / f"pcv-{job}.sbatch").exists()


def test_slurm_accepts_every_shipped_script(slurm):
    for script in (ROOT / "slurm").glob("*.sbatch"):
        assert "to start at" in slurm.attempt("sbatch", "--test-only", script).stderr


def test_a_job_that_slurm_refuses_is_bad_input(slurm):
    job = slurm.attempt("pcv", "submit", "-p", "nowhere", "--", "doctor")
    assert (job.returncode, job.stdout) == (2, "")
    assert "nowhere" in job.stderr


def test_a_warned_search_requeues_itself_and_ends_as_if_undisturbed(slurm, search):
    out = slurm.folder / "run"
    script = ROOT / "slurm" / "tune.sbatch"
    job = slurm("sbatch", "--parsable", "-N2", "-n2", script, *search.command(out)[1:], "--overwrite")
    wait_for(lambda: journalled(out))
    slurm.warn(job)
    slurm.after_slot(job)
    assert (out / "report.html").exists(), slurm.log()
    slurm.restart(job)
    slurm.drain()
    assert (slurm.show(job, "JobState"), slurm.show(job, "Restarts")) == ("COMPLETED", "1"), slurm.log()
    records = search.assert_finished(out)
    assert {record["attempt"] for record in records} == {1, 2}
    assert {record["host"] for record in records} == {"n1", "n2"}


def test_tasks_longer_than_a_slot_finish_over_several(slurm, long_fits):
    out = slurm.folder / "run"
    slot_seconds = 0.6 * max(record["seconds"] for record in long_fits.records)
    job = slurm("pcv", "submit", "-N2", "-n2", "--", *long_fits.command(out), PCV_CHECKPOINT_SECONDS=0.1)
    for slot in range(20):  # were the saves ignored, no number of slots would do
        saved = last_save(out)
        wait_for(lambda: last_save(out) > saved or slurm.show(job, "JobState") == "COMPLETED", pause=0.05)  # noqa: B023
        time.sleep(slot_seconds if slot else 0)
        slurm.attempt("scancel", "--batch", "--signal=USR1", job)
        if slurm.after_slot(job) != "PENDING":
            break
        slurm.restart(job)
    assert slurm.show(job, "JobState") == "COMPLETED", slurm.log()
    assert int(slurm.show(job, "Restarts")) > 0
    long_fits.assert_finished(out)


def test_an_array_runs_each_config_file(slurm):
    for name in "iris", "wine":
        (slurm.folder / f"{name}.toml").write_text(f'example = "{name}"\ncost = [1]\ngamma = [1]\nout = "{name}"\n')
    slurm("sbatch", "--array=1-2", "-n1", ROOT / "slurm" / "array.sbatch", "iris.toml", "wine.toml")
    slurm.drain()
    rows = [json.loads(path.read_text())["rows"] for path in sorted(slurm.folder.glob("*/summary.json"))]
    assert rows == [150, 178], slurm.log()


def test_the_doctor_sees_every_node(slurm):
    report = slurm("srun", "--mpi=pmi2", "-N2", "-n2", "pcv", "doctor")
    assert all(text in report for text in ("2 connected ranks", "n1: 1 worker", "n2: 1 worker"))
