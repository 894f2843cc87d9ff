"""Finds what is wrong with a job before it waits in a queue."""

import glob
import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from pcv.api.commands import COMMANDS
from pcv.cluster.work import Executor
from pcv.run.folder import check_available
from pcv.run.settings import JobSettings
from pcv.search.session import Session

_LARGEST_READ = 50 << 20  # bytes; a login node is no place for more
_ANY_MEMORY = 1 << 50  # the nodes' is not known here


class _Sound(Exception):
    """The job has got as far as its first write."""


class _Rehearsal(Session):
    def open(self, settings: JobSettings, name: str, inputs: Mapping[str, str]) -> None:
        check_available(settings, inputs)
        raise _Sound


def _size(path: Path) -> float:
    """A folder, a pipe or a pattern may hold anything."""
    if path.is_file():
        return path.stat().st_size
    return math.inf if path.exists() or glob.escape(str(path)) != str(path) else 0


def rehearse(settings: JobSettings, executor: Executor) -> None:
    """Reads the inputs and plans the job, which raises what the job itself would. It writes nothing."""
    if sum(map(_size, settings.paths())) > _LARGEST_READ or settings.command == "speedup":  # it plans by the nodes
        return
    executor.configure(1, _ANY_MEMORY)
    with suppress(_Sound), _Rehearsal(executor, quiet=True) as session:
        resolve_name(COMMANDS[settings.command].run)(settings, session)
