"""Runs any command's job on an executor: the study, then the summary, then the report."""

import time
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pcv.api.commands import COMMANDS
from pcv.cluster.work import Executor
from pcv.errors import Stopped
from pcv.run.folder import FORMAT, SUMMARY, Summary, write_json
from pcv.run.settings import JobSettings
from pcv.search import compiled
from pcv.search.session import Session


def run_job(
    settings: JobSettings,
    executor: Executor,
    quiet: bool = False,
    study: Callable[[Any, Session], Summary] | None = None,
    started: float | None = None,
    fleeting: Path | None = None,
) -> Summary:
    """The summary, with the run folder under "folder" if the job has one. `started` is by `time.time`."""
    started = started or time.time()
    executor.configure(settings.threads, settings.mem_per_rank)
    executor.preload(compiled.WORKER_MODULES)
    with Session(executor, quiet, fleeting) as session:
        try:
            with session.timing("imports"):
                study = study or resolve_name(COMMANDS[settings.command].run)
            summary = study(settings, session)
        except Stopped as stop:
            if not session.is_open:
                raise
            result = ["The job stopped before its end. The same command resumes it."]
            result += [f"Best so far: {best}" for best in filter(None, [session.progress.best()])]
            _conclude(session, settings, session.on_stop() | {"complete": False, "result": result}, started)
            raise Stopped(f"{str(stop).rstrip('.')}. The work so far is in {session.folder.path}.") from None
        return _conclude(session, settings, summary, started) if session.is_open else summary


def _conclude(session: Session, settings: JobSettings, found: Summary, started: float) -> Summary:
    def store() -> Summary:
        total = time.time() - started + session.earlier_seconds
        summary = {
            "format": FORMAT,
            "command": settings.command,
            "complete": True,
            **found,
            "notes": session.notes,
            "ranks": session.executor.ranks,
            "workers": session.executor.workers,
            "tasks": {"total": session.tasks, "reused": session.reused},
            "seconds": {"search": 0.0, **session.seconds, "total": total},
            "versions": compiled.versions(),
        }
        write_json(session.folder.file(SUMMARY), summary)
        return summary

    store()
    if settings.no_report:
        session.folder.file("report.html").unlink(missing_ok=True)  # it would tell of an earlier state
    else:
        with session.timing("report"):
            _draw_report(session)
    return store() | {"folder": session.folder.path}


def _draw_report(session: Session) -> None:
    try:
        from pcv.report.page import write_report

        session.note(*write_report(session.folder.path))
    except Stopped:
        raise
    except Exception as error:  # whatever went wrong with a picture, the results stand
        session.note(f"The report could not be drawn ({error}). The results are kept; `pcv report` tries again.")
