"""pcv speedup under the launchers of a cluster: srun inside a real allocation, and Open MPI's mpirun."""

import os

import pandas as pd
import pytest

from tests.cluster.conftest import namespaces, openmpi, slurm_shell  # noqa: F401
from tests.cluster.launching import BIN, ROOT, run, wait_for

STUDY = ("--example=iris", "--engine=fast", "--cost=1", "--sizes=1", "--repeats=1", "--out=run")


def kinds(folder):
    return pd.read_csv(folder / "run/speedup.csv")[["kind", "ranks"]].to_numpy().tolist()


@pytest.mark.skipif(len(os.sched_getaffinity(0)) != 2, reason="it counts on two cores behind the two nodes")
def test_a_batch_job_counts_the_real_cores_of_its_nodes(slurm_shell, tmp_path):  # noqa: F811
    head = [*slurm_shell, "env", f"--chdir={tmp_path}"]
    job = run(
        *head, "sbatch", "-N2", ROOT / "slurm/speedup.sbatch", *STUDY, "--ranks=2,4", "--launcher=srun --mpi=pmi2"
    )
    assert job.returncode == 0, job.stderr
    wait_for(lambda: not run(*head, "squeue", "--noheader").stdout, timeout=180, pause=0.2)
    assert "With 2 cores, 4 ranks are replayed" in next(tmp_path.glob("*.out")).read_text()
    assert kinds(tmp_path) == [["measured", 2], ["replayed", 4]]


def test_open_mpi_replays_on_more_ranks_than_it_has_slots(openmpi, tmp_path):  # noqa: F811
    words = ["env", "--unset=PRTE_MCA_rmaps_default_mapping_policy", BIN / "pcv", "speedup", *STUDY]
    job = run(*words, "--ranks=1", "--replay=5", f"--launcher={openmpi}", cwd=tmp_path, timeout=180)
    assert job.returncode == 0, job.stderr
    assert kinds(tmp_path) == [["measured", 1], ["replayed", 5]]
