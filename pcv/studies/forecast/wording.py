"""A forecast's summary in words and tables, for the terminal and the report. An undefined figure is NaN or None."""

import math

from pcv.data.spelling import counted, listing
from pcv.run.folder import Summary
from pcv.search.summary import best_cell
from pcv.studies.forecast.comparison import spell_p
from pcv.studies.forecast.intervals import LEVELS
from pcv.studies.forecast.paper import BY_COST


def _figure(value: float | None, form: str = ".6g") -> str:
    return "-" if value is None or math.isnan(value) else format(value, form)


def period(summary: Summary) -> str:
    test, every = summary["test"], summary["refit_every"]
    return (
        f"the last {counted(test['rows'], 'date')}, {test['from']} to {test['to']},"
        f" {counted(summary['horizon'], 'step')} ahead" + (f", trained again every {every}" if every else "")
    )


def comparison_table(summary: Summary) -> list[list[str]]:
    return [["", "RMSE", "MAPE", "direction", "p against no change"]] + [
        [
            name.replace("_", " "),
            _figure(scores["rmse"]),
            _figure(scores["mape"], ".2%"),
            _figure(scores["direction"], ".1%"),
            _figure(scores["diebold_mariano"]["p"], ".2g"),
        ]
        for name, scores in summary["comparison"].items()
    ]


def sample_table(summary: Summary) -> list[list[str]]:
    return [["", "RMSE", "MAPE"]] + [
        [name.replace("_", " "), _figure(scores["rmse"]), _figure(scores["mape"], ".2%")]
        for name, scores in summary["random_sample"].items()
    ]


def findings(summary: Summary) -> list[str]:
    """What there is to say after the verdict."""
    shares = [f"{summary['coverage'][str(level)]:.1%}" for level in LEVELS]
    lines = [f"The 80% and 95% intervals held {' and '.join(shares)} of the test's values."]
    target = listing([summary["target"]])
    if len(summary["columns"]) == 1:
        return [f"There is no column but {target}, so the two models are one.", *lines]
    if summary["beats_univariate"]:
        return [f"It does better than on {target} alone ({spell_p(summary['against_univariate']['p'])}).", *lines]
    return [f"The other columns bring no clear gain over {target} alone.", *lines]


def _aligned(table: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table)]
    return [
        "  ".join(["", name.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(cells, widths[1:]))])
        for name, *cells in table
    ]


def _forecast_line(target: str, row: Summary) -> str:
    spans = [f"{level}%: {row[f'lower_{level}']:.7g} to {row[f'upper_{level}']:.7g}" for level in LEVELS]
    return f"Forecast of {listing([target])} for {row['date']}: {row['forecast']:.7g} ({'; '.join(spans)})"


def result_lines(summary: Summary) -> list[str]:
    lines = [f"Best cell: {best_cell(summary)}", f"Test on {period(summary)}:"]
    lines += [*_aligned(comparison_table(summary)), summary["verdict"], *findings(summary)]
    if summary["random_sample"]:
        lines += ["Test on a random sample, which lies amid the training days:", *_aligned(sample_table(summary))]
        lines.append(f"The error against C, on both tests, is in {BY_COST} and in the report.")
    return lines + summary["advice"] + [_forecast_line(summary["target"], row) for row in summary["forecast"]]
