"""Brings the master's files to a node that can't see them."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any, NamedTuple

from pcv.errors import PcvError, Stopped

CHUNK_BYTES = 16 << 20


class Stamp(NamedTuple):
    """Tells a file from another of the same name. A shared file system gives every node the same one."""

    path: Path
    size: int
    modified: int
    inode: int


def stamp(path: Path) -> Stamp:
    status = path.stat()
    return Stamp(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ino)


def serve(path: Path, offset: int | None) -> Stamp | bytes | OSError:
    """The master's end of `NodeFiles.find`."""
    try:
        if offset is None:
            return stamp(path)
        with path.open("rb") as file:
            file.seek(offset)
            return file.read(CHUNK_BYTES)
    except OSError as error:
        return error


class NodeFiles:
    """One job's copies, which the ranks of a node share."""

    def __init__(self, job: str) -> None:
        self._folder = Path(tempfile.gettempdir(), f"pcv-{job}")
        self._lock = threading.Lock()
        self._removed = False

    def find(
        self, path: Path, ask: Callable[[int | None], Any], turn: Callable[[Stamp], AbstractContextManager[bool]]
    ) -> Path:
        wanted = ask(None)
        if os.access(wanted.path, os.R_OK) and stamp(wanted.path) == wanted:
            return wanted.path
        copy = self._folder / f"{wanted.inode}-{wanted.modified}-{wanted.size}-{path.name}"
        with turn(wanted):
            if not copy.exists():
                self._fetch(copy, wanted, ask)
        return copy

    def remove(self) -> None:
        with self._lock:
            self._removed = True
            shutil.rmtree(self._folder, ignore_errors=True)

    def _new_draft(self) -> IO[bytes]:
        with self._lock:
            if self._removed:
                raise Stopped("the job has ended")
            self._folder.mkdir(mode=0o700, exist_ok=True)
            return tempfile.NamedTemporaryFile(dir=self._folder, delete=False)

    def _fetch(self, copy: Path, wanted: Stamp, ask: Callable[[int | None], bytes]) -> None:
        try:
            with self._new_draft() as file:
                for offset in range(0, wanted.size, CHUNK_BYTES):
                    file.write(ask(offset))
            Path(file.name).replace(copy)
        except OSError as error:
            raise PcvError(
                f"this node can't see {wanted.path}, nor copy it to {self._folder.parent}: {error.strerror}. "
                "Put --out on a shared file system, or point TMPDIR at a folder with room"
            ) from error
