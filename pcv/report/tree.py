"""The tree of classes."""

from functools import partial
from typing import Any

import numpy as np

from pcv.data.spelling import counted
from pcv.report.blocks import Block, Details, Figure, Section, Text
from pcv.report.run import Run
from pcv.report.style import BLUE, GREY, number, short

_MOST_UNFOLDED = 40  # classes
_LINE, _LETTER = 0.2, 0.13  # inches; a Chinese letter is the widest

Point = tuple[int, float]


def layout(tree: Any) -> tuple[list[tuple[str, Point]], list[tuple[Point, Point]]]:
    """The leaves, and the edges from each node to its children. A point is a depth and a line."""
    leaves: list[tuple[str, Point]] = []
    edges: list[tuple[Point, Point]] = []

    def place(node: Any, depth: int) -> Point:
        if isinstance(node, str):
            leaves.append((node, (depth, len(leaves))))
            return leaves[-1][1]
        children = [place(child, depth + 1) for child in node]
        point = depth, (children[0][1] + children[1][1]) / 2
        edges.extend((point, child) for child in children)
        return point

    place(tree, 0)
    return leaves, edges


def sections(run: Run) -> list[Section]:
    if not run.summary.get("tree"):
        return []
    leaves, edges = layout(run.summary["tree"])
    deepest, longest = max(depth for _, (depth, _) in leaves), max(len(short(name)) for name, _ in leaves)
    branches, words = min(0.8 * deepest, 5), _LETTER * longest + 0.2
    draw = partial(_draw, leaves, edges, deepest * (1 + words / branches))
    picture: Block = Figure("tree", draw, size=(branches + words + 0.9, _LINE * len(leaves) + 0.9))
    about = (
        f"Each dot is one of {counted(len(leaves) - 1, 'classifier')}. A row starts at the left, and reaches its class "
        f"after {number(run.summary['decisions_per_row'], 3)} decisions on average."
    )
    folded = len(leaves) > _MOST_UNFOLDED
    return [Section("The tree of classes", [Text(about), Details("The tree", [picture]) if folded else picture])]


def _draw(leaves: list[tuple[str, Point]], edges: list[tuple[Point, Point]], width: float, axes: Any) -> None:
    elbows = [point for node, child in edges for point in (node, (node[0], child[1]), child, (np.nan, np.nan))]
    axes.plot(*np.transpose(elbows), color=GREY, linewidth=1.2)
    axes.plot(*np.transpose([node for node, _ in edges[::2]]), "o", color=BLUE, markersize=6, clip_on=False)
    for name, point in leaves:
        axes.annotate(short(name), point, (4, 0), textcoords="offset points", va="center")
    axes.set(xlim=(-0.1, width), ylim=(len(leaves) - 0.5, -0.5), position=(0.03, 0.02, 0.95, 0.96))
    axes.set_axis_off()
