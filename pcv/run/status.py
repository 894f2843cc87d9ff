"""How a job stands, from its run folder alone."""

import time
from pathlib import Path

from pcv.run.folder import JOB, SUMMARY, read_json
from pcv.run.journal import read_records
from pcv.run.lock import holder
from pcv.run.progress import PROGRESS, clock, describe


def status_lines(folder: Path) -> list[str]:
    command, worker = read_json(folder, JOB)["command"], holder(folder)
    summary = read_json(folder, SUMMARY) if (folder / SUMMARY).exists() else {}
    if summary.get("complete") and not worker:
        return [f"pcv {command}: finished in {clock(summary['seconds']['total'])}", *summary["result"]]
    lines = [f"pcv {command}: " + (f"running as {worker}" if worker else "stopped; the same command resumes it")]
    if (folder / PROGRESS).exists():
        state = read_json(folder, PROGRESS)
        lines.append(f"{describe(state)} (as of {clock(max(time.time() - state['updated'], 0))} ago)")
    return [*lines, f"The journal holds {sum(1 for _ in read_records(folder))} finished tasks."]


def runs_in(folder: Path) -> list[Path]:
    """The oldest first."""
    jobs = sorted([*folder.glob(JOB), *folder.glob(f"*/{JOB}")], key=lambda job: job.stat().st_mtime)
    return [job.parent for job in jobs]
