import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit

from pcv.data.dataset import Dataset, Schema
from pcv.data.splits import Splitter

ROWS = np.arange(120)
CLASSES = np.repeat([0.0, 1, 2], [90, 29, 1])


def splitter(kind, gap=0, **more):
    return Splitter(Dataset(np.zeros((120, 1)), CLASSES, Schema("classes", 1), **more), kind, gap=gap)


def test_stratified_folds_part_the_rows_and_each_class_evenly():
    folds = splitter("stratified").folds(ROWS, 7)
    assert sorted(np.concatenate([fold.held_out for fold in folds])) == list(ROWS)
    counts = np.array([np.bincount(CLASSES[fold.held_out].astype(int), minlength=3) for fold in folds])
    assert np.ptp(counts, axis=0).max() == np.ptp(counts.sum(axis=1)) == 1
    assert all(sorted([*train, *held_out]) == list(ROWS) for train, held_out in folds)


def test_forward_folds_are_scikit_learns():
    for ours, theirs in zip(splitter("forward", 3).folds(ROWS, 5), TimeSeriesSplit(5, gap=3).split(ROWS), strict=True):
        assert [list(rows) for rows in ours] == [list(rows) for rows in theirs]


def test_blocked_folds_keep_a_gap_on_both_sides():
    train, held_out = splitter("blocked", 2).folds(ROWS, 3)[1]
    assert (list(held_out), list(train)) == ([*range(40, 80)], [*range(38), *range(82, 120)])


@pytest.mark.parametrize("kind", ["stratified", "shuffled", "blocked", "forward"])
def test_no_group_straddles_a_split(kind):
    groups = np.random.default_rng(0).permutation(ROWS // 6)
    grouped = splitter(kind, groups=groups)
    for train, held_out in [*grouped.folds(ROWS, 4), grouped.set_aside(ROWS, 0.2)]:
        assert len(held_out)
        assert not set(groups[train]) & set(groups[held_out])


def test_training_ends_before_the_held_out_rows_begin():
    times = np.random.default_rng(0).integers(30, size=120) * 1.0
    timed = splitter("forward", times=times)
    for train, held_out in [*timed.folds(ROWS, 4), timed.set_aside(ROWS, 10)]:
        assert times[train].max() < times[held_out].min()


def test_a_sample_and_a_test_leave_every_class_to_train_on():
    assert list(np.bincount(CLASSES[splitter("stratified").sample(ROWS, 13)].astype(int))) == [9, 3, 1]
    assert set(CLASSES[splitter("stratified").set_aside(ROWS, 0.9).train]) == {0, 1, 2}
