"""Real runs, made once, and copies of them that a test may change."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from pcv.cli.main import run

AWKWARD = ["正常", "内圈故障", "$a_b$ <b>x</b>", "=1+1", "_NA", "007", "</svg><script>f()"]
SMALL = ["--cost", "0.5,2,8", "--gamma", "0.125,1"]


@pytest.fixture(scope="session")
def awkward_labels():
    return AWKWARD


@pytest.fixture(scope="session")
def _made(tmp_path_factory):
    home = tmp_path_factory.mktemp("runs")
    features, classes = make_blobs(210, 3, centers=len(AWKWARD), cluster_std=3, random_state=1)
    table = pd.DataFrame(features, columns=list("abc"))
    table.assign(target=np.array(AWKWARD)[classes]).to_csv(home / "轴承 <i>.csv", index=False)
    table.assign(target=features[:, 0] * features[:, 1]).to_csv(home / "quantity.csv", index=False)
    table.assign(target=classes % 2).to_csv(home / "two.csv", index=False)
    table.assign(**{"C++": classes % 2, "C": (classes > 2) * 1}).to_csv(home / "labels.csv", index=False)
    table.assign(A=classes % 2, B=(classes > 2) * 1).to_csv(home / "faults.csv", index=False)
    jobs = {
        "faults": ["faults.csv", "--target", "A,B", *SMALL, "--multiclass", "ovo", "--probability", "--no-refit"],
        "classes": ["轴承 <i>.csv", *SMALL, "--test-size", "70"],
        "probability": ["轴承 <i>.csv", *SMALL, "--probability"],
        "tree": ["轴承 <i>.csv", "--cost", "2", "--gamma", "1", "--multiclass", "tree"],
        "quantity": ["quantity.csv", *SMALL, "--epsilon", "0.01,0.1,1", "--test-size", "40"],
        "linear": ["two.csv", "--kernel", "linear", "--cost", "0.01,0.1,1", "--probability"],
        "nu": ["two.csv", "--model", "nu-svc", "--kernel", "poly", "--nu", "0.8,1", "--degree", "2,3", "--gamma", "1"],
        "genetic": ["quantity.csv", *SMALL, "--epsilon", "0.1,0.5", "--search", "genetic", "--generations", "3"],
        "labels": ["labels.csv", "--target", "C++,C", *SMALL, "--test-size", "50"],
    }

    def make(name):
        if not (home / name).exists():
            data, *flags = jobs[name]
            assert run(["tune", str(home / data), *flags, "--no-report", "--out", str(home / name)]) == 0
        return home / name

    return make


@pytest.fixture
def finished(_made, tmp_path):
    """A copy of the named run, with any changes to its summary."""

    def copy(name, to="run", **changes):
        folder = shutil.copytree(_made(name), tmp_path / to)
        summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
        (folder / "summary.json").write_text(json.dumps(summary | changes), encoding="utf-8")
        return folder

    return copy


@pytest.fixture
def page():
    """Draws a folder's report, which must leave nothing out, and gives its HTML."""
    from pcv.report.page import write_report

    def draw(folder):
        assert write_report(folder) == []
        return (folder / "report.html").read_text(encoding="utf-8")

    return draw
