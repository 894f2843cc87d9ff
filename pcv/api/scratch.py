"""Searches whose results go somewhere other than a run folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

from pcv.cluster.work import Executor
from pcv.run.settings import JobSettings
from pcv.search.session import Session


@dataclass(frozen=True, kw_only=True)
class _Scratch(JobSettings):
    command: ClassVar[str] = "scratch"


@contextmanager
def session_in(folder: Path, executor: Executor, quiet: bool) -> Iterator[Session]:
    with Session(executor, quiet) as session:
        session.open(_Scratch(out=folder), folder.name, {})
        yield session


@contextmanager
def scratch_session(executor: Executor, quiet: bool) -> Iterator[Session]:
    """It leaves no files behind. NFS may keep the empty folder, while a worker still has the rows mapped."""
    with (
        TemporaryDirectory(prefix="pcv-", ignore_cleanup_errors=True) as folder,
        session_in(Path(folder), executor, quiet) as session,
    ):
        yield session
