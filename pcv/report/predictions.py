"""What the best cell predicted for rows that it had not seen."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from pcv.data.spelling import counted
from pcv.report.blocks import Block, Details, Figure, Row, Section, Table
from pcv.report.heatmap import MOST_ACROSS, Heatmap, Panel, Spot
from pcv.report.run import Csv, Run
from pcv.report.style import MUTED, capital, metric_name, percent

UNKNOWN = "(unknown)"
_SIDE_BY_SIDE = 10  # classes
_WORST = 15
_MOST_AS_VECTORS = 1000


def unseen_rows(run: Run) -> dict[str, Csv]:
    """The tables of predictions, by a name for their rows."""
    tables = {"held-out": run.table("held_out.csv")}
    if run.summary.get("test"):
        test = run.table("test_predictions.csv")
        # An empty `actual` is a row without a target, but also an unknown class or a row with none of the labels.
        if len(test) > run.summary["test"]["rows"]:
            test = test.where(test.text("actual") != "")
        if len(test) == run.summary["test"]["rows"]:
            tables["test"] = test
    return tables


def sections(run: Run) -> list[Section]:
    tables, kind = unseen_rows(run), run.summary["kind"]
    blocks: list[Block]
    if kind == "quantity":
        blocks = [Row([_of_quantity(part, table) for part, table in tables.items()])]
    else:
        blocks = _of_classes(tables, run.summary["labels"]) if kind == "classes" else []
        if any(name.startswith("prediction_") for name in tables["held-out"].names):
            blocks += [_by_label(table, f"Each label on the {part} rows.") for part, table in tables.items()]
    return [Section("Predictions", [*blocks, Details("Every metric", [_metrics(run.summary)])])]


def _metrics(summary: Mapping[str, Any]) -> Table:
    parts = {"Cross-validated": summary["best"]} | ({"Test": summary["test"]} if summary.get("test") else {})
    names = list(summary["best"]["metrics"])
    rows = [[capital(metric_name(name)), *(part["metrics"][name] for part in parts.values())] for name in names]
    caption = f"Precision, recall and F1 are for the class {summary['positive']}." if summary.get("positive") else ""
    return Table(["Metric", *parts], rows, caption, [names.index(summary["metric"])])


def _of_classes(tables: Mapping[str, Csv], labels: Sequence[str]) -> list[Block]:
    matrices, worst, by_class = [], [], []
    for part, table in tables.items():
        counts = confusion_counts(table.text("actual"), table.text("prediction"), labels)
        caption = f"Right: {np.trace(counts):,} of {counted(counts.sum(), 'prediction')}."
        matrices.append(_confusion(f"confusion-{part}", counts, labels, caption, f"{capital(part)} rows"))
        worst.append(_worst_confusions(counts, labels, f"The commonest mistakes on the {part} rows."))
        tallies = counts.sum(axis=1)[: len(labels)], counts.sum(axis=0), np.diag(counts)
        by_class.append(_rates("Class", labels, *tallies, caption=f"{capital(part)} rows."))
    return [
        *([Row(matrices)] if len(labels) <= _SIDE_BY_SIDE else matrices),
        *([Row(worst)] if len(labels) > MOST_ACROSS else []),
        Details("Each class", [Row(by_class)]),
    ]


def confusion_counts(
    actual: Sequence[str] | np.ndarray, predicted: Sequence[str] | np.ndarray, labels: Sequence[str]
) -> np.ndarray:
    """By actual (rows) and predicted class. A further row, if it is needed, is for classes that aren't in `labels`."""
    count, codes = len(labels), {label: code for code, label in enumerate(labels)}
    rows, columns = (np.array([codes.get(label, count) for label in side], np.int64) for side in (actual, predicted))
    counts = np.bincount(rows * (count + 1) + columns, minlength=(count + 1) ** 2).reshape(count + 1, -1)[:, :count]
    return counts if counts[-1].any() else counts[:-1]


def confusion(name: str, actual: Any, predicted: Any, labels: Sequence[str], caption: str = "") -> Heatmap:
    """`actual` and `predicted` hold labels."""
    return _confusion(name, confusion_counts(actual, predicted, labels), labels, caption)


def _confusion(name: str, counts: np.ndarray, labels: Sequence[str], caption: str, title: str = "") -> Heatmap:
    rows, spots = [*labels, UNKNOWN][: len(counts)], {}
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    for row, column in np.argwhere(counts).tolist():
        share = shares[row, column]
        tip = f"{percent(share)} of {rows[row]} predicted as {labels[column]}"
        # The root keeps rare mistakes in sight.
        spots[row, column] = Spot(0.08 + 0.92 * share**0.5, f"{counts[row, column]:,}", tip)
    return Heatmap(name, "predicted", labels, "actual", rows, [Panel(title, spots)], caption)


def _worst_confusions(counts: np.ndarray, labels: Sequence[str], caption: str) -> Table:
    wrong, names = np.triu(counts, 1) + np.tril(counts, -1), [*labels, UNKNOWN]
    places = zip(*np.unravel_index(np.argsort(-wrong, axis=None, kind="stable")[:_WORST], wrong.shape))
    rows = [[names[row], names[column], wrong[row, column]] for row, column in places if wrong[row, column]]
    return Table(["Actual", "Predicted", "Rows"], rows, caption)


def _rates(
    what: str, names: Sequence[str], actual: np.ndarray, predicted: np.ndarray, hits: np.ndarray, caption: str
) -> Table:
    with np.errstate(invalid="ignore"):
        rates = [map(percent, rate) for rate in (hits / predicted, hits / actual, 2 * hits / (actual + predicted))]
    header = [what, "Rows", "Predicted", "Precision", "Recall", "F1"]
    return Table(header, list(zip(names, actual, predicted, *rates)), caption)


def label_columns(joined: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """A row of truth values for each text such as A+B. A name may itself hold a +, so it can't simply be split."""
    pattern = re.compile("".join(rf"({re.escape(name)}(?:\+|\Z))?" for name in names))
    codes = {text: code for code, text in enumerate(dict.fromkeys(joined))}
    matches = [pattern.fullmatch(text) for text in codes]
    present = [[bool(group) for group in match.groups()] if match else [False] * len(names) for match in matches]
    return np.array(present)[list(map(codes.__getitem__, joined))]


def _by_label(table: Csv, caption: str) -> Table:
    names = [name.removeprefix("prediction_") for name in table.names if name.startswith("prediction_")]
    actual = label_columns(table.text("actual"), names)
    predicted = np.column_stack([table.numbers(f"prediction_{name}") > 0 for name in names])
    return _rates("Label", names, actual.sum(0), predicted.sum(0), (actual & predicted).sum(0), caption)


def _of_quantity(part: str, table: Csv) -> Figure:
    by = "the model trained on all training rows" if part == "test" else "the fold that left it out"
    caption = f"Each {part} row, as predicted by {by}."
    return against_actual(f"predictions-{part}", table.numbers("actual"), table.numbers("prediction"), caption)


def against_actual(name: str, actual: np.ndarray, predicted: np.ndarray, caption: str = "") -> Figure:
    return Figure(name, partial(_draw_against_actual, actual, predicted), caption, (4.2, 3.8))


def _draw_against_actual(actual: np.ndarray, predicted: np.ndarray, axes: Any) -> None:
    ends = [np.nanmin([actual, predicted]), np.nanmax([actual, predicted])]
    crowd = max(len(actual) / _MOST_AS_VECTORS, 1)
    look = {"markersize": max(4.5 / crowd**0.3, 1.2), "alpha": max(0.55 / crowd**0.3, 0.1), "markeredgewidth": 0}
    axes.plot(actual, predicted, "o", rasterized=crowd > 1, **look)
    axes.plot(ends, ends, "--", color=MUTED, linewidth=1)
    axes.locator_params(nbins=5)
    axes.set(xlabel="actual", ylabel="predicted")
