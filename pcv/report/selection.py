"""The report of `pcv select-features`: the ranking, and the search on the variables that were kept."""

from functools import partial
from typing import Any

import numpy as np

from pcv.report.blocks import Details, Fact, Facts, Figure, Notice, Section, Table, Text
from pcv.report.run import Csv, Run
from pcv.report.style import BLUE, GREY, capital, key_above, metric_name, number, percent, short
from pcv.report.tune import best_facts, search_sections
from pcv.studies.selection.settings import MEASURE_NAMES

_MOST_BARS = 30
_MOST_ROWS = 200


def sections(run: Run) -> list[Section]:
    summary, ranking = run.summary, run.table("ranking.csv")
    measure, metric = MEASURE_NAMES[summary["rank"]], metric_name(summary["metric"])
    facts = [
        Fact("Variables kept", f"{len(summary['selected']):,} of {summary['variables']:,}", f"by {measure}"),
        *best_facts(summary),
        Fact("With all variables", number(summary["all_variables"]["score"]), "on the same folds"),
    ]
    if summary["test"]:
        facts.append(Fact(f"Test {metric}", number(summary["test"]["score"])))
    answer = [
        Facts(facts),
        Text(f"Selected: {', '.join(summary['selected'])}."),
        Text(
            "Each fold screened, ranked and tuned on its own training rows, so the score has no bias from any of that."
        ),
        *(Notice(line) for line in summary["result"] if line.startswith("Blocked ")),
        *map(Notice, summary["advice"]),
    ]
    shown = _leading(ranking, np.flatnonzero(~np.isnan(ranking.numbers("effect"))), _MOST_BARS)
    caption = "A variable that few folds kept is no safe choice: another may stand in for it, or it is there by chance."
    size = (7.2, 1.2 + 0.2 * len(shown))
    chart = Figure("ranking", partial(_draw_ranking, ranking, shown, measure), caption, size, (1, 2), fit=True)
    return [
        Section("Result", answer),
        Section("The ranking", [chart, Details("Every variable", [_table(ranking, measure)])]),
        *search_sections(run),
    ]


def _leading(ranking: Csv, rows: np.ndarray, most: int) -> np.ndarray:
    """The kept variables, and as many of the next as there is room for."""
    return np.sort(rows[np.argsort(-ranking.numbers("selected")[rows], kind="stable")[:most]])


def _draw_ranking(ranking: Csv, shown: np.ndarray, measure: str, effects: Any, folds: Any) -> None:
    kept, places = ranking.numbers("selected")[shown] > 0, np.arange(len(shown))
    for axes, values in ((effects, ranking.numbers("effect")), (folds, 100 * ranking.numbers("share_of_folds"))):
        for label, colour, own in (("kept", BLUE, kept), ("not kept", GREY, ~kept)):
            if own.any():
                axes.barh(places[own], values[shown][own], color=colour, label=label)
        axes.set_ylim(len(shown) - 0.4, -0.6)
    effects.set_yticks(places, [short(name) for name in ranking.text("variable")[shown]])
    effects.set_xlabel(measure)
    folds.set(yticks=[], xlim=(0, 100), xlabel="folds that kept it (%)")
    key_above(effects)


def _table(ranking: Csv, measure: str) -> Table:
    shown = _leading(ranking, np.arange(len(ranking)), _MOST_ROWS)
    columns = {
        "Rank": ranking.numbers("rank").astype(np.int64),
        "Variable": ranking.text("variable"),
        **({"Group": ranking.text("group")} if "group" in ranking else {}),
        capital(measure): ranking.numbers("effect"),
        "Kept by folds": np.array([percent(share, 0) for share in ranking.numbers("share_of_folds")]),
        "p (level)": ranking.numbers("p_level"),
        "p (spread)": ranking.numbers("p_spread"),
    }
    caption = "The first of them; ranking.csv has all." if len(shown) < len(ranking) else ""
    rows = list(zip(*(values[shown].tolist() for values in columns.values())))
    return Table(list(columns), rows, caption, np.flatnonzero(ranking.numbers("selected")[shown]).tolist())
