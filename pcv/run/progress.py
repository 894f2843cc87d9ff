"""Shows how far a job is: a bar on a terminal, plain lines in a log, and progress.json for `pcv status`."""

import json
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

PROGRESS = "progress.json"
_TICK_SECONDS = 0.25
_FILE_SECONDS = 2.0
_LINE_SECONDS = 10.0  # lines thin out from this, so that a day's log stays short


def clock(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else str(timedelta(seconds=round(seconds)))


def describe(state: dict[str, Any]) -> str:
    """A line from what progress.json holds."""
    left = state["seconds_left"]
    parts = [
        f"{state['stage']}: {state['done']}/{state['tasks']} tasks",
        state["best"] and f"best so far {state['best']}",
        left and f"about {clock(left)} left",
    ]
    return ", ".join(filter(None, parts))


class Progress:
    """The job only counts; a thread does the showing, so that thousands of tasks a second cost nothing."""

    def __init__(self, quiet: bool) -> None:
        self.folder: Path | None = None
        self.best: Callable[[], str | None] = lambda: None
        self._quiet = quiet
        self._stage, self._done, self._tasks = "", 0, 0
        self._work_done = self._work_left = 0.0
        self._began = self._round_began = self._last_line = self._last_file = time.monotonic()
        self._bar: Any = None
        self._showing = threading.Lock()
        self._closed = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)
        self._ticker.start()

    def say(self, line: str) -> None:
        if not self._quiet:
            with self._showing:
                self._hide_bar()
                print(line, file=sys.stderr, flush=True)

    def begin(self, stage: str, done: int, tasks: int, work_left: float) -> None:
        self._stage, self._done, self._tasks = stage, done, tasks
        self._work_done, self._work_left, self._round_began = 0.0, work_left, time.monotonic()

    def advance(self, work: float) -> None:
        self._done += 1
        self._work_done += work
        self._work_left -= work

    def close(self) -> None:
        self._closed.set()
        self._ticker.join()
        self._hide_bar()
        if self._tasks:
            self._store(self._state())

    def _state(self) -> dict[str, Any]:
        pace = (time.monotonic() - self._round_began) / self._work_done if self._work_done else None
        return {
            "stage": self._stage,
            "done": self._done,
            "tasks": self._tasks,
            "best": self.best(),
            "seconds_left": pace * self._work_left if pace and self._done < self._tasks else None,
            "updated": time.time(),
        }

    def _tick(self) -> None:
        terminal = not self._quiet and sys.stderr.isatty()
        while not self._closed.wait(_TICK_SECONDS):
            now = time.monotonic()
            file_due = now - self._last_file > _FILE_SECONDS
            line_due = now - self._last_line > min(max(_LINE_SECONDS, (now - self._began) / 10), 600)
            if self._done == self._tasks or not (terminal or file_due or line_due):
                continue
            state = self._state()
            if file_due:
                self._last_file = now
                self._store(state)
            if terminal:
                self._show_bar(state)
            elif line_due:
                self._last_line = now
                self.say(describe(state))

    def _store(self, state: dict[str, Any]) -> None:
        if self.folder:
            with suppress(OSError):  # the journal reports a full disk
                draft = self.folder / f".{PROGRESS}"
                draft.write_text(json.dumps(state))
                draft.replace(self.folder / PROGRESS)

    def _show_bar(self, state: dict[str, Any]) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, TextColumn
        from rich.progress import Progress as Bar

        with self._showing:
            if self._bar is None:
                columns = BarColumn(16), TextColumn("{task.description}", markup=False)
                self._bar = Bar(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
                self._bar.add_task("")
                self._bar.start()
            self._bar.update(0, description=describe(state), completed=state["done"], total=state["tasks"])
            self._bar.refresh()

    def _hide_bar(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None
