"""The report of any job that stopped before its end."""

from pcv.report import grid
from pcv.report.blocks import Facts, Notice, Section, Text
from pcv.report.common import attempt
from pcv.report.run import Run
from pcv.report.tune import best_facts


def sections(run: Run) -> list[Section]:
    """Files of predictions are left alone: they can only be from an earlier, narrower job."""
    summary = run.summary
    best = [Facts(best_facts(summary)), Text("This is the best cell so far.")] if summary.get("best") else []
    answer = Section("Result", [*map(Notice, summary["result"]), *best])
    searched = summary.get("cells") and run.has("results.csv")
    return [answer, *(attempt(run, grid.sections) if searched else [])]
