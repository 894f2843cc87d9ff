"""The whole job of `pcv speedup`: measure, replay, project, and write the tables."""

import math
import shutil
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from pcv.cluster.launcher import find_launcher
from pcv.data.digest import digest
from pcv.data.spelling import counted
from pcv.errors import InputError
from pcv.run.folder import read_json, write_json
from pcv.run.journal import WORK, Arrays
from pcv.run.progress import clock
from pcv.search.session import Session
from pcv.search.strategies.axes import Axes
from pcv.studies.speedup import machine, tables
from pcv.studies.speedup.design import LAUNCH_SECONDS, Case, Design, doublings, make_design
from pcv.studies.speedup.launch import PREFIX, Launch
from pcv.studies.speedup.machine import Machine
from pcv.studies.speedup.settings import SpeedupSettings
from pcv.studies.speedup.timing import Timing, flattened, part_of
from pcv.studies.speedup.workload import Spans, Workload, project


def run(settings: SpeedupSettings, session: Session) -> dict[str, Any]:
    if session.executor.ranks > 1 or find_launcher():
        raise InputError("pcv speedup starts its own ranks. Run it without mpirun or srun, and give it --ranks.")
    launcher = machine.launcher_words(settings.launcher)
    study = Study(session, make_design(settings), launcher)
    study.divide_ranks(machine.cores_at_most())
    if settings.dry_run:
        session.note(*study.design.notes, *study.oversubscribed())
        return {"result": study.outlook()}
    study.start()
    study.measure()
    study.replay()
    study.project()
    return study.conclude()


@dataclass
class Study:
    session: Session
    design: Design
    launcher: tuple[str, ...]
    cores: int = 0
    memory: int | None = None  # of each timed rank
    measured: list[int] = field(default_factory=list)  # rank counts
    replayed: list[int] = field(default_factory=list)
    timings: list[Timing] = field(default_factory=list)
    recorded: dict[tuple[Case, int], Workload] = field(default_factory=dict)  # at the baseline, by case and repeat

    @property
    def settings(self) -> SpeedupSettings:
        return self.design.settings

    @property
    def threads(self) -> int:
        return self.settings.threads or 1

    def divide_ranks(self, cores: int) -> None:
        """Only what fits on the cores is measured."""
        asked = self.settings.ranks or ()
        self.cores, self.measured = cores, [ranks for ranks in asked if ranks * self.threads <= cores]
        self.replayed = sorted({*(self.settings.replay or ()), *asked[len(self.measured) :]})
        if not self.measured:
            raise InputError(
                f"the baseline needs {asked[0] * self.threads} cores, and the ranks get {cores}. "
                "Begin --ranks lower, use fewer --threads, or give the job more cores."
            )

    def oversubscribed(self) -> list[str]:
        beyond = _listed((self.settings.ranks or ())[len(self.measured) :])
        return [f"With {counted(self.cores, 'core')}, {beyond} ranks are replayed, not measured."] if beyond else []

    def outlook(self) -> list[str]:
        settings, cases = self.settings, self.design.estimates
        seconds = sum(self._cost([case], ranks) for case, ranks in product(cases, self.measured))
        seconds += sum(self._cost(list(cases), ranks) for ranks in self.replayed)
        schemes = _listed(dict.fromkeys(f"{case.scheme}/{case.engine}" for case in cases))
        return [
            f"{counted(Axes.of(settings).size, 'cell')} and {settings.folds} folds, on {_listed(settings.sizes or ())}"
            f" rows, under {schemes}, {counted(settings.repeats, 'time')} each.",
            f"Ranks: {_listed(self.measured)} measured"
            + f", {_listed(self.replayed)} replayed" * bool(self.replayed)
            + f". The whole study should take roughly {clock(settings.repeats * seconds)}.",
        ]

    def start(self) -> None:
        session, whole = self.session, self.design.whole
        session.executor.configure(1, None)  # one launch at a time
        session.open(self.settings, whole.name, whole.fingerprints())
        session.on_stop = self._so_far
        session.note(*self.design.notes)
        session.share(whole.dataset, whole.splits)
        for lost in (session.folder.path / WORK).glob(f"{PREFIX}*"):
            shutil.rmtree(lost, ignore_errors=True)
        for line in self.outlook():
            session.progress.say(line)
        session.warm_up()
        survey = self._launch("survey", self.measured[-1])  # not journalled: a resumed study may be on other nodes
        found = Machine(**part_of(survey.run(), "machine"))
        self.memory = self.settings.mem_per_rank or self._first_share(survey.ranks, found.memory * self.threads)
        if found.cores < survey.ranks * self.threads:
            self.divide_ranks(found.cores)
        session.note(*self.oversubscribed())

    def _first_share(self, ranks: int, memory: int) -> int:
        """What the fullest node left each rank when the study began. Free memory varies, and the timings must not."""
        name = f"{WORK}/memory-for-{ranks}.json"
        if not (self.session.folder.path / name).exists():
            write_json(self.session.folder.path / name, {"bytes": memory})
        return int(read_json(self.session.folder.path, name)["bytes"])

    def measure(self) -> None:
        runs = list(product(range(self.settings.repeats), self.design.estimates, self.measured))

        def take(place: int, answer: Arrays) -> None:
            (repeat, case, ranks), search = runs[place], part_of(answer, "search")
            found, spans = Machine(**part_of(answer, "machine")), Spans(**part_of(answer, "spans"))
            if found.cores < ranks * self.threads:
                raise InputError(
                    f"the launcher bound {ranks * self.threads} workers to {counted(found.cores, 'core')}. "
                    "Give a --launcher that doesn't, such as 'mpirun --bind-to none', and --overwrite."
                )
            more = float(answer["command.seconds"]), search["score"], found.nodes, found.cpus
            self.timings.append(Timing(case, "measured", ranks, repeat, search["seconds"], spans, *more))
            if ranks == self.measured[0]:
                # What the baseline spent between tasks stays with them, or leaving it out would pass for speedup.
                workers, seconds = ranks * self.threads, search["seconds"]
                between = spans.shares(seconds, workers)["communication"] * seconds * workers
                self.recorded[case, repeat] = Workload(**part_of(answer, "workload")).lengthened(between)

        grid = digest(Axes.of(self.settings))  # a folder lets it grow, which makes other timings
        launches = [
            replace(self._launch("measure", ranks, case=case, grid=grid), repeat=repeat, cost=self._cost([case], ranks))
            for repeat, case, ranks in runs
        ]
        self.session.run(launches, "measure", take, solver=False)

    def replay(self) -> None:
        """A launch replays every case, since many ranks on few cores are slow to start."""
        cases, runs = list(self.design.estimates), list(product(range(self.settings.repeats), self.replayed))

        def take(place: int, answer: Arrays) -> None:
            repeat, ranks = runs[place]
            for number, case in enumerate(cases):
                seconds, spans = float(answer[f"{number}.seconds"]), Spans(**part_of(answer, f"{number}.spans"))
                self.timings.append(Timing(case, "replayed", ranks, repeat, seconds, spans))

        launches = [
            replace(
                self._launch("replay", ranks, workloads=len(cases)),
                repeat=repeat,
                cost=self._cost(cases, ranks),
                arrays=flattened({number: self.recorded[case, repeat] for number, case in enumerate(cases)}),
            )
            for repeat, ranks in runs
        ]
        if launches:
            self.session.run(launches, "replay", take, solver=False)

    def project(self) -> None:
        if self.settings.project:
            counts = {*doublings(max(self.settings.project)), *self.settings.project, *self.replayed}
            for ((case, repeat), workload), ranks in product(self.recorded.items(), sorted(counts)):
                if ranks > self.measured[0]:
                    self.timings.append(
                        Timing(case, "projected", ranks, repeat, *project(workload, ranks * self.threads))
                    )

    def conclude(self) -> dict[str, Any]:
        folder, rows = self.session.folder, tables.speedup_rows(self.timings, self.threads)
        tables.write_rows(folder, tables.SPEEDUP, rows)
        tables.write_timeline(folder, self.timings)
        cpus = tables.cpu_models(self.timings)
        self.session.note(*tables.cautions(rows, cpus))
        projection, replay = tables.gaps(rows, "projected", "replayed"), tables.gaps(rows, "replayed", "measured")
        return self._so_far() | {
            "cpus": cpus,
            "cores": self.cores,
            "threads": self.threads,
            "mem_per_rank": self.memory,
            "projection_from_replay": projection,
            "replay_from_measurement": replay,
            "result": [
                *tables.result_lines(rows),
                *([tables.gap_line("Replay", replay, "measurement")] if replay else []),
                *([tables.gap_line("Projection", projection, "replay")] if projection else []),
            ],
        }

    def _so_far(self) -> dict[str, Any]:
        if self.timings:
            in_order = sorted(self.timings, key=lambda each: (each.case, tables.KINDS.index(each.kind), *each[2:4]))
            tables.write_timings(self.session.folder, in_order)
        settings, whole = self.settings, self.design.whole
        about = {name: getattr(settings, name) for name in ("model", "kernel", "metric", "folds", "sizes", "repeats")}
        return {"data": whole.name, "rows": len(whole.dataset), "cells": Axes.of(settings).size, **about}

    def _launch(self, job: str, ranks: int, **more: Any) -> Launch:
        order = {"job": job, "threads": self.threads, "memory": self.memory, **more}
        return Launch(self.session.folder.path.absolute(), self.launcher, ranks, order)

    def _cost(self, cases: list[Case], ranks: int) -> float:
        starting = LAUNCH_SECONDS * math.sqrt(max(1, ranks / self.cores))
        return starting + sum(self.design.seconds(case, ranks) for case in cases)


def _listed(items: Any) -> str:
    words = [f"{item:,}" if isinstance(item, int) else str(item) for item in items]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
