"""The scripts in slurm/ are recordings of `batch_script`. PCV_RECORD=1 writes them anew."""

import os

import pytest

from pcv.cluster.slurm import batch_script
from tests.cluster.launching import ROOT

SETUP = ["# Make pcv and mpirun available here, unless they are when you submit: module load ...; source .../activate"]
RANKS = ["--ntasks=8", "--time=1:00:00"]
SCRIPTS = {
    "tune": (
        'mpirun pcv tune "$@"',
        ["--job-name=pcv-tune", "--output=pcv-%j.out", *RANKS],
        ["Tunes an SVM. The arguments are those of pcv-tune:", "  sbatch slurm/tune.sbatch data.csv --target price"],
    ),
    "forecast": (
        'mpirun pcv forecast "$@"',
        ["--job-name=pcv-forecast", "--output=pcv-%j.out", *RANKS],
        ["Forecasts prices. The arguments are those of pcv forecast:", "  sbatch slurm/forecast.sbatch prices.csv"],
    ),
    "speedup": (
        'pcv speedup "$@"',
        ["--job-name=pcv-speedup", "--output=pcv-%j.out", *RANKS, "--exclusive"],
        [
            "Measures speedup; the study starts its own ranks. The arguments are those of pcv speedup:",
            "  sbatch slurm/speedup.sbatch data.csv --ranks 1,2,4,8",
        ],
    ),
    "array": (
        'mpirun pcv tune --config "${!SLURM_ARRAY_TASK_ID}"',
        ["--job-name=pcv-array", "--output=pcv-%A_%a.out", *RANKS],
        [
            "Runs one tuning job for each config file. Number the array from 1 to the count of files:",
            "  sbatch --array=1-3 slurm/array.sbatch a.toml b.toml c.toml",
        ],
    ),
}
ARRAY_GUARD = ': "${SLURM_ARRAY_TASK_ID:?submit with --array=1-N}" "${!SLURM_ARRAY_TASK_ID:?too few config files}"'


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_shipped_script_is_what_the_template_gives(name):
    command, options, about = SCRIPTS[name]
    script = batch_script(command, options, SETUP + [ARRAY_GUARD] * (name == "array"), about)
    path = ROOT / "slurm" / f"{name}.sbatch"
    if os.environ.get("PCV_RECORD"):
        path.write_text(script)
    assert path.read_text() == script
