"""The report of `pcv tune`, whose sections the studies reuse."""

from pcv.data.spelling import counted
from pcv.report import grid, predictions, probability, tree
from pcv.report.blocks import Block, Fact, Facts, Notice, Section, Text
from pcv.report.cells import SYMBOLS, exponent_of
from pcv.report.common import attempt
from pcv.report.run import Run
from pcv.report.style import metric_name, number, power_of_two
from pcv.run.folder import Summary


def sections(run: Run) -> list[Section]:
    return [answer(run), *search_sections(run)]


def search_sections(run: Run) -> list[Section]:
    return attempt(run, grid.sections, predictions.sections, tree.sections, probability.sections)


def answer(run: Run, *more: Fact) -> Section:
    summary = run.summary
    blocks: list[Block] = [Facts([*more, *best_facts(summary), *_fair_facts(summary)]), Text(_setup(summary))]
    if summary["cells"] > 1:
        fair = "test" if summary.get("test") else "nested" if summary.get("nested") else None
        advice = (
            f"The {fair} score has no such bias." if fair else "For a fair estimate, add --nested 5 or --test-size 0.2."
        )
        blocks.append(Text(f"The cross-validated score is optimistic, as the best of {summary['cells']:,}. {advice}"))
    warnings = [line for line in summary["result"] if line.startswith("Blocked ")] + summary.get("advice", [])
    return Section("Result", [*blocks, *map(Notice, warnings)])


def best_facts(summary: Summary) -> list[Fact]:
    best, facts = summary["best"], []
    for name, symbol in SYMBOLS.items():
        if (value := best.get(name)) is not None:
            exponent = exponent_of(name, value)
            facts.append(
                Fact(f"Best {symbol}", f"{value:.6g}", "" if exponent is None else f"= {power_of_two(exponent)}")
            )
    folds = f"{summary['folds']} {summary['split']} folds"
    return [*facts, Fact(f"Cross-validated {metric_name(summary['metric'])}", number(best["score"]), folds)]


def _fair_facts(summary: Summary) -> list[Fact]:
    metric, facts = metric_name(summary["metric"]), []
    if blocked := summary.get("blocked"):
        facts.append(Fact(f"Blocked {metric}", number(blocked["score"]), "neighbours kept together"))
    if nested := summary.get("nested"):
        facts.append(Fact(f"Nested {metric}", number(nested["score"]), f"{len(nested['folds'])} outer folds"))
    if test := summary.get("test"):
        facts.append(Fact(f"Test {metric}", number(test["score"]), counted(test["rows"], "row")))
    return facts


def _setup(summary: Summary) -> str:
    sizes = [counted(summary["rows"], "row"), counted(summary["features"], "feature")]
    if summary["labels"]:
        sizes.append(counted(len(summary["labels"]), "class" if summary["kind"] == "classes" else "label"))
    text = f"{', '.join(sizes)}: {summary['model']} with the {summary['kernel']} kernel, by {summary['search']} search"
    if summary["rows_searched"] < summary["rows"]:
        text += f" on {counted(summary['rows_searched'], 'row')}"
    if "support_vectors" in summary:
        text += f". The model has {counted(summary['support_vectors'], 'support vector')}"
    return f"{text}."
