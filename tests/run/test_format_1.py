"""Files that the first release stored, from generated data. Every later one must open them: never write them anew."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

import pcv as package

RUNS = {
    "classes": "rig.csv",
    "tree": "rig.csv",
    "quantity": "sparse.txt",
    "forecast": "prices.csv",
    "fusion": "rig.csv",
}


@pytest.fixture(autouse=True)
def stored(tmp_path):
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize(("run", "file"), [*RUNS.items(), ("classes", "rig.h5"), ("quantity", "quantity/data.h5")])
def test_a_stored_model_predicts_what_it_did(pcv, run, file):
    predicted = pd.read_csv(io.StringIO(pcv("predict", run, file).out))
    pd.testing.assert_frame_equal(predicted, pd.read_csv(f"{run}.csv"), rtol=1e-9)


@pytest.mark.parametrize("run", RUNS)
def test_a_stored_run_is_read_drawn_and_run_again(pcv, run):
    before = package.load(run)
    best, command = before.best["score"], before.summary["command"]
    assert before.summary["format"] == 1
    assert len(before.results)
    assert "finished" in pcv("status", run).out
    assert pcv("report", run).status == 0
    again = pcv(command, "--config", f"{run}/config.toml", "--out", run)
    assert again.summary["best"]["score"] == pytest.approx(best, rel=0.01)


def test_a_newer_format_is_refused(pcv):
    job = Path("classes/job.json")
    job.write_text(job.read_text().replace('"format": 1', '"format": 99'))
    assert "Upgrade pcv" in pcv("predict", "classes", "rig.csv").refusal()
