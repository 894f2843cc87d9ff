"""The report of `pcv fuse`: every sensor beside the fusion, and how far its beliefs can be trusted."""

from functools import partial
from typing import Any

import numpy as np

from pcv.report.blocks import Fact, Facts, Figure, Section, Table, Text
from pcv.report.predictions import confusion
from pcv.report.run import Csv, Run
from pcv.report.style import BLUE, GREY, INK, ORANGE, RED, capital, key_above, metric_name, number, percent, short


def sections(run: Run) -> list[Section]:
    summary, results, held_out = run.summary, run.table("results.csv"), run.table("held_out.csv")
    metric, fusion, test = metric_name(summary["metric"]), summary["fusion"], summary["test"]
    best = max(summary["sensors"], key=lambda sensor: sensor["score"] or 0)
    facts = [
        Fact(f"Fused {metric}", number(fusion["score"]), f"{summary['folds']} folds that the tuning never saw"),
        Fact("Best sensor", number(best["score"]), short(best["name"])),
        Fact("One SVM on all columns", number(summary["all_columns"]["score"])),
        Fact("Uncertain", percent(fusion["uncertain"]), f"{percent(fusion['accuracy_when_sure'])} of the rest right"),
        *([Fact(f"Test {metric}", number(test["score"]), "of the fusion")] if test else []),
    ]
    draw = partial(_draw_scores, results, summary["folds"], metric)
    scores = Figure("sensors", draw, "A dot for each fold.", (7.2, 1 + 0.3 * len(results)), fit=True)
    columns = {"Model": results.text("name"), capital(metric): results.numbers("score")}
    columns |= {"Test": np.array([*test["sensors"], test["all_columns"], test["score"]])} if test else {}
    columns |= {"Reliability": results.numbers("reliability"), "C": results.numbers("C"), "γ": results.numbers("gamma")}
    caption = "Reliability, C and γ are those of the final models; each fold found its own."
    table = Table(list(columns), list(zip(*columns.values())), caption, [len(results) - 1])
    beliefs = Figure("beliefs", partial(_draw_beliefs, held_out), "The held-out rows.", panels=(1, 2))
    return [
        Section("Result", [Facts(facts), scores, table]),
        Section(
            "Predictions",
            [
                Text('A row is "uncertain" when its two best beliefs are within 0.1. It counts here by the likelier.'),
                confusion("confusion", held_out.text("actual"), held_out.text("likeliest"), summary["labels"]),
                beliefs,
            ],
        ),
    ]


def _draw_scores(results: Csv, folds: int, metric: str, axes: Any) -> None:
    places = np.arange(len(results))
    axes.barh(places, results.numbers("score"), color=[*[GREY] * (len(results) - 2), ORANGE, BLUE])
    for fold in range(1, folds + 1):
        axes.plot(results.numbers(f"fold_{fold}"), places, ".", color=INK, markersize=4)
    axes.set_yticks(places, [short(name) for name in results.text("name")])
    axes.set(xlabel=metric, ylim=(len(results) - 0.4, -0.6), xlim=(0, 1.02))


def _draw_beliefs(held_out: Csv, *all_axes: Any) -> None:
    right = held_out.text("actual") == held_out.text("likeliest")
    for axes, name in zip(all_axes, ("belief", "conflict")):
        values, edges = np.clip(held_out.numbers(name), 0, 1), np.linspace(0, 1, 21)
        axes.hist([values[~right], values[right]], edges, stacked=True, color=[RED, BLUE], label=["wrong", "right"])
        axes.set_xlabel(name)
    all_axes[0].set_ylabel("rows")
    key_above(all_axes[0])
