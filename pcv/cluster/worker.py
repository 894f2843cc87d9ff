"""A rank's worker threads: they run what the master assigns, and send back values, saves and errors."""

import copy
import os
import socket
import threading
import time
import traceback
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from pcv.cluster import messages as m
from pcv.cluster.crowding import long_turns
from pcv.cluster.files import NodeFiles
from pcv.cluster.threads import one_thread
from pcv.errors import InputError, PcvError, Stopped
from pcv.resources import memory_per_rank


def checkpoint_seconds() -> float:
    text = os.environ.get("PCV_CHECKPOINT_SECONDS", "30")
    try:
        return float(text)
    except ValueError:
        raise InputError(f"PCV_CHECKPOINT_SECONDS is {text!r}; set it to a number of seconds") from None


class Crew:
    """The workers of one rank. `handle` never blocks, and `post` takes their messages to the master."""

    def __init__(self, post: Callable[[Any], None], remote: bool) -> None:
        self.post, self.remote = post, remote
        self.memory = 0  # of each worker
        self.files: NodeFiles | None = None
        self.spare: dict[m.Ticket, float] = {}  # tasks dealt ahead, and their deadlines; whoever pops one owns it
        self._workers: list[Worker] = []
        self._threads = 0
        self._halted: set[int] = set()
        self._closed = False

    @property
    def waiting(self) -> bool:
        """Whether some worker has nothing to do until the master speaks."""
        return not self._workers or any(worker.waiting for worker in self._workers[: self._threads])

    def handle(self, message: Any) -> None:
        match message:
            case m.Assign(ticket):
                if message.patience:
                    self.spare[ticket] = time.monotonic() + message.patience
                self._workers[ticket.thread].assigned.put(message)
            case m.Answer(thread, value):
                self._workers[thread].answers.put(value)
            case m.Halt(number):
                self._halted.add(number)
            case m.Configure(threads, memory, ranks_on_node, job):
                self.memory = (memory or memory_per_rank(ranks_on_node)) // threads
                self.files = NodeFiles(job) if self.remote else None
                self._threads = threads
                with long_turns(ranks_on_node):
                    self._workers += [Worker(self, number) for number in range(len(self._workers), threads)]

    def is_halted(self, ticket: m.Ticket) -> bool:
        return self._closed or ticket.round in self._halted

    def give_back_overdue(self) -> None:
        for ticket, deadline in self.spare.copy().items():
            if time.monotonic() > deadline and self.spare.pop(ticket, 0):
                self.post(m.Dropped(ticket))

    def close(self) -> None:
        """Waits for no one: a task that never yields is left to its daemon thread."""
        self._closed = True
        for worker in self._workers:
            worker.assigned.put(None)
            worker.answers.put(Stopped("the job has ended"))
        if self.files:
            self.files.remove()


class Worker:
    """One thread, and the `Context` of the tasks that it runs."""

    def __init__(self, crew: Crew, number: int) -> None:
        self.cache: dict[Any, Any] = {}
        self.resumed: Any = None
        self.assigned: SimpleQueue[m.Assign | None] = SimpleQueue()
        self.answers: SimpleQueue[Any] = SimpleQueue()
        self._crew, self._number = crew, number
        self._ticket = m.Ticket(-1, -1, number)
        self._paths: dict[Path, Path] = {}  # for this round
        self._running = self._asking = False
        self._save_every = self._save_due = 0.0
        threading.Thread(target=self._work, name=f"pcv-worker-{number}", daemon=True).start()

    @property
    def memory(self) -> int:
        return self._crew.memory

    @property
    def waiting(self) -> bool:
        return self._asking or (not self._running and self.assigned.empty())

    def checkpoint(self, state: Callable[[], Any]) -> None:
        halted = self._crew.is_halted(self._ticket)
        if halted or time.monotonic() >= self._save_due:
            # A copy, since the task goes on changing its arrays while they are sent and written.
            self._crew.post(m.Save(self._ticket, self._outgoing(copy.deepcopy(state()))))
            self._save_due = time.monotonic() + self._save_every
        if halted:
            raise Stopped("the round has ended")

    def local_path(self, path: Path) -> Path:
        if self._crew.files is None:
            return path
        if path not in self._paths:
            self._paths[path] = self._crew.files.find(
                path,
                lambda offset: self._ask(m.AskFile(self._number, path, offset)),
                lambda stamp: self.turn((socket.gethostname(), stamp)),
            )
        return self._paths[path]

    @contextmanager
    def turn(self, key: Hashable) -> Iterator[bool]:
        """Of all the job's workers, the first with this key enters alone, with True; the rest enter after it."""
        key = self._ticket.round, key
        first = self._ask(m.AskTurn(self._number, key))
        try:
            yield first
        finally:
            if first:
                self._crew.post(m.EndTurn(key))

    def _ask(self, question: Any) -> Any:
        self._asking = True
        self._crew.post(question)
        answer = self.answers.get()
        self._asking = False
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _outgoing(self, value: Any) -> Any:
        return m.pack(value) if self._crew.remote else value

    def _work(self) -> None:
        one_thread.hold_this_thread()
        while assign := self.assigned.get():
            if not assign.patience or self._crew.spare.pop(assign.ticket, 0):
                self._running = True
                outcome = self._attempt(assign)
                self._running = False
                self._crew.post(outcome)
        self.cache.clear()

    def _attempt(self, assign: m.Assign) -> m.Done | m.Dropped | m.Failed:
        ticket = assign.ticket
        if self._crew.is_halted(ticket):
            return m.Dropped(ticket)
        try:
            if ticket.round != self._ticket.round:
                self._paths, self._save_every = {}, checkpoint_seconds()
            self._ticket = ticket
            task, self.resumed = m.unpack(assign.work)
            started, clock = time.time(), time.monotonic()
            self._save_due = clock + self._save_every
            value = task.run(self)
            seconds = time.monotonic() - clock
            return m.Done(ticket, self._outgoing(value), started, seconds)
        except BaseException as error:  # even SystemExit: the master waits for an outcome
            if isinstance(error, Stopped) and self._crew.is_halted(ticket):
                return m.Dropped(ticket)
            return m.Failed(ticket, *summarise(error), traceback.format_exc())


def summarise(error: BaseException) -> tuple[type[PcvError], str]:
    """What crosses to another rank: any other exception might not survive pickling."""
    if isinstance(error, PcvError):
        return type(error), str(error)
    if isinstance(error, MemoryError):
        return PcvError, "out of memory: lower --mem-per-rank, or run fewer ranks on each node"
    return PcvError, f"{type(error).__name__}: {error}"
