"""The report of any job that stopped before its end."""

from pcv.report.blocks import Section
from pcv.report.common import answer
from pcv.report.run import Run


def sections(run: Run) -> list[Section]:
    return [answer(run)]
