"""The sections that any command's report has."""

import json
import shlex
from collections.abc import Callable
from dataclasses import replace

from pcv.data.spelling import counted
from pcv.report.blocks import Code, Details, Fact, Facts, Section, Text
from pcv.report.run import Run
from pcv.report.style import capital, duration, percent
from pcv.report.timeline import timeline
from pcv.run.folder import CONFIG
from pcv.run.journal import read_records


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
    if not (records := [record | {"result": None} for record in read_records(run.folder)]):
        return []
    worker = "rank" if run.summary["ranks"] > 1 else "thread"
    picture = timeline("ranks", records)
    workers, hosts = (len({record[key] for record in records}) for key in ("rank", "host"))
    words = (
        f"{counted(len(records), 'task')} ran on {counted(workers, worker)} of {counted(hosts, 'host')} in "
        f"{duration(picture.seconds)}, and filled {percent(picture.busy, 0)} of that time."
    )
    caption = "Paler bars are partly idle."
    if picture.resumed:
        caption += " A dashed line marks where the job resumed; the wait before it is left out."
    return [Section(f"{capital(worker)}s over time", [Text(words), replace(picture, caption=caption, worker=worker)])]


def repeat(run: Run) -> list[Section]:
    summary, folder = run.summary, run.folder.absolute()
    launcher = ["mpirun", "-n", str(summary["ranks"])] if summary["ranks"] > 1 else []
    words = [*launcher, "pcv", summary["command"], "--config", str(folder / CONFIG)]
    # Still TOML, but a list takes one line.
    config = "\n".join(
        f"{key} = {json.dumps(value, ensure_ascii=False, default=str)}" for key, value in run.config.items()
    )
    settings = Details(f"Every setting, as in {CONFIG}", [Code(config)])
    if summary["complete"]:
        return [Section("Repeat this run", [Code(shlex.join(words)), settings])]
    return [Section("Resume this run", [Code(shlex.join([*words, "--out", str(folder)])), settings])]
