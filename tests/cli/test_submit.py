"""What `pcv submit` writes. tests/cluster/test_slurm.py hands such scripts to a real Slurm."""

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
