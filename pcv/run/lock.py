"""Keeps two jobs out of one run folder, on file systems without locks too.

A job leaves a claim and keeps touching it. A claim is dead when its process is gone or, for
another host's, when nobody touches it any more.
"""

import json
import os
import socket
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

from pcv.data.files import replacing
from pcv.errors import InputError

BEAT_SECONDS = 1.0
SILENCE_SECONDS = 20.0  # another host's claim that stays untouched this long is dead
DYING_SECONDS = 2.0  # the ranks of a killed launcher outlive it a little
CLAIMS = "lock-*.json"


def _on_this_host(claim: dict) -> bool:
    return bool(claim["host"] == socket.gethostname())


def _is_running(claim: dict) -> bool:
    try:
        process = psutil.Process(claim["pid"])
        return abs(process.create_time() - claim["since"]) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _touched(path: Path) -> float:
    with path.open():  # opening makes NFS fetch fresh attributes
        return path.stat().st_mtime


def _holder(path: Path, patient: bool) -> str | None:
    """The live job behind a claim. If patient, it waits to be sure."""
    with suppress(FileNotFoundError):
        claim, first, start = json.loads(path.read_text()), _touched(path), time.monotonic()
        holder = f"process {claim['pid']} on {claim['host']}"
        if _on_this_host(claim):
            while _is_running(claim) and path.exists():
                if not patient or time.monotonic() - start > DYING_SECONDS:
                    return holder
                time.sleep(0.05)
            return None
        if not patient:
            return holder if time.time() - first < SILENCE_SECONDS else None
        # Watching, rather than trusting the age, holds when the hosts' clocks differ.
        watch = SILENCE_SECONDS if time.time() - first < SILENCE_SECONDS else 3 * BEAT_SECONDS
        while time.monotonic() - start < watch:
            time.sleep(BEAT_SECONDS / 4)
            if _touched(path) != first:
                return holder
    return None


def holder(folder: Path) -> str | None:
    """Who works in the folder now, at a glance."""
    return next(filter(None, (_holder(path, patient=False) for path in folder.glob(CLAIMS))), None)


class Lock:
    def __init__(self, folder: Path) -> None:
        self._path = folder / CLAIMS.replace("*", uuid.uuid4().hex)
        self._released = threading.Event()
        process = psutil.Process()
        with replacing(self._path) as draft:
            claim = {"host": socket.gethostname(), "pid": process.pid, "since": process.create_time()}
            draft.write_text(json.dumps(claim))
        threading.Thread(target=self._beat, daemon=True).start()
        # Claiming first and looking second lets no two jobs miss each other.
        for other in set(folder.glob(CLAIMS)) - {self._path}:
            if rival := _holder(other, patient=True):
                self.release()
                raise InputError(f"{folder} is in use by another job ({rival}). Wait for it, or give another --out.")
            other.unlink(missing_ok=True)

    def _beat(self) -> None:
        while not self._released.wait(BEAT_SECONDS):
            with suppress(OSError):
                os.utime(self._path)

    def release(self) -> None:
        self._released.set()
        self._path.unlink(missing_ok=True)
