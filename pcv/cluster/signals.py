"""Turns SIGINT, SIGTERM and SIGUSR1 into an orderly stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from pcv.errors import Stopped

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)
GRACE_SECONDS = 0.5  # for the lead to reach its next round, before it is interrupted wherever it is


class Stop:
    """A request to stop. As a context it catches the signals, if entered on the main thread.

    `Stopped` interrupts the lead once at most: signals come twice, and from every rank, while it tidies up.
    """

    def __init__(self) -> None:
        self.reason: str | None = None
        self.in_round = False  # the executor is watching `reason`
        self._raised = self._leading = self._overdue = False
        self._previous: dict[signal.Signals, Any] = {}
        self._timer: threading.Timer | None = None
        self._lock = threading.RLock()

    def __enter__(self) -> "Stop":
        if threading.current_thread() is threading.main_thread():
            self._previous = {number: signal.signal(number, self._on_signal) for number in SIGNALS}
        return self

    def __exit__(self, *error: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    @contextmanager
    def leading(self) -> Iterator[None]:
        """Lets a request interrupt the code inside, between rounds."""
        self._leading = True
        try:
            if self.reason:
                self._start_timer()
            yield
        finally:
            self._leading = False
            with self._lock:
                if self._timer:
                    self._timer.cancel()

    def request(self, reason: str) -> None:
        if self.reason is None:
            self.reason = reason
            self._start_timer()

    def raise_stopped(self) -> NoReturn:
        self._raised = True
        raise Stopped(f"stopped by {self.reason}; the same command resumes")

    def _start_timer(self) -> None:
        with self._lock:
            if self._leading and self._previous and not self._raised:
                self._timer = threading.Timer(GRACE_SECONDS, self._interrupt)
                self._timer.daemon = True
                self._timer.start()

    def _interrupt(self) -> None:
        with self._lock:
            if self.in_round:
                self._start_timer()
            elif self._leading:
                self._overdue = True
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)

    def _on_signal(self, number: int, frame: object) -> None:
        self.request(signal.Signals(number).name)
        if self._overdue and self._leading and not (self.in_round or self._raised):
            self.raise_stopped()
