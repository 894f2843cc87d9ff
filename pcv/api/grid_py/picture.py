"""The picture that grid.py leaves to gnuplot."""

from pathlib import Path

from pcv.api.grid_py.lines import Point, Scores
from pcv.api.grid_py.request import Request
from pcv.data.files import replacing
from pcv.report.cells import Cells
from pcv.report.drawing import render
from pcv.report.grid import heatmap
from pcv.report.run import Csv

_NAMES = {"c": "C", "g": "gamma", "p": "epsilon"}
_DPI = 150


def draw(path: Path, request: Request, scores: Scores, best: Point) -> None:
    """Like grid.py, it draws nothing for a single row or column of cells."""
    points = sorted(scores, key=lambda point: point != best)  # of equal cells, the report marks the first
    table = {_NAMES[name]: tuple(str(2.0**each) for each in axis) for name, axis in zip(request.axes, zip(*points))}
    blank = ("",) * len(points)
    table |= {"score": tuple(str(scores[point]) for point in points), "problem": blank, "fold_1": blank}
    cells = Cells(Csv(table), {"metric": request.measure, "larger_is_better": not request.is_regression})
    if len(cells.varied) > 1:
        with replacing(path) as draft:
            draft.write_bytes(render(heatmap(path.stem, cells).figure(), "png", _DPI)[0])
