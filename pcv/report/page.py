"""report.html: the answer, the command's own sections, and what every report ends with."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from pcv.data.files import replacing
from pcv.report import common
from pcv.report.blocks import Figure, Section
from pcv.report.run import Run
from pcv.report.style import number, short

REPORT = "report.html"
_PAGE_DPI = 150  # of what a figure holds as pixels
_MODULES = {
    "select-features": "selection",
    "fuse": "fusion",
    "suggest-labels": "labelling",
    "extract-features": "vibration",
    "compare": "rivals",
}
_NUMERIC = re.compile(r"[-–\s]*$|[-+−±<>≈~]?\s*[\d.,]+(e[-+]?\d+)?\s*(%|×|s|ms|min|h|±.*)?$")


def sections_of(run: Run) -> list[Section]:
    """The first is the answer. A part that fails gives way to a notice, and is listed in `run.problems`."""
    command = run.summary["command"]

    def own(run: Run) -> list[Section]:
        module = _MODULES.get(command, command) if run.summary["complete"] else "stopped"
        return list(import_module(f"pcv.report.{module}").sections(run))

    found = common.attempt(run, own) or [common.answer(run)]
    # The speedup study's journal holds launches, not tasks.
    ranks = [] if command == "speedup" else [common.ranks]
    return found + common.attempt(run, *ranks, common.repeat)


def write_report(folder: Path) -> list[str]:
    """Writes report.html from the folder alone. Gives a sentence for each part that had to be left out."""
    run = Run(folder)
    write_page(run, sections_of(run))
    return run.problems


@cache
def _template() -> Template:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    pages.filters |= {"cell": _cell, "short": short, "svg": _svg}
    pages.tests["numeric"] = lambda value: _NUMERIC.match(_cell(value))
    return pages.get_template("page.html")


def write_page(run: Run, sections: Sequence[Section]) -> None:
    page = _template().render(run=run, summary=run.summary, sections=sections)
    with replacing(run.folder / REPORT) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _cell(value: Any) -> str:
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        return number(float(value))
    return number(None) if value is None else str(value)


def _svg(figure: Figure, run: Run) -> Markup | None:
    with run.leaving_out(f"The figure {figure.name}"):
        from pcv.report.drawing import render

        svg = render(figure, "svg", _PAGE_DPI)[0].decode()
        return Markup(svg[svg.index("<svg") :])
    return None
