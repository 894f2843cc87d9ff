"""What the master and a rank's workers say to each other. Rank 0's own workers hear the same, without MPI."""

import pickle
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

from pcv.errors import PcvError


class Parcel(NamedTuple):
    """A value pickled ahead of sending, so that the thread that speaks MPI never imports or fails on its behalf.

    Arrays stay outside the pickle, uncopied.
    """

    data: Any
    buffers: list[Any]


def pack(value: Any) -> Parcel:
    buffers: list[pickle.PickleBuffer] = []
    return Parcel(pickle.dumps(value, protocol=5, buffer_callback=buffers.append), buffers)


def unpack(value: Any) -> Any:
    return pickle.loads(value.data, buffers=value.buffers) if isinstance(value, Parcel) else value


class Ticket(NamedTuple):
    round: int
    task: int
    thread: int


# From the master.


class Configure(NamedTuple):
    threads: int
    memory: int | None  # for the whole rank
    ranks_on_node: int
    job: str  # unique: names the job's folder on each node


class Assign(NamedTuple):
    ticket: Ticket
    work: Any  # (task, the state that it saved)
    patience: float | None  # for a task dealt ahead: its worker gives it back if still busy after these seconds


class Halt(NamedTuple):
    round: int


class Answer(NamedTuple):
    thread: int
    value: Any


class End(NamedTuple):
    outcome: Any  # (value, error)


# To the master.


class Hello(NamedTuple):
    host: str


class Done(NamedTuple):
    ticket: Ticket
    value: Any
    started: float  # on the worker's clock
    seconds: float


class Save(NamedTuple):
    ticket: Ticket
    state: Any


class Dropped(NamedTuple):
    ticket: Ticket


class Failed(NamedTuple):
    ticket: Ticket
    kind: type[PcvError]
    text: str
    trace: str


class AskTurn(NamedTuple):
    """Answered at once, with True, to the first who asks; with False to the rest, when the first is through."""

    thread: int
    key: Hashable


class EndTurn(NamedTuple):
    key: Hashable


class AskFile(NamedTuple):
    """Answered with the file's stamp, or with its bytes from `offset` on."""

    thread: int
    path: Path
    offset: int | None


class Signalled(NamedTuple):
    reason: str


class Bye(NamedTuple):
    """A rank's last message."""


class Lost(NamedTuple):
    """Stands for the last message of a rank that died."""
