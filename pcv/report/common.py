"""The sections that any command's report has."""

import shlex
from collections.abc import Callable

from pcv.report.blocks import Code, Details, Fact, Facts, Section, Text
from pcv.report.run import Run
from pcv.run.folder import CONFIG


def attempt(run: Run, *makers: Callable[[Run], list[Section]]) -> list[Section]:
    """The sections of those makers that don't fail."""
    sections = []
    for make in makers:
        with run.leaving_out("A part of the report"):
            sections += make(run)
    return sections


def answer(run: Run, *facts: Fact) -> Section:
    """Headline figures, over the lines that the command printed."""
    return Section("Result", [Facts(facts), *map(Text, run.summary["result"])])


def ranks(run: Run) -> list[Section]:
    return []


def repeat(run: Run) -> list[Section]:
    words = ["pcv", run.summary["command"], "--config", str((run.folder / CONFIG).absolute())]
    settings = Details("Every setting", [Code((run.folder / CONFIG).read_text(encoding="utf-8"))])
    return [Section("Repeat this run", [Code(shlex.join(words)), settings])]
