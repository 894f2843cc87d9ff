import numpy as np
import pytest

from pcv.report.timeline import timeline


def task(rank, started, seconds, **more):
    return {"rank": rank, "started": 1.8e9 + started, "seconds": seconds, **more}


def stretches(picture):
    return {(bars.colour, bars.share, *stretch) for bars in picture.bars for stretch in bars.stretches.tolist()}


def test_bars_lie_where_the_tasks_ran():
    picture = timeline(
        "ranks", [task(1, 0, 4, stage="search"), task(2, 1, 1, stage="search"), task(2, 3, 1, stage="refit")]
    )
    search, refit = picture.stages.values()
    assert stretches(picture) == {(search, 1, 0, 0, 400), (search, 1, 1, 100, 100), (refit, 1, 1, 300, 100)}
    assert (picture.lanes, picture.seconds, picture.busy) == (["1", "2"], 4, 0.75)
    assert picture.ticks == [(0, "0 s"), (0.25, "1 s"), (0.5, "2 s"), (0.75, "3 s")]


def test_a_resumed_job_leaves_out_the_wait_and_may_change_its_ranks():
    picture = timeline("ranks", [task(1, 0, 3, attempt=1), task(1, 9000, 1, attempt=3), task(2, 9000, 1, attempt=3)])
    assert (picture.seconds, picture.resumed, picture.busy) == (4, [0.75], 1)
    assert {stretch[2:] for stretch in stretches(picture)} == {(0, 0, 400), (1, 300, 100)}


def test_a_thousand_ranks_share_lanes_that_pale_as_they_fall_idle():
    picture = timeline("ranks", [task(rank, 0, 1 + rank % 2) for rank in range(1024)])
    assert (len(picture.lanes), picture.lanes[0], picture.lanes[-1]) == (32, "0–31", "992–1023")
    expected = {(share, lane, start, 200) for lane in range(32) for share, start in ((1, 0), (0.5, 200))}
    assert {stretch[1:] for stretch in stretches(picture)} == expected


def test_many_short_tasks_keep_their_share_of_the_time():
    picture = timeline("ranks", [task(0, start, 0.05) for start in np.arange(4000) / 10])
    assert picture.busy == pytest.approx(0.5, abs=0.001)
    assert [bars.share for bars in picture.bars] == [0.5]


def test_a_task_that_took_no_time_is_no_division_by_zero():
    picture = timeline("ranks", [task(0, 0, 0)])
    assert (picture.bars, picture.busy, picture.ticks[0]) == ([], 0, (0, "0 s"))
