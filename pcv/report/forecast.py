"""The report of `pcv forecast`."""

from functools import partial
from typing import Any

import numpy as np

from pcv.report import grid
from pcv.report.blocks import Block, Fact, Facts, Figure, Notice, Row, Section, Table, Text
from pcv.report.common import attempt
from pcv.report.run import Csv, Run
from pcv.report.style import BLUE, GREY, INK, ORANGE, key_above, number, percent, short
from pcv.search.summary import best_cell
from pcv.studies.forecast import wording
from pcv.studies.forecast.intervals import LEVELS
from pcv.studies.forecast.paper import BY_COST

_CLOSE_UP = 60  # test rows
_RIVALS = {"multivariate": ("forecast", BLUE), "univariate": ("univariate", ORANGE)}
_SPLITS = {"last_days": "The last days", "random_sample": "A random sample"}


def sections(run: Run) -> list[Section]:
    return attempt(run, _answer, _forecasts, _published, _search)


def _table(rows: list[list[str]], caption: str) -> Table:
    return Table(rows[0], rows[1:], caption)


def _answer(run: Run) -> list[Section]:
    summary = run.summary
    last, scores, coverage = summary["forecast"][-1], summary["comparison"], summary["coverage"]["95"]
    spread = f"95%: {number(last['lower_95'], 5)} to {number(last['upper_95'], 5)}"
    facts = [
        Fact(f"Forecast for {last['date']}", number(last["forecast"], 5), spread),
        Fact("Test RMSE", number(scores["multivariate"]["rmse"]), f"no change: {number(scores['no_change']['rmse'])}"),
        Fact('Beats "no change"', "yes" if summary["beats_no_change"] else "no"),
        Fact("Inside the 95% interval", percent(coverage), f"of {summary['test']['rows']:,} test values"),
    ]
    blocks: list[Block] = [
        Facts(facts),
        Notice(summary["verdict"]),
        _table(wording.comparison_table(summary), f"Test on {wording.period(summary)}."),
        Text(" ".join([f"Best cell: {best_cell(summary)}.", *wording.findings(summary)])),
        *map(Text, summary["advice"]),
    ]
    return [Section("Result", blocks)]


def _forecasts(run: Run) -> list[Section]:
    table, summary = run.table("forecast.csv"), run.summary
    tested, draw = summary["test"]["rows"], partial(_draw_forecasts, table, summary["target"])
    caption = "Forecasts with their 80% (darker) and 95% intervals. The dots are the days to come."
    blocks: list[Block] = [Figure("forecast", partial(draw, max(0, tested - _CLOSE_UP)), caption, size=(9, 3.8))]
    if tested > _CLOSE_UP:
        blocks.append(Figure("forecast-all", partial(draw, 0), "The whole test period.", size=(9, 3.2)))
    caption = 'Squared error saved against "no change", added up. Skill rises steadily; luck comes in a few jumps.'
    blocks.append(Figure("gain", partial(_draw_gain, table, tested), caption, size=(9, 2.4)))
    header = list(summary["forecast"][0])
    rows = [[number(v, 6) if isinstance(v, float) else v for v in row.values()] for row in summary["forecast"]]
    blocks.append(Table([name.replace("_", " ") for name in header], rows, "The days to come."))
    return [Section("Forecasts", blocks)]


def _label_dates(axes: Any, dates: np.ndarray) -> None:
    """Rows are evenly spaced, so that weekends and nights leave no holes."""
    places = np.unique(np.linspace(0, len(dates) - 1, 6).round().astype(int))
    axes.set_xticks(places, [date.replace("T", "\n") for date in dates[places]])


def _draw_forecasts(table: Csv, target: str, first: int, axes: Any) -> None:
    def column(name: str) -> np.ndarray:
        return table.numbers(name)[first:]

    places, future = np.arange(len(table) - first), np.isnan(column("actual"))
    for level, alpha in zip(LEVELS, (0.2, 0.1)):
        lower, upper = column(f"lower_{level}"), column(f"upper_{level}")
        axes.fill_between(places, lower, upper, color=BLUE, alpha=alpha, linewidth=0)
    axes.plot(column("actual"), color=INK, linewidth=1.6, label="actual", zorder=4)
    axes.plot(column("no_change"), color=GREY, linewidth=1, linestyle="--", label="no change")
    for rival, (name, colour) in reversed(_RIVALS.items()):
        axes.plot(column(name), color=colour, linewidth=1.2, label=rival)
    axes.plot(places[future], column("forecast")[future], "o", color=BLUE, markersize=4)
    axes.set_ylabel(short(target))
    key_above(axes)
    _label_dates(axes, table.text("date")[first:])


def _draw_gain(table: Csv, tested: int, axes: Any) -> None:
    def losses(name: str) -> np.ndarray:
        return (table.numbers(name) - table.numbers("actual"))[:tested] ** 2

    still = losses("no_change")
    axes.axhline(0, color=GREY, linewidth=1, linestyle="--")
    for rival, (name, colour) in _RIVALS.items():
        axes.plot(100 * np.cumsum(still - losses(name)) / (still.sum() or 1), color=colour, label=rival)
    axes.set_ylabel("% of its total")
    key_above(axes)
    _label_dates(axes, table.text("date")[:tested])


def _published(run: Run) -> list[Section]:
    if not run.summary["random_sample"]:
        return []
    table = run.table(BY_COST)
    curves = [
        Figure(f"rmse-{split}", partial(_draw_curve, run, table, split), f"{title}: RMSE against C.", size=(4.4, 3))
        for split, title in _SPLITS.items()
    ]
    sample = _table(wording.sample_table(run.summary), "Test on a random sample, which lies amid the training days.")
    return [Section("Error against C", [Row(curves), *(_by_cost(table, split) for split in _SPLITS), sample])]


def _curve(table: Csv, split: str, rival: str, column: str) -> dict[float, float]:
    rows = (table.text("split") == split) & (table.text("model") == rival)
    return dict(zip(table.numbers("C")[rows].tolist(), table.numbers(column)[rows].tolist()))


def _by_cost(table: Csv, split: str) -> Table:
    forms: dict[str, Any] = {"rmse": number, "mape": partial(percent, decimals=2)}
    curves = {(rival, name): _curve(table, split, rival, name) for rival in _RIVALS for name in forms}
    rows = [
        [f"{cost:g}", *(forms[name](curve.get(cost)) for (_, name), curve in curves.items())]
        for cost in sorted({cost for curve in curves.values() for cost in curve})
    ]
    header = ["C", *(f"{rival} {name.upper()}" for rival, name in curves)]
    return Table(header, rows, f"{_SPLITS[split]}, at each model's best γ and ε.")


def _draw_curve(run: Run, table: Csv, split: str, axes: Any) -> None:
    for rival, (_, colour) in _RIVALS.items():
        curve = _curve(table, split, rival, "rmse")
        axes.plot(list(curve), list(curve.values()), "o-", color=colour, markersize=3, label=rival)
    scores = run.summary["comparison" if split == "last_days" else "random_sample"]
    axes.axhline(scores["no_change"]["rmse"], color=GREY, linewidth=1, linestyle="--", label="no change")
    axes.set(xscale="log", yscale="log", xlabel="C", ylabel="RMSE")
    key_above(axes)


def _search(run: Run) -> list[Section]:
    return grid.sections(run, title=f"The search, scored on the {run.summary['learns']}")
