"""The executor that the lead is given, with or without MPI."""

import os
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from queue import Empty
from typing import TYPE_CHECKING, Any

from pcv.cluster import chores
from pcv.cluster import messages as m
from pcv.cluster.crowding import long_turns
from pcv.cluster.dealer import Dealer, Round
from pcv.cluster.signals import Stop
from pcv.cluster.work import Context, Finished, Saved, Task
from pcv.cluster.worker import Crew
from pcv.errors import InputError

if TYPE_CHECKING:
    from pcv.cluster.link import Link

LAST_SAVES_SECONDS = 1.0  # how long a stop waits for running tasks
WAKE_SECONDS = 0.05  # how often a waiting lead looks for a stop
LEAST_PAUSE_SECONDS = 0.0005  # polling faster would take time from rank 0's own worker
LAZIEST_PAUSE_SECONDS = 0.01  # while every worker has its next task in hand


class Master:
    """Deals tasks to its own worker threads and, given a link, to those of the other ranks."""

    def __init__(self, stop: Stop, default_threads: int, link: "Link | None" = None) -> None:
        self._stop, self._default_threads, self._link = stop, default_threads, link
        self._hosts = link.hosts if link else [socket.gethostname()]
        self._dealer = Dealer(self._hosts, self._send)
        self._crew = Crew(lambda message: self._dealer.handle(0, message), remote=False)
        self._job = os.urandom(8).hex()
        self._configured = False
        self._imported: set[str] = set()
        self._listener = threading.Thread(target=self._listen, args=[link], name="pcv-master", daemon=True)
        if link:
            with long_turns(self._hosts.count(self._hosts[0])):
                self._listener.start()

    @property
    def ranks(self) -> int:
        return len(self._hosts)

    @property
    def workers(self) -> int:
        self._configure_by_default()
        return self.ranks * self._dealer.threads

    @property
    def memory(self) -> int:
        self._configure_by_default()
        return self._crew.memory

    def configure(self, threads: int | None, memory: int | None) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"--threads is {threads}; it must be 1 or more")
        threads = threads or self._default_threads
        ranks_on = Counter(self._hosts)
        for rank, host in enumerate(self._hosts):
            self._send(rank, m.Configure(threads, memory, ranks_on[host], self._job))
        self._dealer.threads, self._configured = threads, True

    def preload(self, modules: Iterable[str]) -> None:
        self._configure_by_default()
        if new := sorted(set(modules) - self._imported):
            self._imported.update(new)
            self._dealer.start_chore(chores.Import(new), first_rank=1)

    def prepare(self, warm_up: Callable[[], None], check: Callable[[], bool]) -> None:
        self._configure_by_default()
        with closing(self._follow(self._dealer.start_chore(chores.Prepare(warm_up, check)))) as events:
            next(event for event in events if event.index == 0)  # the other ranks join in as they become ready

    def on_every_rank(self, function: Callable[[Context], Any]) -> list[Finished]:
        self._configure_by_default()
        events = self._follow(self._dealer.start_chore(chores.Call(function)))
        return sorted((event for event in events if isinstance(event, Finished)), key=lambda event: event.index)

    def run(
        self, tasks: Sequence[Task], resumed: Callable[[int], Any] = lambda index: None
    ) -> Generator[Finished | Saved, None, None]:
        if self._stop.reason:
            self._stop.raise_stopped()
        self.preload({type(task).__module__ for task in tasks})  # so that no task waits in the hands of a slow importer
        states = {index: state for index in range(len(tasks)) if (state := resumed(index)) is not None}
        round_ = self._dealer.start_round(tasks, states)
        try:
            yield from self._follow(round_)
        finally:
            self._dealer.halt(round_)

    def close(self, outcome: m.Parcel) -> None:
        """Tells every rank how the lead ended, and hears them out."""
        self._crew.close()
        if self._link:
            for rank in range(1, self.ranks):
                self._link.send(rank, m.End(outcome))
            self._listener.join()

    def _configure_by_default(self) -> None:
        if not self._configured:
            self.configure(None, None)

    def _follow(self, round_: Round) -> Generator[Finished | Saved, None, None]:
        deadline = None
        self._stop.in_round = True
        try:
            while not self._dealer.is_over(round_):
                if self._stop.reason and deadline is None:
                    self._dealer.halt(round_)
                    deadline = time.monotonic() + (0 if round_.schedule is None else LAST_SAVES_SECONDS)
                if deadline and time.monotonic() > deadline and self._dealer.events.empty():
                    break
                if event := self._next_event(round_):
                    yield event
            if self._stop.reason:
                self._stop.raise_stopped()
        finally:
            self._stop.in_round = False

    def _next_event(self, round_: Round) -> Finished | Saved | None:
        event = None
        with suppress(Empty):
            source, event = self._dealer.events.get(timeout=WAKE_SECONDS)
        if event is None:
            return None
        if isinstance(event, Exception):
            if source is round_ or source.schedule is None:  # a chore may fail after the lead has moved on
                raise event
        elif source is round_:
            if isinstance(event, Saved):
                return Saved(event.index, m.unpack(event.state))
            return replace(event, value=m.unpack(event.value))
        return None

    def _send(self, rank: int, message: Any) -> None:
        if rank and self._link:
            self._link.send(rank, message)
        else:
            self._crew.handle(message)

    def _listen(self, link: "Link") -> None:
        present = set(range(1, self.ranks))
        with link.aborting_on_error():
            while present:
                if not (received := link.receive()):
                    leeway = 0 if link.sending else min(self._dealer.leeway() / 4, LAZIEST_PAUSE_SECONDS)
                    time.sleep(link.pause(max(LEAST_PAUSE_SECONDS, leeway)))
                    continue
                rank, message = received
                if isinstance(message, m.Signalled):
                    self._stop.request(message.reason)
                elif rank in present:
                    self._dealer.handle(rank, message)
                if isinstance(message, m.Bye | m.Lost):
                    present.discard(rank)
