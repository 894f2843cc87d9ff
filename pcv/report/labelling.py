"""The report of `pcv suggest-labels`: the rows to label, or each rule's learning curve."""

from functools import partial
from typing import Any

from pcv.data.spelling import counted
from pcv.report import tune
from pcv.report.blocks import Fact, Facts, Figure, Section, Table, Text
from pcv.report.run import Run
from pcv.report.style import GREY, capital, colour, key_above, metric_name, number

_MOST_ROWS = 100


def sections(run: Run) -> list[Section]:
    return _simulation(run) if "simulation" in run.summary else _suggestions(run)


def _suggestions(run: Run) -> list[Section]:
    summary, table = run.summary, run.table("suggestions.csv")
    fact = Fact("Rows to label", f"{len(table):,} of {summary['pool_rows']:,}", f"by {summary['rule']}")
    rows = list(zip(table.text("row"), table.text("prediction"), table.numbers(table.names[-1])))
    listed = Table(["Row", "Predicted", capital(summary["rule"])], rows[:_MOST_ROWS])
    return [
        tune.answer(run, fact),
        Section("Label these next", [Text("suggestions.csv has them whole, the most urgent first."), listed]),
        *tune.search_sections(run),
    ]


def _simulation(run: Run) -> list[Section]:
    simulation, metric = run.summary["simulation"], metric_name(run.summary["metric"])
    rules, labels = simulation["rules"], simulation["labels"]
    facts = [Fact(capital(rule), number(each["score"]), f"with {labels[-1]:,} labels") for rule, each in rules.items()]
    caption = f"The mean of {counted(simulation['seeds'], 'seed')}; a band is one standard error."
    curves = Figure("learning-curves", partial(_draw_curves, run, metric), caption, (7.2, 3.8))
    names = list(rules["random"]["metrics"])[:3]
    table = Table(
        [
            "Rule",
            *(capital(metric_name(name)) for name in names),
            f"{capital(metric)} against random",
            "Standard error",
        ],
        [
            [rule, *(each["metrics"][name] for name in names), each["against_random"], each["standard_error"]]
            for rule, each in rules.items()
        ],
        f"On {counted(run.summary['test']['rows'], 'test row')}. For each seed, every rule starts from the same rows.",
    )
    return [Section("Result", [Facts(facts), curves, table])]


def _draw_curves(run: Run, metric: str, axes: Any) -> None:
    simulation = run.summary["simulation"]
    rules, labels, seeds = simulation["rules"], simulation["labels"], simulation["seeds"]
    scores = run.table("learning_curves.csv").numbers("score").reshape(len(rules), seeds, len(labels))
    for place, (rule, curves) in enumerate(zip(rules, scores)):
        mean, shade = curves.mean(axis=0), GREY if rule == "random" else colour(place)
        error = curves.std(axis=0) / max(seeds - 1, 1) ** 0.5
        axes.fill_between(labels, mean - error, mean + error, color=shade, alpha=0.15, linewidth=0)
        axes.plot(labels, mean, marker="o", markersize=3, color=shade, label=rule)
    axes.set(xlabel="labelled rows", ylabel=f"test {metric}")
    key_above(axes)
