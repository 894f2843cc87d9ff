"""Messages between rank 0 and the others. Nothing here waits inside MPI for long, because MPI waits by spinning."""

import socket
import threading
import time
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mpi4py import MPI
from mpi4py.util import pkl5

from pcv.cluster import messages as m
from pcv.errors import InputError, PcvError

# A pause between polls is a share of the silence before it: it grows quickly to 1 ms, then slowly to 10 ms.
BACK_OFF = ((0.25, 0.001), (0.02, 0.01))


class Link:
    """A private copy of a communicator. Any thread may use it; under ULFM a death arrives as a `Lost` message."""

    def __init__(self, comm: MPI.Intracomm) -> None:
        if MPI.Query_thread() < MPI.THREAD_SERIALIZED:
            raise InputError("pcv calls MPI from a thread: initialise it with MPI_THREAD_SERIALIZED or above")
        self._lock = threading.Lock()
        self._status = MPI.Status()
        self._sends: list[pkl5.Request] = []
        self._dead: set[int] = set()
        self._ended: set[int] = set()  # they listen no more, so a send to them would never complete
        self._unreported: deque[int] = deque()
        self._last_heard = time.monotonic()
        copy, request = comm.Idup()
        while not request.Test():
            time.sleep(self.pause(0.0002))
        copy.Set_errhandler(MPI.ERRORS_RETURN)
        self._comm = pkl5.Intracomm(copy)
        self.rank = copy.rank
        self.hosts = self._introduce()

    @property
    def sending(self) -> bool:
        return bool(self._sends)

    def send(self, rank: int, message: Any) -> None:
        with self._lock:
            if rank not in self._dead and rank not in self._ended:
                try:
                    self._sends.append(self._comm.isend(message, rank))
                except MPI.Exception as error:
                    self._note_deaths(error)
            if isinstance(message, m.End):
                self._ended.add(rank)
            self._last_heard = time.monotonic()

    def receive(self) -> tuple[int, Any] | None:
        """The next message and its sender, if there is one. It also moves sends along."""
        with self._lock:
            if self._sends:
                self._sends = [request for request in self._sends if not self._is_sent(request)]
            try:
                # A first probe often only wakes the library.
                if self._comm.Iprobe(status=self._status) or self._comm.Iprobe(status=self._status):
                    rank = self._status.source
                    message = self._comm.recv(source=rank)
                    self._last_heard = time.monotonic()
                    return rank, message
            except MPI.Exception as error:
                self._note_deaths(error)
            return (self._unreported.popleft(), m.Lost()) if self._unreported else None

    def pause(self, least: float) -> float:
        """How long to sleep before polling again."""
        quiet = 0 if self._sends else time.monotonic() - self._last_heard
        return max(least, *(min(share * quiet, most) for share, most in BACK_OFF))

    def close(self) -> None:
        while self._sends and 0 not in self._dead:
            self.receive()
            time.sleep(self.pause(0.0002))
        self._comm.Free()

    @contextmanager
    def aborting_on_error(self) -> Iterator[None]:
        """A rank that stopped answering would hang the rest."""
        try:
            yield
        except BaseException:
            traceback.print_exc()
            self._comm.Abort(PcvError.exit_status)

    def _introduce(self) -> list[str]:
        """Every rank's host, on rank 0."""
        hosts = {self.rank: socket.gethostname()}
        if self.rank:
            self.send(0, m.Hello(hosts[self.rank]))
            return []
        with self.aborting_on_error():
            for rank in range(1, self._comm.size):
                while not self._comm.Iprobe(rank):
                    time.sleep(self.pause(0.0002))
                hosts[rank] = self._comm.recv(source=rank).host
        return list(hosts.values())

    def _is_sent(self, request: pkl5.Request) -> bool:
        try:
            return request.test()[0]
        except MPI.Exception as error:
            self._note_deaths(error)
            return True

    def _note_deaths(self, error: MPI.Exception) -> None:
        if error.Get_error_class() not in (MPI.ERR_PROC_FAILED, MPI.ERR_PROC_FAILED_PENDING, MPI.ERR_IN_STATUS):
            raise error
        self._comm.Ack_failed()
        failed, everyone = self._comm.Get_failed(), self._comm.Get_group()
        dead = set(failed.Translate_ranks(None, everyone)) - self._dead
        failed.Free()
        everyone.Free()
        self._dead |= dead
        self._unreported.extend(dead)
