"""The report of `pcv extract-features`: what was read, and how the labels differ in each feature."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pcv.report.blocks import Fact, Facts, Figure, Section, Table, Text
from pcv.report.run import Run
from pcv.report.style import COLOURS, colour, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CHANNELS = 4
_AXES = {
    "lempel-ziv": ("Lempel–Ziv complexity", "label"),
    "wavelet": ("Wavelet entropy (bits)", "band, lowest first"),
    "segment": ("Segment entropy (bits)", "time slice"),
}


def sections(run: Run) -> list[Section]:
    summary = run.summary
    recordings, channels = summary["recordings"], summary["channels"]
    facts = [
        Fact("Windows", f"{summary['rows']:,}", f"of {summary['window']:,} samples"),
        Fact("Features", f"{summary['features']:,}", f"{summary['features'] // len(channels)} for each channel"),
        Fact("Groups", f"{sum(each['groups'] for each in recordings):,}", "each stays in one fold"),
    ]
    rows = [
        [each["label"], Path(each["file"]).name, ", ".join(each["channels"])]
        + [each[name] for name in ("samples", "windows", "groups")]
        for each in recordings
    ]
    lines = [Text(line) for line in summary["result"] if not line.startswith(" ")]
    table = Table(["Label", "Recording", "Channels", "Samples", "Windows", "Groups"], rows)
    figures = [_figure(run, number, channel) for number, channel in enumerate(channels[:_MOST_CHANNELS], 1)]
    return [Section("Result", [Facts(facts), *lines, table]), Section("Features by label", figures)]


def _figure(run: Run, number: int, channel: str) -> Figure:
    kinds, shown = len(run.summary["columns"]), min(len(run.summary["labels"]), len(COLOURS))
    caption = f"Channel {channel}: each label's median window, and the range of its middle 80%."
    if shown < len(run.summary["labels"]):
        caption += f" These are the first {shown} labels."
    return Figure(f"channel-{number}", partial(_draw, run, channel), caption, (9.0, 3.0), (1, kinds), fit=True)


def _draw(run: Run, channel: str, *panels: "Axes") -> None:
    table, labels = run.table("features.csv"), run.summary["labels"][: len(COLOURS)]
    of_row = table.text("label")
    for axes, (kind, names) in zip(panels, run.summary["columns"].items()):
        values = np.column_stack([table.numbers(f"{channel}_{name}") for name in names])
        places, lines = np.arange(1, len(names) + 1), []
        for index, label in enumerate(labels):
            low, middle, high = np.quantile(values[of_row == label], [0.1, 0.5, 0.9], axis=0)
            if kind == "lempel-ziv":
                axes.vlines(index, low, high, color=colour(index))
                lines += axes.plot(index, middle, "o", color=colour(index))
                axes.set(xticks=[], xlim=(-1, len(labels)))
            else:
                axes.fill_between(places, low, high, color=colour(index), alpha=0.15, linewidth=0)
                lines += axes.plot(places, middle, color=colour(index))
                axes.locator_params("x", integer=True)
        axes.set(ylabel=_AXES[kind][0], xlabel=_AXES[kind][1])
    panels[-1].legend(lines, map(short, labels), loc="center left", bbox_to_anchor=(1, 0.5))
