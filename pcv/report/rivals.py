"""The report of `pcv compare`: each classifier's accuracy, by class and by fold, and its time."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pcv.report.blocks import Block, Details, Fact, Facts, Figure, Section, Table, Text
from pcv.report.predictions import confusion
from pcv.report.run import Run
from pcv.report.style import INK, colour, duration, percent
from pcv.studies.rivals.settings import TITLES
from pcv.svm.method import Cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def sections(run: Run) -> list[Section]:
    summary = run.summary
    scores: dict[str, dict[str, Any]] = summary["classifiers"]
    facts = [
        Fact(TITLES[name], percent(each["accuracy"]), f"{duration(each['seconds'])} of work")
        for name, each in scores.items()
    ]
    folds = Figure("folds", partial(_draw_folds, scores), "A dot for each fold; the bar marks all rows.", fit=True)
    by_class = [
        [label, rows, *(percent(each["classes"][number]) for each in scores.values())]
        for number, (label, rows) in enumerate(zip(summary["labels"], summary["class_rows"]))
    ]
    by_class.append(["Mean of classes", "", *(percent(each["balanced_accuracy"]) for each in scores.values())])
    held_out = run.table("held_out.csv")
    mistakes = [
        Details(
            f"Mistakes: {TITLES[name]}",
            [confusion(name, held_out.text("actual"), held_out.text(name), summary["labels"])],
        )
        for name in scores
    ]
    return [
        Section("Result", [Facts(facts), Text(summary["result"][-1]), folds]),
        Section(
            "Accuracy by class", [Table(["Class", "Rows", *(TITLES[name] for name in scores)], by_class), *mistakes]
        ),
        Section("How each was trained", _training(run)),
    ]


def _draw_folds(scores: dict[str, dict[str, Any]], axes: "Axes") -> None:
    for place, each in enumerate(scores.values()):
        beside = place + np.linspace(-0.15, 0.15, len(each["folds"]))  # so that equal folds don't hide each other
        axes.plot(100 * np.array(each["folds"]), beside, "o", color=colour(place), alpha=0.7)
        axes.vlines(100 * each["accuracy"], place - 0.3, place + 0.3, color=INK)
    axes.set_yticks(range(len(scores)), [TITLES[name] for name in scores])
    axes.set(xlabel="Accuracy on held-out rows (%)", ylim=(len(scores) - 0.5, -0.5))


def _training(run: Run) -> list[Block]:
    config, cells = run.config, run.summary["chosen"]
    network = f"{config['hidden']} hidden units"
    ways = {
        "svm": "tuned within each fold's training rows",
        "kalman": f"{network}, {config['kalman-epochs']} epochs",
        "backprop": f"{network}, {config['backprop-epochs']} epochs at the rate {config['learning-rate']:g}",
        "c-means": f"{config['clusters']} clusters, fuzzifier {config['fuzzifier']:g}",
    }
    blocks: list[Block] = [
        Table(["Classifier", "Settings"], [[TITLES[name], ways[name]] for name in run.summary["classifiers"]])
    ]
    if cells:
        chosen = Table(["Fold", "Cell"], [[fold, str(Cell(**cell))] for fold, cell in enumerate(cells, 1)])
        blocks += [
            Text("Only the SVM is tuned, and its time includes that."),
            Details("What each fold chose", [chosen]),
        ]
    return blocks
