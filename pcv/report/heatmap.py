"""Shaded cells: a table in the page, and a figure for papers or where a table would be too large."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pcv.report.blocks import Block, Figure
from pcv.report.style import DARK, INK, ORANGE, RED, shades, short

BEST, NEAR, UNFIT = "best", "near", "unfit"
MARKS: dict[str, tuple[str, dict[str, Any]]] = {
    NEAR: ("within one standard error", {"marker": "o", "color": ORANGE, "markersize": 3}),
    BEST: (
        "best",
        {"marker": "*", "color": ORANGE, "markersize": 11, "markeredgecolor": "white", "markeredgewidth": 0.5},
    ),
    UNFIT: ("not converged or not scored", {"marker": "x", "color": RED, "markersize": 4}),
}
MOST_ACROSS, _MOST_IN_TABLES = 41, 5000
_MOST_TICKS = 50
_LETTER = 0.065  # inches


class Spot(NamedTuple):
    level: float  # from 0, pale, to 1, dark
    text: str
    tip: str = ""
    mark: str = ""


@dataclass(frozen=True)
class Panel:
    title: str
    spots: dict[tuple[int, int], Spot]  # by row and column; the other cells are blank


@dataclass(frozen=True)
class Heatmap(Block):
    name: str
    across: str
    columns: Sequence[str]
    down: str
    rows: Sequence[str]
    panels: Sequence[Panel]
    caption: str = ""
    first: int = 0  # the panel that the page opens on
    macro = "heatmap"

    @property
    def fits_a_table(self) -> bool:
        sides = len(self.rows), len(self.columns)
        return max(sides) <= MOST_ACROSS and len(self.panels) * math.prod(sides) <= _MOST_IN_TABLES

    @property
    def has_long_headings(self) -> bool:
        return max(map(len, self.columns)) * len(self.columns) > 70 and max(map(len, self.columns)) > 7

    @property
    def key(self) -> dict[str, str]:
        used = {spot.mark for panel in self.panels for spot in panel.spots.values()}
        return {mark: MARKS[mark][0] for mark in (BEST, NEAR, UNFIT) if mark in used}

    def lines(self, panel: Panel) -> Iterator[tuple[str, list[tuple[Spot | None, str, bool]]]]:
        """Each row's name, and its cells' spots, colours and darkness."""
        levels = self._levels(panel)
        for row, (name, colours) in enumerate(zip(self.rows, shades(levels))):
            yield (
                name,
                [
                    (panel.spots.get((row, column)), colour.tobytes().hex(), levels[row, column] >= DARK)
                    for column, colour in enumerate(colours)
                ],
            )

    def figure(self) -> Figure:
        across = min(len(self.panels), 2 if len(self.panels) < 9 else 3)
        down = math.ceil(len(self.panels) / across)
        wide, tall = self._cell_inches()
        beside, below = (_LETTER * max(len(short(name)) for name in names) for names in (self.rows, self.columns))
        width = max(wide * len(self.columns) + beside + 0.5, 4.2 if self.key else 2.5)
        height = tall * len(self.rows) + 0.8 + (below if self._turned() else 0)
        size = across * width, down * height + 0.3 * bool(self.key)
        return Figure(self.name, self._draw, self.caption, size, (down, across), fit=True)

    def _levels(self, panel: Panel) -> np.ndarray:
        levels = np.full((len(self.rows), len(self.columns)), np.nan)
        for place, spot in panel.spots.items():
            levels[place] = spot.level
        return levels

    def _cell_inches(self) -> tuple[float, float]:
        longest = max(len(spot.text) for panel in self.panels for spot in panel.spots.values())
        wide = min(max(_LETTER * (longest + 2), 0.3, 1.6 / len(self.columns)), 8 / len(self.columns))
        return wide, min(max(0.28, 1.2 / len(self.rows)), 7 / len(self.rows))

    def _turned(self) -> bool:
        return _LETTER * (max(map(len, self.columns)) + 0.5) > self._cell_inches()[0]

    def _draw(self, *all_axes: Any) -> None:
        for axes in all_axes[len(self.panels) :]:
            axes.remove()
        for axes, panel in zip(all_axes, self.panels):
            axes.imshow(shades(self._levels(panel)), aspect="auto", interpolation="none")
            for axis, names in ((axes.xaxis, self.columns), (axes.yaxis, self.rows)):
                shown = range(0, len(names), math.ceil(len(names) / _MOST_TICKS))
                axis.set_ticks(shown, [short(names[place]) for place in shown])
            axes.tick_params("x", labelrotation=90 * self._turned())
            axes.set(xlabel=self.across, ylabel=self.down, title=panel.title, frame_on=False)
            axes.grid(False)
            self._annotate(axes, panel)
        if self.key:
            key = [all_axes[0].plot([], [], linestyle="", **MARKS[mark][1])[0] for mark in self.key]
            all_axes[0].figure.legend(key, self.key.values(), loc="outside lower center", ncols=3, fontsize=8)

    def _annotate(self, axes: Any, panel: Panel) -> None:
        wide, corner = self._cell_inches()[0], 0.32 * self.fits_a_table
        for (row, column), spot in panel.spots.items() if self.fits_a_table else ():
            if _LETTER * 0.85 * len(spot.text) < wide:
                ink = "white" if spot.level >= DARK else INK
                axes.text(column, row + 0.05, spot.text, color=ink, size=7, ha="center", va="center", in_layout=False)
        for mark, (_, look) in MARKS.items():
            if places := [place for place, spot in panel.spots.items() if spot.mark == mark]:
                rows, columns = np.transpose(places)
                axes.plot(columns + corner, rows - corner, linestyle="", scalex=False, scaley=False, **look)
