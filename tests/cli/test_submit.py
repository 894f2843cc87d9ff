"""What `pcv submit` writes. tests/cluster/test_slurm.py hands such scripts to a real Slurm."""

import os
import shlex
import subprocess

import pytest

from pcv.cli.main import run


@pytest.fixture
def script(capsys):
    def dry_run(line):
        assert run(["submit", "--dry-run", *shlex.split(line)]) == 0
        return capsys.readouterr().out

    return dry_run


def directives(text):
    return [line.removeprefix("#SBATCH ") for line in text.splitlines() if line.startswith("#SBATCH")]


def launch_line(text):
    return next(line.removesuffix(" &") for line in text.splitlines() if line.endswith(" &"))


def test_sbatchs_own_flags_become_directives(script):
    flags = "-A lab -p short -q high -t 30 -N 2 -n 64 -c 2 -C 'a|b' --mem-per-cpu 2G --exclusive"
    found = directives(script(f"{flags} --sbatch=--mail-type=END --sbatch '-J wine' -- pcv-tune wine.csv"))
    assert set(found) >= {
        *("--account=lab", "--partition=short", "--qos=high", "--time=30", "--nodes=2", "--ntasks=64"),
        *("--cpus-per-task=2", '"--constraint=a|b"', "--mem-per-cpu=2G", "--exclusive", "--mail-type=END"),
        *("--requeue", "--signal=B:USR1@60", "--open-mode=append"),
    }
    assert found.index("-J wine") > found.index("--job-name=pcv")


@pytest.mark.parametrize(("flags", "default"), [("", True), ("-N 2", False), ("--sbatch=--ntasks-per-node=4", False)])
def test_it_asks_for_8_ranks_unless_told_otherwise(script, flags, default):
    assert ("--ntasks=8" in directives(script(f"{flags} -- doctor"))) == default


@pytest.mark.parametrize(
    ("line", "launched"),
    [
        ("-- pcv-tune 'my data.csv' --folds 3", "mpirun pcv-tune 'my data.csv' --folds 3"),
        ("tune a.csv --dry-run", "mpirun pcv tune a.csv --dry-run"),
        ("--launcher 'srun --mpi=pmix' -- pcv forecast a.csv", "srun --mpi=pmix pcv forecast a.csv"),
        ("--container 'my pcv.sif' -- tune a.csv", "srun --mpi=pmi2 apptainer exec 'my pcv.sif' pcv tune a.csv"),
        ("-- speedup a.csv", "pcv speedup a.csv"),
    ],
)
def test_the_command_gets_its_launcher(script, line, launched):
    assert launch_line(script(line)) == launched


@pytest.mark.parametrize(("setup", "status", "output"), [("export WORD=set # up", 0, "set\n"), ("false", 1, "")])
def test_the_setup_runs_first_and_its_failure_ends_the_job(script, tmp_path, setup, status, output):
    text = script(f"--setup {shlex.quote(setup)} --launcher= -- printenv WORD")
    job = subprocess.run(["bash", "-c", text], cwd=tmp_path, capture_output=True, text=True)
    assert (job.returncode, job.stdout, job.stderr) == (status, output, "")


@pytest.mark.parametrize(
    ("words", "fix"),
    [
        (["-A", "lab\ntouch owned", "--", "doctor"], "one line"),
        (["--sbatch", "mail-type=END", "--", "doctor"], "--sbatch=--mail-type=END"),
        (["--sbatch", "--comment=it's", "--", "doctor"], "No closing quotation"),
        (["--launcher", "'srun", "--", "doctor"], "No closing quotation"),
        (["--", "mpirun", "-n", "8", "pcv-tune"], "--launcher"),
        (["--", "doctor"], "--dry-run"),
    ],
)
def test_bad_usage_is_refused_with_the_fix(capsys, monkeypatch, tmp_path, words, fix):
    monkeypatch.setenv("PATH", str(tmp_path))  # no sbatch
    assert run(["submit", *words]) == 2
    assert fix in capsys.readouterr().err


@pytest.fixture
def submit(pcv, tmp_path, monkeypatch):
    """With an sbatch that takes any script, beside a table whose target has no usual name."""
    (sbatch := tmp_path / "sbatch").write_text("#!/bin/sh\ncat > submitted\necho 7\n")
    sbatch.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    (tmp_path / "data.csv").write_text("x,state\n" + "".join(f"{n / 7},{'ab'[n % 2]}\n" for n in range(30)))
    return lambda line: pcv("submit", *shlex.split(line))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("pcv-tune data.csv --tset data.csv", "--test"),
        ("pcv tun data.csv", "Did you mean tune"),
        ("tune data.csv --target state --folds 1", "--folds"),
        ("pcv-tune dta.csv", "Can't read dta.csv"),
        ("--setup 'module load mpi' -- pcv-tune data.csv", "Give --target"),
        ("forecast data.csv", "no column of dates"),
        ("tune data.csv --target state --out taken", "--seed was 1 and is now 0"),
    ],
)
def test_a_job_that_would_fail_never_reaches_the_queue(submit, pcv, tmp_path, line, cause):
    pcv("tune", "data.csv", "--target", "state", "--seed", 1, "--out", "taken")
    assert cause in submit(line).refusal()
    assert not (tmp_path / "submitted").exists()


@pytest.mark.parametrize(
    "line",
    [
        "pcv-tune data.csv --target state",
        "compare data.csv --target state",
        "speedup data.csv --target state --ranks 64,128",
        "--setup 'cp /data/big.csv .' -- pcv-tune big.csv",
        "--sbatch=--dependency=afterok:6 -- pcv-tune --config later.toml",
        "--no-check -- pcv-tune later.csv",
        "--container pcv.sif -- pcv-tune /inside/data.csv",
        "python script.py --anything",
    ],
)
def test_a_sound_job_or_one_whose_files_may_yet_come_is_submitted_and_not_run(submit, tmp_path, line):
    ran = submit(line)
    assert (ran.status, ran.out) == (0, "7\n"), ran.err
    assert (tmp_path / "submitted").read_text() == (tmp_path / "pcv-7.sbatch").read_text()
    assert not list(tmp_path.glob("*/job.json"))
