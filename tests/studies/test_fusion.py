"""`pcv fuse`, and `pcv predict` with its run, from the files that users have."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import dump_svmlight_file
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from pcv.report.page import write_report

ONE = ("--cost", "4", "--gamma", "0.5", "--folds", "3")
SMALL = ("--cost", "1,8", "--gamma", "0.125,1", "--folds", "3")
FILES = ("heat.csv", "hum.csv", "flow.csv")
GROUPS = ("--sensors", "heat=1-2;hum=3-4;flow=5-6")


@pytest.fixture
def rig(tmp_path):
    """Three noisy views of one state: as rig.csv, and as a file each, with the labels in the second."""
    random = np.random.default_rng(0)
    broken = random.integers(2, size=240)
    names = [f"{sensor}_{axis}" for sensor in ("heat", "hum", "flow") for axis in "xy"]
    table = pd.DataFrame(random.normal(size=(240, 6)) + 1.1 * broken[:, None], columns=names)
    table["label"] = np.array(["fine", "worn"])[broken]
    table.to_csv(tmp_path / "rig.csv", index=False)
    for file, columns in zip(FILES, (names[:2], [*names[2:4], "label"], names[4:])):
        table[columns].to_csv(tmp_path / file, index=False)
    return table


def predicted(ran):
    assert ran.status == 0, ran.err
    return pd.read_csv(io.StringIO(ran.out))


def test_the_fusion_beats_every_sensor_and_either_layout_gives_the_same(pcv, rig):
    apart, together = pcv("fuse", *FILES, *ONE), pcv("fuse", "rig.csv", *GROUPS, *ONE)
    scores = apart.table(index_col="name")["score"]
    assert scores.index.tolist() == ["heat", "hum", "flow", "all columns", "fusion"]
    assert scores["fusion"] == pytest.approx(apart.summary["best"]["score"])
    assert scores["fusion"] > scores[:3].max() + 0.05
    held_out = apart.table("held_out.csv")
    assert scores["fusion"] == pytest.approx((held_out["likeliest"] == rig["label"]).mean())
    assert held_out.equals(together.table("held_out.csv"))
    assert pcv("fuse", "--config", apart.folder / "config.toml").folder == apart.folder


def test_beliefs_equal_those_worked_out_from_scikit_learn_models(pcv, rig):
    ran, for_worn, for_fine, for_either = pcv("fuse", *FILES, *ONE), 1, 1, 1
    for sensor in ran.summary["sensors"]:
        rows, trust = rig.filter(like=sensor["name"]), sensor["reliability"]
        model = make_pipeline(MinMaxScaler((-1, 1)), SVC(C=4, gamma=0.5)).fit(rows, rig["label"])
        worn = expit(2 * model.decision_function(rows))
        for_worn, for_fine = for_worn * (1 - trust * (1 - worn)), for_fine * (1 - trust * worn)
        for_either *= 1 - trust
    agreed, found = for_worn + for_fine - for_either, predicted(pcv("predict", ran.folder, *FILES))
    assert found["belief_worn"].to_numpy() == pytest.approx((for_worn - for_either) / agreed, abs=5e-3)
    assert found["conflict"].to_numpy() == pytest.approx(1 - agreed, abs=5e-3)
    assert (found["prediction"] == "uncertain").equals((found["belief_worn"] - found["belief_fine"]).abs() <= 0.1)


def test_pure_noise_scores_at_chance_and_earns_little_trust(pcv, write_table):
    path = write_table(np.random.default_rng(1).normal(size=(300, 6)), np.arange(300) % 3)
    summary = pcv("fuse", path, *GROUPS, *SMALL).summary
    assert summary["best"]["score"] == pytest.approx(1 / 3, abs=0.07)
    assert max(sensor["reliability"] for sensor in summary["sensors"]) < 0.15


def test_sensors_that_only_name_the_common_class_do_not_outvote_a_good_one(pcv, write_table):
    target = (np.arange(300) % 10 == 0).astype(int)
    features = np.random.default_rng(2).normal(size=(300, 5)) + 6 * target[:, None] * (np.arange(5) == 0)
    assert pcv("fuse", write_table(features, target), "--sensors", "1;2;3;4;5", *ONE).summary["best"]["score"] > 0.98


def test_held_out_labels_change_nothing_in_their_own_fold(pcv, rig, tmp_path):
    fold = np.arange(len(rig)) % 3
    np.savetxt(tmp_path / "folds.txt", fold, "%d")
    job = ("fuse", "rig.csv", *GROUPS, "--fold-file", "folds.txt", *SMALL[:4])
    before = pcv(*job).table("held_out.csv")["belief_worn"]
    rig.assign(label=rig["label"].where(fold > 0, "worn")).to_csv(tmp_path / "rig.csv", index=False)
    after = pcv(*job).table("held_out.csv")["belief_worn"]
    assert before[fold == 0].equals(after[fold == 0])
    assert not before[fold == 1].equals(after[fold == 1])


def test_a_missing_sensor_is_left_out_as_a_file_as_columns_or_in_a_row(pcv, rig, tmp_path):
    apart, together = pcv("fuse", *FILES, *ONE).folder, pcv("fuse", "rig.csv", *GROUPS, *ONE).folder
    whole, without = (predicted(pcv("predict", apart, *files)) for files in (FILES, ("flow.csv", "hum.csv")))
    assert without["sensors"].eq(2).all()
    assert without["belief"].equals(beliefs_alone(pcv, ("hum.csv", "flow.csv")))
    rig.drop(columns=["heat_x", "heat_y"]).to_csv(tmp_path / "narrow.csv", index=False)
    assert predicted(pcv("predict", together, "narrow.csv")).equals(without)

    gone = np.isin(np.arange(len(rig)), (0, 7, len(rig) - 1))
    rig.loc[gone, ["heat_x", "heat_y"]] = np.nan
    rig.to_csv(tmp_path / "rig.csv", index=False)
    rig[["heat_x", "heat_y"]].to_csv(tmp_path / "heat.csv", index=False)
    expected = pd.concat([whole[~gone], without[gone]]).sort_index()
    for run, files in ((apart, FILES), (together, ["rig.csv"])):
        pd.testing.assert_frame_equal(predicted(pcv("predict", run, *files)), expected)


def beliefs_alone(pcv, files):
    """From a fusion that never had any other sensor."""
    return predicted(pcv("predict", pcv("fuse", *files, *ONE).folder, *files))["belief"]


def test_empty_rows_in_different_files_keep_the_cases_in_step(pcv, rig, tmp_path):
    rig.loc[3, ["heat_x", "heat_y"]] = rig.loc[200, ["flow_x", "flow_y"]] = np.nan
    rig.to_csv(tmp_path / "rig.csv", index=False)
    for sensor in ("heat", "flow"):
        rig.filter(like=sensor).to_csv(tmp_path / f"{sensor}.csv", index=False)
    apart = pcv("fuse", *FILES, *ONE)
    assert "Sensor flow is missing in 1 row" in apart.err
    assert apart.table("held_out.csv").equals(pcv("fuse", "rig.csv", *GROUPS, *ONE).table("held_out.csv"))


def test_new_files_find_their_sensors_by_name_header_or_order(pcv, rig, tmp_path):
    run = pcv("fuse", *FILES, *ONE).folder
    expected = predicted(pcv("predict", run, *FILES))
    for number, sensor in enumerate(("heat", "hum", "flow")):
        rig.filter(like=sensor).to_csv(tmp_path / f"headed{number}.csv", index=False)
        for name in (f"May_{sensor}.txt", f"bare{number}.txt"):
            np.savetxt(tmp_path / name, rig.filter(like=sensor))
    for files in (
        ("May_flow.txt", "May_heat.txt", "May_hum.txt"),
        ("headed2.csv", "headed0.csv", "headed1.csv"),
        ("bare0.txt", "bare1.txt", "bare2.txt"),
        ("flow=bare2.txt", "heat=bare0.txt", "hum.csv"),
    ):
        pd.testing.assert_frame_equal(predicted(pcv("predict", run, *files)), expected)
    assert "Took bare1.txt for sensor hum" in pcv("predict", run, "bare0.txt", "bare1.txt", "bare2.txt").err
    assert "Write NAME=bare0.txt" in pcv("predict", run, "bare0.txt", "hum.csv").refusal()
    assert predicted(pcv("predict", run, *FILES, "--keep", "label"))["label"].equals(rig["label"])


@pytest.mark.parametrize("form", ["headed", "bare", "libsvm"])
def test_labels_in_every_file_are_no_features(pcv, rig, tmp_path, form):
    expected, worn = pcv("fuse", *FILES, *ONE).summary["best"]["score"], (rig["label"] == "worn").astype(int)
    for file in FILES:
        rows = rig.filter(like=file[:3])
        rows.assign(label=worn).to_csv(tmp_path / file, index=False, header=form == "headed")
        if form == "libsvm":
            dump_svmlight_file(rows, worn, str(tmp_path / file))
    ran = pcv("fuse", *FILES, "--target", "last", *ONE)
    assert (ran.summary["features"], ran.summary["best"]["score"]) == (6, expected)
    again = pcv("predict", ran.folder, *FILES)
    assert f"accuracy is {(predicted(again)['likeliest'] == worn).mean():.6g}" in again.err


def test_a_file_of_labels_may_combine_columns_and_pick_rows(pcv, rig, tmp_path):
    profile = np.column_stack([rig["label"] == "worn", np.arange(240) % 4 == 0, rig["flow_x"] > 0.5]).astype(int)
    np.savetxt(tmp_path / "profile.txt", profile, "%d")
    options = ("--labels", "profile.txt", "--target", "1,3", "--where", "2=0", "--test-size", 30, "--preset", "paper")
    ran = pcv("fuse", "heat.csv", "flow.csv", *options, *ONE)
    tables = pd.concat([ran.table("held_out.csv"), ran.table("test_predictions.csv")]).sort_values("row")
    assert tables["row"].tolist() == (np.flatnonzero(profile[:, 1] == 0) + 1).tolist()
    assert tables["actual"].tolist() == [f"{a}+{b}" for a, skipped, b in profile if not skipped]
    assert ran.summary["test"]["rows"] == 30
    assert write_report(ran.folder) == []


def test_near_copies_stay_in_one_fold_by_default(pcv, write_table):
    random = np.random.default_rng(3)
    features = np.repeat(random.normal(size=(60, 6)), 5, axis=0) + random.normal(0, 0.01, (300, 6))
    job = ("fuse", write_table(features, np.repeat(np.arange(60) % 2, 5)), *GROUPS, "--cost", 100, "--gamma", 30)
    ran = pcv(*job)
    assert ran.summary["best"]["score"] < 0.7 < 0.95 < pcv(*job, "--neighbours", "apart").summary["best"]["score"]
    assert pcv("fuse", "--config", ran.folder / "config.toml").folder == ran.folder


def test_each_of_three_rigs_can_be_a_fold(pcv, write_table):
    target = np.arange(90) % 2
    path = write_table(np.random.default_rng(4).normal(size=(90, 6)) + target[:, None], target, rig=np.arange(90) // 30)
    folds = pcv("fuse", path, *GROUPS, "--group", "rig", *ONE).table("held_out.csv")["fold"]
    assert sorted(folds.to_numpy().reshape(3, 30).mean(axis=1)) == [1, 2, 3]


def test_sensors_without_any_evidence_score_as_the_commonest_class(pcv, write_table):
    summary = pcv("fuse", write_table(np.ones((60, 6)), np.arange(60) % 4 > 0), *GROUPS, *ONE).summary
    assert (summary["fusion"]["uncertain"], summary["best"]["score"]) == (1, 0.75)


def test_files_that_are_out_of_step_are_refused(pcv, rig, tmp_path):
    rig["id"] = np.arange(len(rig)) + 1
    rig[["id", "hum_x", "label"]].to_csv(tmp_path / "hum.csv", index=False)
    rig[["id", "heat_x"]][::-1].to_csv(tmp_path / "heat.csv", index=False)
    rig[["flow_x"]][1:].to_csv(tmp_path / "flow.csv", index=False)
    assert "heat.csv, line 2, column id is '240'" in pcv("fuse", "hum.csv", "heat.csv").refusal()
    assert "hum.csv has 240 rows and flow.csv has 239" in pcv("fuse", "hum.csv", "flow.csv").refusal()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("rig.csv",), "two sensors or more"),
        ((*FILES, *GROUPS), "two sensors or more"),
        (("hum.csv", "hum.csv"), "given twice"),
        (("heat.csv", "flow.csv"), "Give --target"),
        (("heat.csv", "flow.csv", "--target", "last"), "is a quantity"),
        ((*FILES, "--drop", "heta_x"), "Did you mean 'heat_x'"),
        ((*FILES, "--where", "label=bent"), "no row has a target and label=bent"),
        ((*FILES, "--model", "epsilon-svr"), "can't learn this target"),
    ],
)
def test_bad_settings_are_refused(pcv, rig, arguments, message):
    assert message in pcv("fuse", *arguments).refusal()


def test_four_ranks_fuse_the_hydraulic_sensors_as_threads_do(pcv, pcv_process, real_data, tmp_path):
    rig = real_data / "sensors" / "hydraulic"
    job = (
        "fuse",
        rig / "TS1.txt",
        rig / "VS1.txt",
        "--labels",
        rig / "profile.txt",
        "--target",
        "1,3",
        "--where",
        "5=0",
    )
    job += ("--cost", 32, "--gamma", 0.5, "--folds", 3)
    summary = pcv(*job, "--out", "threads").summary
    assert (summary["rows"], len(summary["labels"])) == (1449, 9)
    assert 0.4 < summary["sensors"][0]["score"] < 0.7  # shuffled folds would claim 0.8
    assert pcv_process(*job, "--out", "ranks", ranks=4).status == 0
    for name in ("results.csv", "held_out.csv", "fusion.json"):
        assert (tmp_path / "ranks" / name).read_bytes() == (tmp_path / "threads" / name).read_bytes()
