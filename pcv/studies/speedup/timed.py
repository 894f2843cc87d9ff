"""What rank 0 of a launch does. Its order names the `job`, and gives the `threads` and `memory` of each rank.

survey   compiles the solver, and looks at the machine
measure  does all that `pcv tune` does, for the order's `case`
replay   sleeps through the workloads of its input
"""

import json
import os
import signal
import threading
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from pcv.cluster.work import Executor
from pcv.data.shared import map_dataset
from pcv.run.folder import CONFIG
from pcv.run.tune_settings import TuneSettings
from pcv.search import compiled, summary, tune
from pcv.search.scores import best_of, write_results
from pcv.search.session import Session
from pcv.search.strategies.axes import Axes
from pcv.studies.speedup import machine, paper
from pcv.studies.speedup.design import Case, plan_of, tasks_of
from pcv.studies.speedup.launch import ANSWER, INPUT, ORDER
from pcv.studies.speedup.settings import SpeedupSettings
from pcv.studies.speedup.timing import flattened, journalled_spans, part_of
from pcv.studies.speedup.workload import Sleep, Workload

_LIBSVM = "pcv.svm.libsvm_engine"


def obey(place: Path, executor: Executor, run_job: Callable[..., Any]) -> None:
    threading.Thread(target=_end_with_the_study, daemon=True).start()
    order = json.loads((place / ORDER).read_text())
    executor.configure(order["threads"], order["memory"])
    if order["job"] == "survey":
        executor.prepare(compiled.warm_up, compiled.is_compiled)
        answer = {"machine": machine.survey(executor)}
    elif order["job"] == "measure":
        answer = _measure(place, order, executor, run_job)
    else:
        answer = _replay(place, order, executor)
    np.savez(place / ANSWER, allow_pickle=False, **flattened(answer))


def _end_with_the_study() -> None:
    """A run that outlived a killed study would slow down the timings of the resumed one."""
    if os.read(0, 1) and not os.read(0, 1):
        os.kill(os.getpid(), signal.SIGTERM)


def _measure(place: Path, order: dict[str, Any], executor: Executor, run_job: Callable[..., Any]) -> dict[str, Any]:
    folder, case = place.parents[1], Case(*order["case"])
    answer: dict[str, Any] = {}
    settings = SpeedupSettings.build({"out": place / "run"}, folder / CONFIG)
    settings = replace(settings, mem_per_rank=order["memory"])

    def job(_: TuneSettings, session: Session) -> tune.Summary:
        plan = plan_of(settings, map_dataset(folder / "data.h5"), case.engine, case.rows)
        experiment, cells = plan.start(session), Axes.of(plan.settings).cells()
        session.warm_up()
        if case.engine == "libsvm":  # or its import would count as part of a rank's first task
            executor.preload([paper.__name__, _LIBSVM])
            import_module(_LIBSVM)
        answer["machine"] = machine.survey(executor)
        if case.scheme == "paper":
            scores, workload = paper.search(session, experiment, cells)
            write_results(session.folder.file("results.csv"), scores)
        else:
            scores, tasks = tune.search(session, plan, experiment), tasks_of(experiment, plan.settings)
            workload = Workload.of(tasks, [session.busy_with([task]) for task in tasks])
        best, rounds = best_of(scores), len(cells) if case.scheme == "paper" else 1
        answer["search"] = {"seconds": session.seconds["search"], "score": best.value}
        answer["spans"] = journalled_spans(list(session.journal.records.values()), rounds)
        answer["workload"] = workload
        result = summary.of_search(plan, scores, best) | tune.finish(session, plan, experiment, best)
        result["advice"] = []
        return result | {"result": summary.result_lines(result)}

    run_job(settings.search_on(case.engine), executor, quiet=True, study=job)
    return answer


def _replay(place: Path, order: dict[str, Any], executor: Executor) -> dict[str, Any]:
    """Through a session, so that the master keeps its journal as in a real search."""
    answer = {}
    with np.load(place / INPUT) as arrays, Session(executor, quiet=True) as session:
        session.open(TuneSettings(out=place / "run"), "replay", {})
        executor.preload([Sleep.__module__])
        machine.survey(executor)
        for name in map(str, range(order["workloads"])):
            rounds = Workload(**part_of(arrays, name)).rounds(executor.workers, name)
            for tasks in rounds:
                session.run(tasks, name, solver=False)
            records = [record for record in session.journal.records.values() if record["stage"] == name]
            answer[name] = {"seconds": session.seconds[name], "spans": journalled_spans(records, len(rounds))}
    return answer
