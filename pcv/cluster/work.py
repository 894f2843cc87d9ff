"""The contract between those who have work and those who run it."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol


class Context(Protocol):
    """What a running task may ask of its worker."""

    @property
    def memory(self) -> int:
        """The bytes that this worker may use."""

    @property
    def cache(self) -> dict[Any, Any]:
        """This worker's own, kept from task to task."""

    @property
    def resumed(self) -> Any:
        """The state that an earlier attempt at this task saved, or None."""

    def checkpoint(self, state: Callable[[], Any]) -> None:
        """Cheap to call often. Sends `state()` to the master when a save is due.

        When the job must stop, it sends the state and raises `Stopped`.
        """

    def local_path(self, path: Path) -> Path:
        """The master's file, or a copy on this node if the node can't see it. The file never changes meanwhile."""


class Task(Protocol):
    """A small, picklable piece of work."""

    @property
    def cost(self) -> float:
        """Roughly its seconds on one core: the longest go first."""

    @property
    def affinity(self) -> Hashable:
        """Tasks of equal affinity reuse a worker's cache; None for a task that reuses nothing."""

    def run(self, context: Context) -> Any: ...


@dataclass(frozen=True)
class Finished:
    index: int  # the task's place in the round
    value: Any
    rank: int  # or the thread's number
    host: str
    started: float  # seconds since the epoch, on the master's clock
    seconds: float  # spent in Task.run


@dataclass(frozen=True)
class Saved:
    index: int
    state: Any


class Executor(Protocol):
    @property
    def workers(self) -> int:
        """MPI ranks, the master's included, or threads."""

    @property
    def ranks(self) -> int:
        """1 without MPI."""

    @property
    def memory(self) -> int:
        """The bytes that the master's worker may use."""

    def configure(self, threads: int | None, memory: int | None) -> None:
        """Applies --threads and --mem-per-rank before the first round; None takes the default."""

    def prepare(self, warm_up: Callable[[], None], check: Callable[[], bool]) -> None:
        """Has one worker per node (and CPU type) call `warm_up`, unless `check` says so, while the rest wait.

        Both are module-level functions. It is how code is compiled once rather than by every rank.
        The other ranks then call `warm_up` too, to load the code, and are dealt no task until they have.
        """

    def preload(self, modules: Iterable[str]) -> None:
        """Has the other ranks import these modules, and returns at once: they can while the master reads the data."""

    def on_every_rank(self, function: Callable[[Context], Any]) -> list[Finished]:
        """Calls a module-level function once on each rank, after any `prepare`, and waits for all. In rank order."""

    def run(self, tasks: Sequence[Task], resumed: Callable[[int], Any] = ...) -> Iterator[Finished | Saved]:
        """Runs one round, and yields what happens as it happens.

        `resumed(index)` gives the state that a task saved in an earlier job, or None.
        A task's exception is raised here. After a signal, it yields the last saves and raises `Stopped`.
        """
