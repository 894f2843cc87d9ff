"""The score over the cells of a search."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pcv.data.spelling import counted
from pcv.report.blocks import Block, Details, Figure, Row, Section, Table, Text
from pcv.report.cells import LOGARITHMIC, SYMBOLS, Cells, tick_labels
from pcv.report.heatmap import BEST, MARKS, NEAR, Heatmap, Panel, Spot
from pcv.report.run import Run
from pcv.report.style import BLUE, GREY, SHADES, capital, key_above, number

_LEADERS = 10
_MOST_PANELS = 24


def sections(
    run: Run, file: str = "results.csv", title: str = "The search", about: Mapping[str, Any] | None = None
) -> list[Section]:
    """`about` stands in for the summary, with `metric`, `larger_is_better` and perhaps `search`."""
    cells = Cells(run.table(file), about or run.summary, run.config.get("repeats", 1))
    if not cells.varied:
        return [Section(title, [_leaders(cells, np.arange(len(cells)))])]
    name = "scores" if file == "results.csv" else f"scores-{Path(file).stem}"
    blocks = [Text(_plateau(cells)), _picture(name, cells)]
    if cells.generations is not None and len(cells.order):
        caption = "Each cell is a dot in the generation that first tried it. The worst quarter are left out."
        history = Figure(f"{name}-by-generation", partial(_draw_generations, cells), caption, (4.4, 3.6))
        blocks[1:] = [Row([blocks[1], history])] if len(cells.varied) == 2 else [blocks[1], history]
    if len(leaders := cells.order[:_LEADERS]):
        blocks.append(Details("The leading cells", [_leaders(cells, leaders)]))
    return [Section(title, blocks)]


def _picture(name: str, cells: Cells) -> Block:
    if len(cells.varied) == 1:
        return Figure(name, partial(_draw_line, cells), "The band is one standard error over the folds.")
    return _scattered(name, cells) if cells.scattered else heatmap(name, cells)


def _plateau(cells: Cells) -> str:
    if not len(cells.order):
        return f"None of these {counted(len(cells), 'cell')} can be chosen."
    lead, error = f"Cross-validated {cells.metric} in {counted(len(cells), 'cell')}.", cells.errors[cells.order[0]]
    if np.isnan(error):
        return lead
    near = int((cells.marks == NEAR).sum())
    return f"{lead} Within one standard error ({number(error, 2)}) of the best: {counted(near, 'other')}."


def _leaders(cells: Cells, shown: np.ndarray) -> Table:
    header = ["", *(SYMBOLS[name] for name in cells.parameters), capital(cells.metric), "Standard error"]
    rows = [
        [
            place,
            *(f"{values[cell]:.6g}" for values in cells.parameters.values()),
            cells.scores[cell],
            cells.errors[cell],
        ]
        for place, cell in enumerate(shown, 1)
    ]
    return Table(header, rows, highlight=[0] * bool(len(cells.order)))


def heatmap(name: str, cells: Cells) -> Heatmap:
    across, down, *others = cells.varied
    (xs, columns), (ys, rows) = (np.unique(cells.parameters[axis], return_inverse=True) for axis in (across, down))
    slices = np.column_stack([np.zeros(len(cells)), *(cells.parameters[axis] for axis in others)])
    panel_of = np.unique(slices, axis=0, return_inverse=True)[1]
    by_merit = list(dict.fromkeys(panel_of[np.argsort(-cells.merits, kind="stable")]))
    shown, levels, texts = sorted(by_merit[:_MOST_PANELS]), cells.levels(), _score_texts(cells)
    panels = []
    for panel in shown:
        members = np.flatnonzero(panel_of == panel).tolist()
        spots = {
            (len(ys) - 1 - int(rows[cell]), int(columns[cell])): Spot(
                levels[cell], texts[cell], f"{cells.named(cell)}: {cells.outcome(cell)}", cells.marks[cell]
            )
            for cell in members
        }
        panels.append(Panel(cells.named(members[0], others), spots))
    caption = "Darker is better."
    if len(shown) < len(by_merit):
        caption += f" These are the best {len(shown)} of {len(by_merit)} panels."
    sides = SYMBOLS[across], tick_labels(across, xs), SYMBOLS[down], tick_labels(down, ys)[::-1]
    return Heatmap(name, *sides, panels, caption, shown.index(by_merit[0]))


def _score_texts(cells: Cells) -> list[str]:
    """Shares to three decimals, so that they line up, unless errors are so small that this would hide them."""
    sizes = np.abs(cells.scores[cells.fit])
    shares = len(sizes) and sizes.max() < 10 and abs(cells.scores[cells.order[0]]) >= 0.1
    return [f"{score:.3f}" if shares and abs(score) < 10 else number(score, 3) for score in cells.scores]


def _set_axis(axes: Any, side: str, cells: Cells, name: str) -> None:
    axis, values = getattr(axes, f"{side}axis"), cells.parameters[name]
    axis.set_label_text(SYMBOLS[name])
    if name in LOGARITHMIC and values.max() >= 4 * values.min() > 0:
        getattr(axes, f"set_{side}scale")("log", base=2)
        axis.set_major_formatter(lambda value, _: tick_labels(name, [value])[0])
    if not cells.scattered and len(distinct := np.unique(values)) <= 12:
        axis.set_ticks(distinct, tick_labels(name, distinct))


def _mark(axes: Any, cells: Cells, x: np.ndarray, y: np.ndarray) -> None:
    for mark, (meaning, look) in MARKS.items():
        if (marked := cells.marks == mark).any():
            axes.plot(
                x[marked], y[marked], linestyle="", label=meaning, **look | {"markersize": 14} if mark == BEST else look
            )


def _draw_line(cells: Cells, axes: Any) -> None:
    [name] = cells.varied
    values = cells.parameters[name]
    x, y, error = (column[np.argsort(values)] for column in (values, cells.scores, cells.errors))
    _set_axis(axes, "x", cells, name)
    axes.fill_between(x, y - error, y + error, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(x, y, marker="o", markersize=5)
    # A cell without a score is marked at the level of the worst.
    _mark(axes, cells, values, np.nan_to_num(cells.scores, nan=cells.scores[cells.order[-1]] if cells.fit.any() else 0))
    axes.set_ylabel(cells.metric)
    key_above(axes)


def _scattered(name: str, cells: Cells) -> Figure:
    others = cells.varied[1:3]
    caption = f"Every cell that was tried, shaded by its {cells.metric}. Darker is better."
    return Figure(name, partial(_draw_scattered, cells), caption, (4.4 * len(others), 3.6), (1, len(others)))


def _draw_scattered(cells: Cells, *all_axes: Any) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    across, drawn = cells.varied[0], cells.order[::-1]
    shading = LinearSegmentedColormap.from_list("scores", np.divide(SHADES, 255))
    for axes, down in zip(all_axes, cells.varied[1:]):
        x, y = cells.parameters[across], cells.parameters[down]
        _set_axis(axes, "x", cells, across)
        _set_axis(axes, "y", cells, down)
        dots = axes.scatter(
            x[drawn], y[drawn], 50, cells.levels()[drawn], cmap=shading, vmin=0, vmax=1, edgecolors=GREY, linewidths=0.4
        )
        _mark(axes, cells, x, y)
    key_above(all_axes[0])
    if len(drawn):
        bar = axes.figure.colorbar(dots, ax=axes, fraction=0.14, pad=0.03, aspect=25)
        places, distinct = (
            np.linspace(0, 1, 5),
            cells.scores[cells.fit][np.unique(cells.merits[cells.fit], return_index=True)[1]],
        )
        bar.set_ticks(
            places, labels=[number(score, 3) for score in distinct[np.rint(places * (len(distinct) - 1)).astype(int)]]
        )
        bar.outline.set_visible(False)


def best_by_generation(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """The generations, and the best score found by the end of each."""
    assert cells.generations is not None
    born = cells.generations[cells.order]
    generations = np.arange(born.min(), cells.generations.max() + 1)
    return generations, cells.scores[cells.order][(born <= generations[:, None]).argmax(axis=1)]


def _draw_generations(cells: Cells, axes: Any) -> None:
    assert cells.generations is not None
    better = cells.order[: 1 + 3 * len(cells.order) // 4]
    axes.plot(cells.generations[better], cells.scores[better], ".", color=GREY, alpha=0.7, label="cells tried")
    axes.plot(*best_by_generation(cells), drawstyle="steps-post", color=BLUE, label="best so far")
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set(xlabel="generation", ylabel=cells.metric)
    key_above(axes)
