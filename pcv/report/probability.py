"""How far the probabilities can be trusted, and how the classes lie in the kernel's space."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from pcv.report.blocks import Block, Figure, Row, Section
from pcv.report.predictions import label_columns, unseen_rows
from pcv.report.run import Csv, Run
from pcv.report.style import BLUE, COLOURS, GREEN, GREY, MUTED, capital, key_above, percent, short

_BINS = 10
_SAMPLE = 600  # rows
_SIZE = (4.4, 3.8)

Curve = tuple[np.ndarray, np.ndarray, np.ndarray]


def sections(run: Run) -> list[Section]:
    if not run.config.get("probability"):
        return []
    blocks: list[Block] = [_reliability(run)]
    if not run.config.get("no-refit"):
        caption = (
            "Training rows on the two leading eigenvectors of their centred kernel matrix. "
            f"It shows at most {_SAMPLE} rows, and rare classes get more than their share."
        )
        blocks.append(Figure("eigenvectors", partial(_draw_eigenvectors, run), caption, _SIZE, fit=True))
    return [Section("Probabilities", [Row(blocks)])]


def claims(table: Csv, summary: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """Stated probabilities, and whether each came true."""
    labels, actual = summary["labels"], table.text("actual")
    chances = np.column_stack([table.numbers(f"probability_{label}") for label in labels])
    if summary["kind"] == "multilabel":
        return chances.ravel(), label_columns(actual, labels).ravel()
    chosen = np.full(len(actual), labels.index(_positive(summary))) if len(labels) == 2 else chances.argmax(axis=1)
    return chances[np.arange(len(actual)), chosen], np.array(labels, object)[chosen] == actual


def _positive(summary: Mapping[str, Any]) -> str:
    return str(summary.get("positive") or summary["labels"][1])


def reliability_curve(stated: np.ndarray, true: np.ndarray) -> Curve:
    """For each tenth of the scale that has any claims: their mean, the share that came true, and their number."""
    bins = np.searchsorted(np.linspace(0, 1, _BINS + 1)[1:-1], stated)
    counts = np.bincount(bins)
    used = counts > 0
    return np.bincount(bins, stated)[used] / counts[used], np.bincount(bins, true)[used] / counts[used], counts[used]


def _reliability(run: Run) -> Figure:
    summary = run.summary
    curves = {part: reliability_curve(*claims(table, summary)) for part, table in unseen_rows(run).items()}
    of = "the likeliest class" if len(summary["labels"]) > 2 else short(_positive(summary))
    of = "a label" if summary["kind"] == "multilabel" else of
    gaps = " and ".join(
        f"{percent(np.average(abs(stated - true), weights=counts))} on {part} rows"
        for part, (stated, true, counts) in curves.items()
    )
    caption = f"Reliable probabilities lie on the diagonal. The mean gap is {gaps}. Larger dots hold more rows."
    return Figure("reliability", partial(_draw_reliability, curves, of), caption, _SIZE)


def _draw_reliability(curves: Mapping[str, Curve], of: str, axes: Any) -> None:
    axes.plot([0, 1], [0, 1], "--", color=MUTED, linewidth=1)
    for (part, (stated, true, counts)), colour in zip(curves.items(), (BLUE, GREEN)):
        axes.plot(stated, true, color=colour, linewidth=1.2, label=f"{capital(part)} rows")
        axes.scatter(stated, true, 10 + 110 * np.sqrt(counts / counts.sum()), colour, edgecolors="white", zorder=3)
    axes.set(xlabel=f"stated probability of {of}", ylabel="share that came true")
    key_above(axes)


def kernel_picture(run: Run) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A sample of the training rows: their numbers from 0, their labels, and their two coordinates."""
    from scipy.linalg import eigh

    from pcv.data.shared import map_dataset
    from pcv.svm.kernels import kernel_matrix
    from pcv.svm.model import Model

    held_out = run.table("held_out.csv")
    rows, first = np.unique(held_out.numbers("row").astype(np.int64) - 1, return_index=True)
    labels = held_out.text("actual")[first]
    sizes = Counter(labels)
    weights = np.array([sizes[label] for label in labels]) ** -0.5
    chosen = np.random.default_rng(0).choice(len(rows), min(len(rows), _SAMPLE), False, weights / weights.sum())
    model = Model.load(run.folder / "model.h5")
    points = model.scaled(map_dataset(run.folder / "data.h5").features[rows[chosen]])
    kernel = kernel_matrix(model.kernel, points, points)
    kernel += kernel.mean() - kernel.mean(axis=0) - kernel.mean(axis=1, keepdims=True)
    values, vectors = eigh(kernel, subset_by_index=(len(chosen) - 2, len(chosen) - 1))
    return rows[chosen], labels[chosen], (vectors * np.sqrt(values.clip(0)))[:, ::-1]


def _draw_eigenvectors(run: Run, axes: Any) -> None:
    _, labels, points = kernel_picture(run)
    largest = [label for label, _ in Counter(labels).most_common(len(COLOURS))]
    groups = [(short(label) or "no label", labels == label, colour) for label, colour in zip(largest, COLOURS)]
    if (rest := ~np.isin(labels, largest)).any():
        groups.insert(0, ("the others", rest, GREY))
    dots = [axes.plot(*points[own].T, "o", color=colour, alpha=0.7, markeredgewidth=0)[0] for _, own, colour in groups]
    names = [name for name, _, _ in groups]
    across = max(1, min(6, 48 // (max(map(len, names)) + 5)))
    axes.figure.legend(
        dots, names, loc="outside upper center", ncols=across, fontsize=8, handletextpad=0, columnspacing=0.6
    )
    axes.set(xlabel="first eigenvector", ylabel="second eigenvector")
