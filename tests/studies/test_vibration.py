import gzip
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from pcv.report.page import write_report
from pcv.studies.vibration import study
from pcv.studies.vibration.features import Recipe
from pcv.studies.vibration.settings import FEATURES

JOBS = Path(__file__).parents[2] / "jobs"
WINDOW = 128
EXTRACT = ("extract-features", "--window", WINDOW, "--slices", 4)
ONE_CELL = ("--cost", 1, "--gamma", 0.1)


def signal(seed, windows=30, channels=1):
    return np.random.default_rng(seed).normal(size=(windows * WINDOW, channels)).round(4).squeeze()


def save(name, **columns):
    Path(name).parent.mkdir(exist_ok=True)
    pd.DataFrame(columns).to_csv(name, index=False)
    return name


def features_of(ran):
    return ran.table("features.csv").filter(regex="^(?!label$|pcv_)")


def test_each_row_describes_the_window_that_it_names(pcv, monkeypatch):
    monkeypatch.setattr(study, "_SAMPLES_A_TASK", 1000)
    recordings = {"ok.csv": signal(0, 30, 2), "worn.csv": signal(1, 41, 2)}
    names = [save(name, x=samples[:, 0], y=samples[:, 1]) for name, samples in recordings.items()]
    ran = pcv(*EXTRACT, *names, "--step", 50, "-o", "table.csv", report=True)
    table, recipe = ran.table("features.csv"), Recipe(WINDOW, FEATURES, "db4", 4, 4)
    windows = [recordings[row.pcv_file][row.pcv_start - 1 :][:WINDOW].T for row in table.itertuples()]
    assert features_of(ran).to_numpy() == pytest.approx(np.array([recipe.describe(each).ravel() for each in windows]))
    assert list(table.columns[:3]) == ["label", "x_lempel_ziv", "x_wavelet_1"]
    assert (table.label + ".csv" == table.pcv_file).all()
    assert Path("table.csv").read_bytes() == (ran.folder / "features.csv").read_bytes()
    assert write_report(ran.folder) == []


@pytest.mark.parametrize("command", [("tune",), ("compare", "--classifiers", "c-means")])
@pytest.mark.parametrize("step", [WINDOW, 16])
def test_neighbouring_windows_never_straddle_folds(pcv, command, step):
    pcv(*EXTRACT, save("ok.csv", a=signal(0)), save("worn.csv", a=signal(1)), "--step", step, "-o", "table.csv")
    ran, table = pcv(*command, "table.csv", *ONE_CELL), pd.read_csv("table.csv")
    table["fold"] = ran.table("held_out.csv").fold
    assert ran.summary["features"] == 10
    for _, rows in table.groupby("pcv_file"):
        starts, folds = rows.pcv_start.to_numpy(), rows.fold.to_numpy()
        assert len(set(folds)) == 5
        assert np.abs(starts[:, None] - starts)[folds[:, None] != folds].min() >= 2 * WINDOW


def test_overlapping_windows_of_noise_score_at_chance(pcv):
    files = [save(f"{name}.csv", a=signal(seed, 40)) for seed, name in enumerate("abcd")]
    pcv("extract-features", *files, "--window", 256, "--step", 8, "--slices", 4, "-o", "table.csv")
    grouped, shuffled = (
        pcv("tune", "table.csv", "--cost", 10, "--gamma", 4, *more).summary["best"]["score"]
        for more in ((), ("--drop", "pcv_group"))
    )
    assert grouped < 0.36 and shuffled > 0.5


def test_labels_with_enough_recordings_keep_them_whole(pcv):
    for seed in range(7):
        save(f"ok/{seed}.csv" if seed < 5 else f"worn_{seed}.csv", a=signal(seed, 12))
    table = pcv(*EXTRACT, "ok", "worn=worn_*.csv").table("features.csv")
    groups = table.groupby(["label", "pcv_file"]).pcv_group
    assert groups.nunique().to_dict() == {("ok", f"{n}.csv"): 1 for n in range(5)} | {
        ("worn", f"worn_{n}.csv"): 3 for n in (5, 6)
    }
    assert groups.size().tolist() == [12] * 5 + [10] * 2
    assert table.pcv_group.nunique() == 11


def test_every_format_gives_the_same_features(pcv):
    samples, clock = signal(0, 6, 2), np.arange(6 * WINDOW) / 1000
    drive, fan = samples.T
    expected = features_of(pcv(*EXTRACT, save("plain.csv", DE=drive, FE=fan)))
    dated = pd.date_range("2024-01-01", periods=len(clock), freq="ms")
    save("timed.csv", when=dated, seconds=clock, DE=drive, FE=fan, rpm=1797, label="ok")
    pd.DataFrame({"DE": drive, "FE": fan}).to_csv("german.txt", sep=";", decimal=",", index=False)
    np.savetxt("bare.txt", samples, "%.4f")
    savemat("97.mat", {"X097_DE": drive[:, None], "X097_FE": fan[:, None], "X097RPM": 1797})
    Path("97.mat.gz").write_bytes(gzip.compress(Path("97.mat").read_bytes()))
    np.save("rows.npy", samples.T)
    with h5py.File("logger.h5", "w") as file:
        file.update({"run7/DE": drive, "run7/FE": fan, "run7/time": clock, "gains": [1.0, 3, 2]})
    for name in ("timed.csv", "german.txt", "97.mat.gz", "logger.h5", "bare.txt", "rows.npy"):
        found = features_of(pcv(*EXTRACT, name))
        assert np.array_equal(found, expected), name
        assert list(found) == list(expected) or name in ("bare.txt", "rows.npy")


def test_channels_are_found_though_their_names_differ(pcv):
    savemat("97.mat", {"X097_DE_time": signal(0), "X097_FE_time": signal(1)})
    savemat("105.mat", {"X105_BA_time": signal(2), "X105_FE_time": signal(3), "X105_DE_time": signal(4)})
    savemat("99.mat", {"X098_DE_time": signal(5, 31), "X099_DE_time": signal(6)})
    ran = pcv(*EXTRACT, "97.mat", "105.mat")
    assert ran.summary["channels"] == ["DE_time", "FE_time"] and "Left out channel BA_time" in ran.err
    read = pcv(*EXTRACT, "97.mat", "105.mat", "99.mat", "--channels", "de").summary["recordings"]
    assert [each["channels"] for each in read] == [["X097_DE_time"], ["X105_DE_time"], ["X099_DE_time"]]
    assert pcv(*EXTRACT, "105.mat", "--channels", "2").summary["recordings"][0]["channels"] == ["X105_FE_time"]
    assert pcv(*EXTRACT, save("a.csv", acc=signal(0)), save("b.csv", g=signal(1))).summary["channels"] == ["signal"]
    assert "may be any of X097_DE_time, X097_FE_time" in pcv(*EXTRACT, "97.mat", "--channels", "time").refusal()
    assert "97.mat has no channel 'BA'" in pcv(*EXTRACT, "105.mat", "97.mat", "--channels", "BA").refusal()
    assert "no channel is in every recording" in pcv(*EXTRACT, "97.mat", "a.csv").refusal()
    assert pcv(*EXTRACT, "99.mat").summary["recordings"][0]["channels"] == ["X099_DE_time"]
    assert "differ in length" in pcv(*EXTRACT, Path("99.mat").rename("normal.mat")).refusal()


def test_windows_with_a_gap_are_left_out(pcv):
    samples = signal(0, 5, 2)
    samples[2 * WINDOW, 1] = np.nan
    ran = pcv(*EXTRACT, save("a.csv", x=samples[:, 0], y=samples[:, 1]), "--stretches", 1)
    assert ran.table("features.csv").pcv_start.tolist() == [1, 129, 385, 513]
    assert "Left out 1 window of a.csv, which has 1 sample missing, from sample 257 on" in ran.err


def test_empty_rows_at_the_ends_cost_no_window(pcv):
    samples = signal(0, 3, 2)
    padded = np.pad(samples, ((2, 5), (0, 0)), constant_values=np.nan)
    np.save("clean.npy", samples)
    np.save("padded.npy", padded)
    assert features_of(pcv(*EXTRACT, "padded.npy")).equals(features_of(pcv(*EXTRACT, "clean.npy")))


def test_a_tuned_model_reads_the_table_of_a_new_recording(pcv):
    tone = 3 * np.sin(np.arange(30 * WINDOW) / 3)
    for number, samples in [(97, signal(0)), (105, signal(1) + tone), (106, signal(2) + tone)]:
        savemat(f"{number}.mat", {f"X{number:03}_DE_time": samples})
    pcv(*EXTRACT, "ok=97.mat", "worn=105.mat", "-o", "table.csv")
    pcv(*EXTRACT, "106.mat", "--stretches", 1, "-o", "new.csv")
    pcv("predict", pcv("tune", "table.csv", *ONE_CELL).folder, "new.csv", "--keep", "pcv_start", "-o", "found.csv")
    assert pd.read_csv("found.csv").prediction.tolist() == ["worn"] * 30


def test_labels_stay_text(pcv):
    names = [save("load=0.5.csv", a=signal(0)), "正常 <b>$x$=" + save("b.csv", a=signal(1))]
    ran = pcv(*EXTRACT, *names, "@SUM(A1)=" + save("c.csv", a=signal(2)), "--features", "lempel-ziv", report=True)
    assert ran.table("features.csv").label.unique().tolist() == ["load=0.5", "正常 <b>$x$", "'@SUM(A1)"]
    assert "<b>" not in (ran.folder / "report.html").read_text(encoding="utf-8")
    assert "could not be drawn" not in ran.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "give the RECORDINGS"),
        (("ok=",), "names no file"),
        (("ok=absent*.csv",), "no such file"),
        (("nan=a.csv",), "marks a gap"),
        (("a.csv", "other/a.csv"), "would both be labelled 'a'"),
        (("ok=a.csv", "worn=a.csv"), "hold the same samples"),
        (("a.csv", "--window", 5000), "a.csv has 3,840 samples"),
        (("a.csv", "--window", 64), "room for 3 levels of db4"),
        (("a.csv", "--slices", 200), "can't have 200 --slices"),
        (("a.csv", "--wavelet", "dB44"), "Did you mean db4?"),
        (("a.csv", "--channels", "x,1"), "twice"),
        (("clock.csv",), "holds no signal"),
        (("typo.csv",), "typo.csv, line 9, column x"),
        (("a.csv", "-o", "a.csv"), "among the recordings"),
        (("other/a.csv", "-o", "a.csv"), "would be lost"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(pcv, arguments, message):
    before = Path(save("a.csv", x=signal(0))).read_bytes()
    save("other/a.csv", x=signal(1))
    save("clock.csv", t=np.arange(500))
    save("typo.csv", x=[*signal(0)[:7], "1.2.3x", *signal(0)])
    assert message in pcv(*EXTRACT, *arguments).refusal()
    assert Path("a.csv").read_bytes() == before and not list(Path().glob("pcv-*"))


def test_the_stored_config_resumes_the_job_and_an_edit_starts_another(pcv):
    save("data/a.csv", x=signal(0))
    Path("data/job.toml").write_text('output = "table.csv"\n[recordings]\nok = ["a.csv"]\n')
    first = pcv(*EXTRACT, "--config", "data/job.toml")
    again = pcv("extract-features", "--config", first.folder / "config.toml", "-o", "data/table.csv")
    assert again.folder == first.folder and again.summary["tasks"] == {"total": 1, "reused": 1}
    assert "is a table of features" in pcv(*EXTRACT, "data/table.csv").refusal()
    save("data/a.csv", x=signal(1))
    assert "recordings has changed" in pcv(*EXTRACT, "--config", "data/job.toml", "--out", first.folder).refusal()


def test_mpi_ranks_write_the_same_table(pcv, pcv_process):
    files = [save(f"{seed}.csv", x=signal(seed), y=signal(seed + 9)) for seed in range(4)]
    alone, together = pcv(*EXTRACT, *files), pcv_process(*EXTRACT, *files, "--out", "mpi", ranks=4)
    assert together.summary["ranks"] == 4
    assert (together.folder / "features.csv").read_bytes() == (alone.folder / "features.csv").read_bytes()


def test_bearing_faults_are_told_apart_by_the_shipped_jobs(pcv, real_data):
    files = sorted((real_data / "vibration/cwru").iterdir())
    assert pcv("extract-features", *files, "--config", JOBS / "vibration-features.toml", "-o", "table.csv").status == 0
    scores = pcv("compare", "table.csv", "--config", JOBS / "rival-classifiers.toml").summary["classifiers"]
    floors = {"svm": 0.92, "kalman": 0.88, "backprop": 0.86, "c-means": 0.73}
    assert all(scores[name]["accuracy"] > floor for name, floor in floors.items()), scores
