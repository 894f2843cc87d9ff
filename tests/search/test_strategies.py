"""The searches, on a function with a known optimum and through the command."""

import math

import numpy as np
import pytest
from sklearn import datasets

from pcv.run.journal import read_records
from pcv.run.tune_settings import TuneSettings
from pcv.search.scores import Score
from pcv.search.strategies import proposals
from pcv.search.strategies.genetic import rates

SEARCHES = ["refine", "genetic", "immune"]


def explore(search, merit, seed=0, **more):
    """Each round's scores, for a merit that is a function of log₂C and log₂γ."""
    given = {"log2c": "-5,15,2", "log2g": "-15,3,2", "search": search, "seed": seed} | more
    generator, rounds = proposals(TuneSettings.build(given)), []
    try:
        cells = next(generator)
        while True:
            merits = [merit(math.log2(cell.C), math.log2(cell.gamma)) for cell in cells]
            rounds.append([Score(cell, m, m, {}, (), np.empty(0), True, 1, "", ()) for cell, m in zip(cells, merits)])
            cells = generator.send(rounds[-1])
    except StopIteration:
        return rounds


def summit(rounds):
    cell = max((score for scores in rounds for score in scores), key=lambda score: score.merit).cell
    return math.log2(cell.C), math.log2(cell.gamma)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("level", [0.9, 0])
def test_a_known_optimum_is_found(search, seed, level):
    rounds = explore(search, lambda c, g: level - ((c - 6.4) ** 2 + (g + 4.3) ** 2) / 400, seed)
    assert summit(rounds) == pytest.approx((6.4, -4.3), abs=0.5)


def test_refine_grows_past_the_edge():
    assert summit(explore("refine", lambda c, g: -((c - 18) ** 2) - (g - 5.5) ** 2)) == (18, 5.5)


@pytest.mark.parametrize("search", ["genetic", "immune"])
def test_a_population_stays_inside_the_grid(search):
    assert summit(explore(search, lambda c, g: c + g - 99)) == pytest.approx((15, 3), abs=0.3)


def test_the_best_individual_survives_until_the_accuracy_is_enough():
    noise = np.random.default_rng(0).random((2100, 1900)) * 0.9
    rounds = explore("genetic", lambda c, g: noise[round(100 * c), round(100 * g)], metric="accuracy")
    bests = [max(score.merit for score in scores) for scores in rounds]
    assert (len(rounds), len(rounds[0]), bests) == (50, 20, sorted(bests))
    assert len(explore("genetic", lambda c, g: 0.99, metric="accuracy")) == 1


def test_rates_adapt_below_the_mean_fitness():
    crossover, mutation = rates(np.array([1.0, 0.8, 0.6, 0.0]))
    np.testing.assert_allclose([crossover, mutation], [[0.85, 0.85, 0.85, 1], [0.05, 0.05, 0.05, 0.025]])


@pytest.mark.parametrize("search", SEARCHES)
def test_a_search_scores_no_cell_twice_and_resumes_on_other_ranks(pcv, pcv_process, write_table, search):
    path = write_table(*datasets.make_friedman1(60, random_state=0))
    options = (path, "--search", search, "--folds", "2", *(("--generations", "4") * (search != "refine")))
    ran = pcv("tune", *options)
    table, expected = ran.table(), (ran.folder / "results.csv").read_bytes()
    assert not table.duplicated(["C", "gamma", "epsilon"]).any()
    assert table["generation"].max() > 1
    assert table["score"].min() == ran.summary["best"]["score"]
    lines = (journal := ran.folder / "journal.jsonl").read_bytes().splitlines(keepends=True)
    journal.write_bytes(b"".join(lines[: len(lines) // 2]))
    assert (pcv_process("tune", *options, ranks=2).folder / "results.csv").read_bytes() == expected
    assert len(list(read_records(ran.folder))) == len(lines)
