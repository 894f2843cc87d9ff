import numpy as np
import pandas as pd
import pytest
from scipy.stats import sem

from pcv.report import grid
from pcv.report.cells import Cells
from pcv.report.run import Csv, Run


def cells_of(scores, larger_is_better=True, repeats=1, **columns):
    """Each cell's two folds lie 0.02 to either side of its score, so its standard error is 0.02."""
    scores = np.array(scores)
    table = {"score": scores, "fold_1": scores - 0.02, "fold_2": scores + 0.02, "problem": [""] * len(scores)} | columns
    about = {"metric": "mse", "larger_is_better": larger_is_better}
    return Cells(Csv({name: tuple(map(str, values)) for name, values in table.items()}), about, repeats)


def picture_of(folder):
    [section] = grid.sections(Run(folder))
    return section.blocks[1]


def test_marks_follow_the_direction_of_the_metric():
    scores = [0.5, 0.52, 0.7, 0.69, 0.67]
    assert cells_of(scores, C=range(1, 6)).marks.tolist() == ["", "", "best", "near", ""]
    assert cells_of(scores, False, C=range(1, 6)).marks.tolist() == ["best", "near", "", "", ""]


def test_an_unconverged_cell_is_marked_and_never_the_best():
    cells = cells_of([0.9, 0.8, 0.8], C=[1, 2, 4], problem=["no convergence", "", ""])
    assert cells.marks.tolist() == ["unfit", "best", "near"]
    assert cells.outcome(0) == "no convergence"


def test_repeated_folds_do_not_shrink_the_standard_error():
    assert cells_of([0.5], repeats=2, C=[1]).errors[0] == pytest.approx(0.02 * 2**0.5)


def test_each_cell_is_drawn_at_its_own_c_gamma_and_epsilon(finished):
    folder = finished("quantity")
    results, best, heatmap = pd.read_csv(folder / "results.csv"), Run(folder).summary["best"], picture_of(folder)
    assert (heatmap.columns, heatmap.rows) == (["2⁻¹", "2¹", "2³"], ["2⁰", "2⁻³"])
    assert [panel.title for panel in heatmap.panels] == ["ε = 0.01", "ε = 0.1", "ε = 1"]
    assert heatmap.panels[heatmap.first].title == f"ε = {best['epsilon']:g}"
    limit = best["score"] + sem(results.filter(like="fold_").loc[results.score.idxmin()])
    for cell in results.itertuples():
        spots = heatmap.panels[[0.01, 0.1, 1].index(cell.epsilon)].spots
        spot = spots[[1, 0.125].index(cell.gamma), [0.5, 2, 8].index(cell.C)]
        assert float(spot.text.replace(",", "")) == pytest.approx(cell.score, rel=0.005)
        is_best = (cell.C, cell.gamma, cell.epsilon) == (best["C"], best["gamma"], best["epsilon"])
        assert spot.mark == ("best" if is_best else "near" if cell.score <= limit else "")
        assert (spot.level == 1) == is_best


def test_nu_and_degree_are_axes_and_an_infeasible_nu_is_marked(finished, page):
    folder = finished("nu")
    heatmap = picture_of(folder)
    assert (heatmap.across, heatmap.columns, heatmap.down, heatmap.rows) == ("ν", ["0.8", "1"], "degree", ["3", "2"])
    assert {column for (_, column), spot in heatmap.panels[0].spots.items() if spot.mark == "unfit"} == {1}
    assert page(folder).count('<td class="unfit"') == 2


def test_one_axis_is_a_line_and_one_cell_a_table(finished, page):
    assert "The band is one standard error" in page(finished("linear"))
    [section] = grid.sections(Run(finished("tree", to="single")))
    assert section.blocks[0].rows[0][1:3] == ["2", "1"]


def test_the_best_by_generation_is_the_running_minimum_of_an_error(finished, page):
    folder = finished("genetic")
    run = Run(folder)
    generations, best = grid.best_by_generation(Cells(run.table("results.csv"), run.summary))
    expected = pd.read_csv(folder / "results.csv").groupby("generation").score.min().cummin()
    assert generations.tolist() == expected.index.tolist()
    assert best == pytest.approx(expected.to_numpy())
    text = page(folder)
    assert 'id="scores-by-generation"' in text and "Every cell that was tried" in text


def test_of_very_many_panels_the_best_are_shown():
    c, gamma, window = (axis.ravel() for axis in np.meshgrid([1, 2], [1, 2], range(1, 41), indexing="ij"))
    heatmap = grid.heatmap("scores", cells_of(window / 40, C=c, gamma=gamma, window=window))
    assert [panel.title for panel in heatmap.panels] == [f"window = {length}" for length in range(17, 41)]
    assert heatmap.first == 23
