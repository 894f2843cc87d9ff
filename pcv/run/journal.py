"""The journal: a checksummed line for each finished task, and the saved states of unfinished ones.

A line that a kill has cut, or a disk has spoiled, fails its checksum, and its task simply runs again.
"""

import base64
import json
import os
import time
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pcv.data.files import replacing
from pcv.errors import PcvError

Arrays = dict[str, np.ndarray]
Record = dict[str, Any]

JOURNAL = "journal.jsonl"
WORK = "work"
_LARGEST_IN_LINE = 2**18  # bytes; a larger result gets a file of its own
_SYNC_SECONDS = 1.0  # a kill loses no written line, and a power cut no more than this


def _line(record: Record) -> bytes:
    body = json.dumps(record, separators=(",", ":")).encode()[1:]
    return b'{"crc":"%08x",%b\n' % (zlib.crc32(body), body)


def read_records(folder: Path) -> Iterator[Record]:
    """The sound lines: key, attempt, stage, cost, rank, host, started, seconds and the result."""
    if (folder / JOURNAL).exists():
        with (folder / JOURNAL).open("rb") as lines:
            for line in lines:
                if line[:18] == b'{"crc":"%08x",' % zlib.crc32(line[18:].rstrip(b"\r\n")) and line[18:].strip():
                    yield json.loads(line)


def _save(path: Path, arrays: Arrays) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def _load(path: Path) -> Arrays | None:
    try:
        with np.load(path) as stored:
            return dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return None


class Journal:
    def __init__(self, folder: Path) -> None:
        self._path, self._work = folder / JOURNAL, folder / WORK
        self._work.mkdir(exist_ok=True)
        self.records = {record["key"]: record for record in read_records(folder)}
        self.attempt = 1 + max((record["attempt"] for record in self.records.values()), default=0)
        self._unfinished = {path.name.split(".")[0] for path in self._work.glob("*.state.npz")}
        self._file = self._path.open("a+b", buffering=0)
        self._synced = time.monotonic()
        size = self._path.stat().st_size
        if size and os.pread(self._file.fileno(), 1, size - 1) != b"\n":
            self._append(b"\n")

    def result(self, key: str) -> Arrays | None:
        if key not in self.records:
            return None
        if (inline := self.records[key].get("result")) is None:
            return _load(self._work / f"{key}.npz")
        return {
            name: np.frombuffer(base64.b64decode(text), dtype).reshape(shape)
            for name, (dtype, shape, text) in inline.items()
        }

    def add(self, key: str, result: Arrays, **facts: Any) -> None:
        record = {"key": key, "attempt": self.attempt, **facts}
        if sum(array.nbytes for array in result.values()) > _LARGEST_IN_LINE:
            _save(self._work / f"{key}.npz", result)
        else:
            record["result"] = {
                name: (array.dtype.str, array.shape, base64.b64encode(array.tobytes()).decode())
                for name, array in result.items()
            }
        self._append(_line(record))
        self.records[key] = record
        if key in self._unfinished:
            self._state_path(key).unlink(missing_ok=True)

    def state(self, key: str) -> Arrays | None:
        return _load(self._state_path(key)) if key in self._unfinished else None

    def save_state(self, key: str, state: Arrays) -> None:
        _save(self._state_path(key), state)
        self._unfinished.add(key)

    def close(self) -> None:
        self._file.close()

    def _state_path(self, key: str) -> Path:
        return self._work / f"{key}.state.npz"

    def _append(self, line: bytes) -> None:
        try:
            while line:
                line = line[self._file.write(line) :]
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            raise PcvError(
                f"can't write {self._path}: {error.strerror}. Finished work is kept: make room and run it again."
            ) from None
