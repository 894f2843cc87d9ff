"""pcv speedup, with real MPI."""

import json
import os
import re
import signal
import sys
import tomllib

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.datasets import dump_svmlight_file, make_classification
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

from pcv.cli.main import run as run_here
from pcv.data.shared import map_dataset
from pcv.report.page import write_report
from pcv.run.journal import read_records
from pcv.studies.speedup import machine
from pcv.studies.speedup.design import make_design, plan_of
from pcv.studies.speedup.settings import SpeedupSettings
from tests.cluster.launching import BIN, ROOT, result, run, started, wait_for

GRID = ("--cost", "1,8", "--gamma", "0.1,0.5", "--scale", "none")
two_cores = pytest.mark.skipif(machine.cores_at_most() < 2, reason="measuring two ranks needs two cores")


def write_classes(path, rows):
    features, target = make_classification(rows, 6, flip_y=0.2, random_state=0)
    dump_svmlight_file(features, target, str(path), zero_based=False)
    return path


@pytest.fixture
def data(tmp_path):
    return write_classes(tmp_path / "data.txt", 200)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """All three schemes and all three kinds. It asks for one rank more than the two cores that it is given."""
    folder = tmp_path_factory.mktemp("study")
    words = ["speedup", write_classes(folder / "data.txt", 400), *GRID, "--sizes", 300, "--repeats", 1]
    words += ["--ranks", "1,2,3", "--replay", 8, "--project", 100, "--mem-per-rank", "300M", "--out", folder / "run"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(machine, "cores_at_most", lambda: 2)
        assert run_here(list(map(str, words))) == 0
    return folder / "run"


@two_cores
class TestAWholeStudy:
    def test_only_ranks_that_have_cores_are_called_measured(self, study):
        table = pd.read_csv(study / "speedup.csv")
        assert list(table.columns[:7]) == ["scheme", "engine", "kind", "rows", "ranks", "seconds", "speedup"]
        kinds = {"measured": [1, 2], "replayed": [3, 8], "projected": [2, 3, 4, 8, 16, 32, 64, 100]}
        assert table.groupby(["scheme", "engine", "kind"])["ranks"].agg(list).to_dict() == {
            (*scheme, kind): ranks
            for scheme in (("paper", "libsvm"), ("pcv", "libsvm"), ("pcv", "fast"))
            for kind, ranks in kinds.items()
        }
        summary = json.loads((study / "summary.json").read_text())
        assert "With 2 cores, 3 ranks are replayed, not measured." in summary["notes"]
        assert (summary["mem_per_rank"], summary["threads"]) == (300 * 2**20, 1)
        assert summary["projection_from_replay"]["points"] == 6

    def test_the_figures_hang_together(self, study):
        table = pd.read_csv(study / "speedup.csv")
        baseline = table.groupby(["scheme", "engine"])["seconds"].transform("first")
        assert np.allclose(table["speedup"], baseline / table["seconds"])
        assert np.allclose(table[["computing", "communication", "waiting"]].sum(axis=1), 1)
        measured, modelled = table[table["kind"] == "measured"], table[table["kind"] != "measured"]
        assert (measured["command_seconds"] > measured["seconds"]).all()
        assert measured["cpus"].notna().all()
        assert modelled["command_seconds"].isna().all()
        assert (modelled["speedup"] <= modelled["ranks"]).all()
        assert table[table["scheme"] == "paper"]["speedup"].iloc[2:].max() <= 16

    def test_every_scheme_finds_scikit_learns_score(self, study):
        settings = SpeedupSettings.build({}, study / "config.toml")
        plan = plan_of(settings, map_dataset(study / "data.h5"), "libsvm", 300)
        assert (len(plan.dataset), len(plan.splits)) == (300, 16)
        folds = np.empty(300, int)
        for number, split in enumerate(plan.splits):
            folds[split.held_out] = number

        def hits(model, features, truth):
            return (model.predict(features) == truth).sum()

        search = GridSearchCV(SVC(), {"C": [1, 8], "gamma": [0.1, 0.5]}, cv=PredefinedSplit(folds), scoring=hits)
        expected = search.fit(plan.dataset.features, plan.dataset.truth).best_score_ * 16 / 300
        scores = pd.read_csv(study / "speedup.csv").query("kind == 'measured'")["score"]
        assert scores.tolist() == pytest.approx([expected] * 6, abs=1.01 / 300)

    def test_the_published_scheme_gives_each_rank_one_share_of_one_cell_at_a_time(self, study):
        tasks = pd.read_csv(study / "timeline.csv").query("scheme == 'paper' and kind == 'measured'")
        cells = tasks.assign(ended=tasks["started"] + tasks["seconds"]).groupby(np.arange(len(tasks)) // 2)
        assert cells["rank"].agg(sorted).tolist() == [[0, 1]] * 4
        assert (cells["started"].min().to_numpy()[1:] >= cells["ended"].max().to_numpy()[:-1]).all()

    def test_every_table_and_plot_tells_the_kind(self, study):
        assert write_report(study) == []
        page = (study / "report.html").read_text()
        parts = re.findall(r"<figure.*?</figure>|<table.*?</table>", page, re.DOTALL)
        assert len(parts) >= 12
        assert all(re.search("measured|replayed|projected", part) for part in parts)
        assert "from replay at the median" in page


def test_a_killed_study_keeps_its_finished_timings_and_leaves_no_rank_behind(tmp_path, data):
    words = [BIN / "pcv", "speedup", data, *GRID, "--engine=fast", "--ranks=1", "--sizes=1", "--repeats=2", "--out=run"]
    folder, sign = tmp_path / "run", tmp_path / "progress"
    with started(*words, cwd=tmp_path) as first:
        wait_for(lambda: list(read_records(folder)) and list(folder.glob("work/launch-*/run/job.json")), 120)
        family = psutil.Process(first.pid).children(recursive=True)
        first.kill()
    wait_for(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in family))
    [kept] = read_records(folder)

    with started(*words, cwd=tmp_path, PCV_PROGRESS_FILE=sign) as second:
        assert any("Resuming: 1 of 2" in line for line in second.stderr)
        second.send_signal(signal.SIGUSR1)
        assert result(second).returncode == 75
    assert sign.exists() == (len(list(read_records(folder))) == 2)  # only a finished timing is progress
    before = pd.read_csv(folder / "timings.csv")

    assert run(*words, cwd=tmp_path).returncode == 0
    after = pd.read_csv(folder / "timings.csv")
    assert (after["repeat"].tolist(), after["seconds"][0]) == ([1, 2], before["seconds"][0])
    assert next(read_records(folder)) == kept
    assert not list(folder.glob("work/launch-*"))

    assert run(*words, "--cost=1,8,64", cwd=tmp_path).returncode == 0  # a wider grid is another search to time
    assert not set(pd.read_csv(folder / "timings.csv")["seconds"]) & set(after["seconds"])


def test_under_a_launcher_it_is_refused_once(pcv_process, data):
    assert pcv_process("speedup", data, ranks=2).refusal().count("without mpirun") == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--scheme", "paper", "--engine", "fast"], "runs on LIBSVM"),
        (["--engine", "fast", "--model", "nu-svc"], "no nu-svc"),
        (["--sizes", "5000"], "the data has 200"),
        (["--sizes", "10"], "too few rows"),
        (["--replay", "100000"], "--project 100000"),
        (["--threads", machine.cores_at_most() + 1], "the baseline needs"),
        (["--ranks", "0"], "--ranks"),
        (["--launcher", "no-such-launcher"], "finds no no-such-launcher"),
    ],
)
def test_a_study_that_cant_work_is_refused_before_anything_is_written(pcv, data, tmp_path, words, cause):
    assert cause in pcv("speedup", data, *words).refusal()
    assert list(tmp_path.iterdir()) == [data]


def test_a_failing_launcher_is_quoted(pcv, data):
    ran = pcv("speedup", data, "--launcher", f"{sys.executable} -c 'raise SystemExit(\"no slots\")'")
    assert (ran.status, "no slots" in ran.err, "Traceback" in ran.err) == (1, True, False)


@two_cores
def test_ranks_that_share_a_core_are_never_called_measured(pcv, data):
    one_core = f"taskset -c {min(os.sched_getaffinity(0))} {BIN / 'mpirun'}"
    assert "the ranks get 1" in pcv("speedup", data, "--ranks", 2, "--launcher", one_core).refusal()


def test_a_dry_run_tells_three_sizes_and_the_time(pcv, data, tmp_path):
    out = pcv("speedup", data, "--dry-run", "--ranks", 1, "--project", 64).out
    assert "16 cells and 16 folds, on 50, 100 and 200 rows" in out
    assert "1 measured, 8 replayed. The whole study should take roughly" in out
    assert list(tmp_path.iterdir()) == [data]


def test_large_data_is_cut_down_unless_sizes_are_given(tmp_path):
    data = write_classes(tmp_path / "large.txt", 20_000)
    design = make_design(SpeedupSettings(data=data))
    assert len(design.settings.sizes) == 3
    assert max(design.seconds(case, 1) for case in design.estimates) < 11
    assert any("of 20,000 rows" in note for note in design.notes)
    assert make_design(SpeedupSettings(data=data, sizes=(0.5, 1, 300))).settings.sizes == (300, 10_000, 20_000)


def test_no_timed_task_pays_for_importing_libsvm(tmp_path, data):
    (tmp_path / "sitecustomize.py").write_text(
        "import inspect, sys\n"
        "def note(event, arguments):\n"
        "    if event == 'import' and arguments[0].startswith('libsvm'):\n"
        "        in_task = any(each.frame.f_code.co_qualname == 'Fit.run' for each in inspect.stack(0))\n"
        f"        with open({str(tmp_path / 'imports')!r}, 'a') as log: print(in_task, file=log)\n"
        "sys.addaudithook(note)\n"
    )
    flags = "--engine=libsvm", "--scheme=pcv", "--sizes=1", "--ranks=1", "--repeats=1", "--replay=2"
    job = run(BIN / "pcv", "speedup", data, *GRID, *flags, cwd=tmp_path, PYTHONPATH=tmp_path)
    assert job.returncode == 0, job.stderr
    assert set((tmp_path / "imports").read_text().split()) == {"False"}


def test_the_fast_engine_alone_times_the_default_search(pcv, data):
    assert "110 cells and 5 folds" in pcv("speedup", data, "--dry-run", "--engine", "fast").out


def test_an_engine_that_lacks_the_model_is_left_out(pcv, data):
    ran = pcv("speedup", data, "--dry-run", "--model", "ls-svc")
    assert "under pcv/fast," in ran.out
    assert "The libsvm engine can't fit this model" in ran.err


def test_the_shenzhen_job_times_the_published_cell_on_the_published_windows(real_data):
    job, prices = ROOT / "jobs/speedup-shenzhen.toml", real_data / "prices/szse_component_399001_netease.csv"
    design = make_design(SpeedupSettings.build({"data": prices}, job))
    assert design.whole.dataset.features.shape == (2285, 16)
    assert (design.whole.method.scale, design.whole.method.scale_target) == ("unit", False)
    assert design.settings.sizes == (571, 1142, 2285)
    assert tomllib.loads(job.read_text())["folds"] == len(design.whole.splits) >= 16
