"""A job at work: its executor, run folder, journal and progress. Every search and study runs its tasks through it."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any, Protocol, Self

from pcv.cluster.work import Executor, Finished, Task
from pcv.data.dataset import Dataset
from pcv.data.digest import digest
from pcv.data.shared import SharedData, SharedSplit, data_handle, split_handles, write_shared
from pcv.data.splits import Split
from pcv.run.folder import Folder
from pcv.run.journal import WORK, Arrays, Journal
from pcv.run.progress import Progress
from pcv.run.settings import JobSettings
from pcv.search import compiled


class JournalledTask(Task, Protocol):
    """A task whose result, and saved state, are named arrays."""

    @property
    def key(self) -> str:
        """A fingerprint of everything that the result depends on."""


def _journal_key(task: JournalledTask) -> str:
    return f"{task.key}-{compiled.code_fingerprint(type(task).__module__)}"


class Session:
    def __init__(self, executor: Executor, quiet: bool = False, fleeting: Path | None = None) -> None:
        """`fleeting` is a temporary folder of inputs."""
        self.executor, self._fleeting = executor, fleeting
        self.progress = Progress(quiet)
        self.notes: list[str] = []
        # By stage, with the time that earlier attempts spent on reused work.
        self.seconds: dict[str, float] = defaultdict(float)
        self.busy: dict[str, float] = defaultdict(float)  # the workers' seconds, by stage
        self.earlier_seconds = 0.0
        self.tasks = self.reused = 0
        self.on_stop: Callable[[], dict[str, Any]] = dict  # writes what there is, and gives a partial summary
        self._folder: Folder | None = None
        self._journal: Journal | None = None
        self._shared: set[Path] = set()
        self._ready = False
        self._sign_of_progress = os.environ.get("PCV_PROGRESS_FILE")  # a batch script requeues only if it appears
        self._began = time.perf_counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.progress.close()
        for opened in (self._journal, self._folder):
            if opened:
                opened.close()

    def open(self, settings: JobSettings, name: str, inputs: Mapping[str, str]) -> None:
        """Takes the run folder for these resolved settings. `inputs` has a fingerprint for each input, by name."""
        self.seconds["reading"] = time.perf_counter() - self._began - self.seconds["imports"]
        self._folder = Folder(settings, name, inputs, self._fleeting)
        self._journal = Journal(self._folder.path)
        self.progress.folder = self._folder.path
        if not settings.out:  # `pcv status` needs its name before the job ends
            self.progress.say(f"Working in {self._folder.path}.")

    @property
    def is_open(self) -> bool:
        return self._journal is not None

    @property
    def folder(self) -> Folder:
        assert self._folder
        return self._folder

    @property
    def journal(self) -> Journal:
        assert self._journal
        return self._journal

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[stage] += time.perf_counter() - start

    def note(self, *sentences: str) -> None:
        """Tells the user now, once, and again in the summary and the report."""
        for sentence in sentences:
            if sentence not in self.notes:
                self.notes.append(sentence)
                self.progress.say(sentence)

    def share(self, dataset: Dataset, splits: Sequence[Split]) -> tuple[SharedData, tuple[SharedSplit, ...]]:
        """Writes rows and splits for the workers. The job's first dataset becomes data.h5."""
        data, handles = data_handle(Path(), dataset), split_handles(Path(), splits)
        path = self.folder.path / WORK / f"{digest(data, handles)}.h5" if self._shared else self.folder.file("data.h5")
        path = self._write(path, dataset, splits)
        return replace(data, path=path), tuple(replace(handle, path=path) for handle in handles)

    def share_splits(self, splits: Sequence[Split]) -> tuple[SharedSplit, ...]:
        """Further splits of rows that are already shared."""
        handles = split_handles(Path(), splits)
        path = self._write(self.folder.path / WORK / f"{digest(handles)}.h5", None, splits)
        return tuple(replace(handle, path=path) for handle in handles)

    def _write(self, path: Path, dataset: Dataset | None, splits: Sequence[Split]) -> Path:
        if path not in self._shared:
            write_shared(path, dataset, splits)
            self._shared.add(path)
        return path.absolute()

    def warm_up(self) -> None:
        """Compiles the solver, once per node, unless that is done."""
        if self._ready:
            return
        with self.timing("compiling"):
            if not compiled.is_compiled():
                self.progress.say("Compiling the solver for this CPU. It takes about 10 seconds, once.")
            self.executor.prepare(compiled.warm_up, compiled.is_compiled)
        self._ready = True

    def run(
        self,
        tasks: Sequence[JournalledTask],
        stage: str,
        seen: Callable[[int, Arrays], None] | None = None,
        solver: bool = True,
    ) -> list[Arrays]:
        """One round: each task's result, from the journal if it is there. `seen` hears of each as it comes.

        Without `solver`, the tasks don't wait for the solver to be compiled.
        """
        places: dict[str, list[int]] = {}
        for place, task in enumerate(tasks):
            places.setdefault(_journal_key(task), []).append(place)
        results: dict[int, Arrays] = {}

        def take(key: str, result: Arrays) -> None:
            self.busy[stage] += self.journal.records[key]["seconds"]
            for place in places[key]:
                results[place] = result
                if seen:
                    seen(place, result)

        keys = []
        for key in places:
            if (result := self.journal.result(key)) is None:
                keys.append(key)
            else:
                take(key, result)
        self._account(stage, places.keys() - set(keys), keys)
        waiting = [tasks[places[key][0]] for key in keys]
        if waiting and solver:
            self.warm_up()
        costs = [task.cost for task in waiting]
        self.progress.begin(stage, len(places) - len(keys), len(places), sum(costs))
        with self.timing(stage):
            for event in self.executor.run(waiting, lambda index: self.journal.state(keys[index])):
                key = keys[event.index]
                if isinstance(event, Finished):
                    facts = {"rank": event.rank, "host": event.host, "started": event.started, "seconds": event.seconds}
                    self.journal.add(key, event.value, stage=stage, cost=costs[event.index], **facts)
                    take(key, event.value)
                    self.progress.advance(costs[event.index])
                else:
                    self.journal.save_state(key, event.state)
                if self._sign_of_progress:
                    Path(self._sign_of_progress).touch()
                    self._sign_of_progress = None
        return [results[place] for place in range(len(tasks))]

    def run_groups(self, groups: Sequence[Sequence[JournalledTask]], stage: str) -> list[list[Arrays]]:
        """Several lists of tasks as one round, so that they run side by side."""
        results = iter(self.run([task for group in groups for task in group], stage))
        return [[next(results) for _ in group] for group in groups]

    def busy_with(self, tasks: Sequence[JournalledTask]) -> float:
        """The seconds that workers spent on these finished tasks."""
        return sum(self.journal.records[key]["seconds"] for key in set(map(_journal_key, tasks)))

    def _account(self, stage: str, found: set[str], missing: list[str]) -> None:
        journal = self.journal
        earlier = [record for key in found if (record := journal.records[key])["attempt"] < journal.attempt]
        spent = 0.0
        for attempt in {record["attempt"] for record in earlier}:
            spans = [
                (each["started"], each["started"] + each["seconds"]) for each in earlier if each["attempt"] == attempt
            ]
            spent += max(end for _, end in spans) - min(start for start, _ in spans)
        self.seconds[stage] += spent
        self.earlier_seconds += spent
        if not self.tasks:
            if earlier:
                self.progress.say(f"Resuming: {len(earlier)} of {len(found) + len(missing)} tasks are in the journal.")
            elif {key.split("-")[0] for key in journal.records} & {key.split("-")[0] for key in missing}:
                self.note("The solver has changed since this job began, so its earlier results are not used.")
        self.tasks += len(found) + len(missing)
        self.reused += len(earlier)
