"""What people type before they have read the manual."""

from pathlib import Path

import numpy as np
import pytest

SMALL = ("--cost", "1", "--gamma", "1")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *[("-c", "--cost"), ("--C", "--cost"), ("-g", "--gamma"), ("-v", "--folds"), ("--cv", "--folds")],
        *[("--scoring", "--metric"), ("--n-jobs", "--threads"), ("-o", "--out"), ("--tset", "--test")],
    ],
)
def test_another_tools_flag_is_answered_with_ours(pcv, typed, meant):
    assert meant in pcv("tune", "--example", "iris", typed, 3).refusal().partition("Did you mean")[2]


def test_everyday_names_of_models_and_shares_are_understood(pcv):
    summary = pcv("tune", "--example", "diabetes", "--model", "SVR", "--test-size", "50%", *SMALL).summary
    assert (summary["model"], summary["test"]["rows"]) == ("epsilon-svr", 221)
    assert "between 0% and 100%" in pcv("tune", "--example", "iris", "--test-size", "100%").refusal()


def test_short_help_works_except_where_libsvm_has_a_flag_of_that_name(pcv):
    assert "--log2c" in pcv("tune", "-h").out
    assert "Can't read absent" in pcv("libsvm-grid", "-h", "0", "absent").refusal()


def test_a_second_file_is_pointed_to_the_test_flag(pcv):
    assert "--test FILE" in pcv("tune", "train.csv", "test.csv").refusal()


def test_a_runs_file_is_pointed_to_its_folder(pcv):
    pcv("tune", "--example", "iris", *SMALL, "--out", "run")
    assert "Give its folder, run." in pcv("predict", "run/model.libsvm", "run/data.h5").refusal()


def test_a_test_can_be_added_to_a_finished_run_but_not_swapped(pcv, write_table):
    features = np.random.default_rng(0).normal(size=(60, 2))
    data, test, other = (write_table(features[:n], features[:n, 0] > 0, f"{n}.csv") for n in (60, 20, 30))
    pcv("tune", data, *SMALL, "--out", "run")
    summary = pcv("tune", data, *SMALL, "--out", "run", "--test", test).summary
    assert (summary["test"]["rows"], summary["tasks"]["reused"]) == (20, summary["tasks"]["total"])
    assert "the test data has changed" in pcv("tune", data, *SMALL, "--out", "run", "--test", other).refusal()


def test_the_folder_is_named_at_the_start_and_status_finds_every_job(pcv):
    assert "no run folder here" in pcv("status").out
    ran = pcv("tune", "--example", "iris", *SMALL)
    assert ran.err.startswith(f"Working in {ran.folder}.")
    pcv("tune", "--example", "wine", *SMALL, "--out", "second")
    Path("second/summary.json").unlink()
    first, second = pcv("status").out.split("\n\n")
    assert first.startswith(f"{ran.folder}\n  pcv tune: finished")
    assert second.startswith("second\n  pcv tune: stopped")
