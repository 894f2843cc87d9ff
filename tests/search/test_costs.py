"""The cost estimate, and how cells are cut into tasks."""

import math
from pathlib import Path

import pytest

from pcv.data.shared import SharedData
from pcv.search import costs
from pcv.search.choices import QUANTITY_GRID
from pcv.svm.method import Cell, Method

QUANTITY, SVR = SharedData(Path(), "", width=12, classes=0), Method("epsilon-svr")
GRID = [Cell(c, g, e) for c in QUANTITY_GRID["cost"] for g in QUANTITY_GRID["gamma"] for e in QUANTITY_GRID["epsilon"]]


@pytest.mark.parametrize("rows", [100, 10_000, 1_000_000])
def test_every_cell_is_walked_once_and_always_from_the_least_c(rows):
    walks = costs.walks(QUANTITY, rows, SVR, GRID)
    assert sorted(cell for walk in walks for cell in walk) == sorted(GRID)
    for walk in walks:
        assert len({cell.gamma for cell in walk}) == 1
        assert [cell.C for cell in walk] == list(QUANTITY_GRID["cost"]) * len({cell.epsilon for cell in walk})


def test_only_the_hard_walks_of_a_large_job_are_cut_by_epsilon():
    def pieces(rows):
        gammas = [walk[0].gamma for walk in costs.walks(QUANTITY, rows, SVR, GRID)]
        return [gammas.count(gamma) for gamma in QUANTITY_GRID["gamma"]]

    assert pieces(1000) == [1] * 6
    assert (pieces(30_000)[0], pieces(30_000)[-1]) == (1, 3)


def test_more_values_of_gamma_leave_the_other_walks_as_they_were():
    fewer = [cell for cell in GRID if cell.gamma > 0.1]
    assert set(costs.walks(QUANTITY, 30_000, SVR, fewer)) < set(costs.walks(QUANTITY, 30_000, SVR, GRID))


@pytest.mark.parametrize("method", [Method(), Method(engine="libsvm"), Method("ls-svc", multiclass="ovr")])
@pytest.mark.parametrize("cell", [Cell(1.0, 1.0), Cell(1e308, 1e308), Cell(5e-324, 5e-324), Cell(nu=0.5)])
@pytest.mark.parametrize(("width", "classes"), [(0, 2), (1e6, 1000), (5, 0)])
def test_the_estimate_is_finite_and_grows_with_the_rows(method, cell, width, classes):
    data = SharedData(Path(), "", width, classes)
    assert 0 < costs.seconds(data, 10, method, (cell,)) < costs.seconds(data, 10**7, method, (cell,)) < math.inf


def test_c_counts_in_the_units_of_an_unscaled_target():
    prices, raw = SharedData(Path(), "", 12, 0, spread=4096.0), Method("epsilon-svr", scale_target=False)
    scaled = costs.seconds(prices, 5000, SVR, (Cell(2.0, 1.0),))
    assert (
        costs.seconds(prices, 5000, raw, (Cell(8192.0, 1.0),))
        == scaled
        > costs.seconds(prices, 5000, raw, (Cell(2.0, 1.0),))
    )
