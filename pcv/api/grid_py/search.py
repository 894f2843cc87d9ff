"""Runs a grid.py request."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from pcv.api.as_libsvm import in_effect, unscaled
from pcv.api.grid_py import lines
from pcv.api.grid_py.folds import in_libsvm_order, svm_train_folds, whole_label
from pcv.api.grid_py.lines import Point, Scores
from pcv.api.grid_py.request import Request
from pcv.api.scratch import scratch_session, session_in
from pcv.cluster.work import Executor
from pcv.data.dataset import Dataset
from pcv.data.digest import digest
from pcv.data.load import load_dataset
from pcv.data.options import Roles
from pcv.data.shared import fingerprint
from pcv.data.targets import other_notes
from pcv.errors import InputError, Stopped
from pcv.search import advice, compiled
from pcv.search.experiment import Experiment
from pcv.search.metrics import Metric
from pcv.search.rounds import Search, once, run_searches
from pcv.search.scores import Score, best_of
from pcv.search.session import Session
from pcv.svm.method import Cell, Method


def run(request: Request, executor: Executor) -> list[str]:
    """The lines for standard output."""
    executor.configure(request.options.get("--threads"), request.options.get("--mem-per-rank"))
    executor.preload(compiled.WORKER_MODULES)
    dataset = _read(request)
    method = _method(request, dataset)
    resumed = lines.read_stored(request, request.resume) if request.resume else {}
    cells = {point: _cell(request, dataset, point) for point in lines.visiting_order(request) if point not in resumed}
    with _output(request.out) as out, _session(request.out, digest(fingerprint(dataset), method), executor) as session:
        if not request.resume and _is_file(Path(out.name)):
            out.truncate(0)  # now, or an older search's lines would outlive a kill for -resume to find
        session.note(*other_notes(dataset.notes))
        shared = session.share(dataset, svm_train_folds(dataset, request.options["-v"]))
        search = Search(Experiment(*shared, method, Metric.named(dataset.schema.kind, None)), once([*cells.values()]))
        try:
            run_searches(session, [search])
        finally:  # a stopped search writes its finished cells too
            found = _scores(request, cells, search.scores())
            out.write(lines.stored(request, found))
            out.flush()
        if not (resumed or found):
            best_of(search.scores())  # says why there is none
        session.note(*advice.unfit_cells(search.scores()))
        printed, best = lines.printed(request, resumed, found)
        if request.png:
            _draw(request.png, request, session, resumed | found, best)
    return printed


def _read(request: Request) -> Dataset:
    dataset = load_dataset(request.data, Roles(kind="quantity" if request.is_regression else "classes"))
    if dataset.schema.kind == "multilabel":
        raise InputError(f"{request.data} has several labels on a line, which svm-train can't read. Use `pcv tune`.")
    if len(dataset) < 2:
        raise InputError(f"{request.data} has one row, which is too few to cross-validate")
    return dataset if request.is_regression else in_libsvm_order(dataset)


def _method(request: Request, dataset: Dataset) -> Method:
    labels, options = list(map(whole_label, dataset.schema.labels)), request.options
    if unknown := [label for label in request.weights if label not in labels]:
        raise InputError(f"-w{unknown[0]}: {request.data} has no class {unknown[0]}")
    weights = tuple(1.0 if label is None else request.weights.get(label, 1.0) for label in labels)
    return unscaled(request.model, options["-t"], options["-r"], options["-e"], weights if request.weights else None)


def _cell(request: Request, dataset: Dataset, point: Point) -> Cell:
    """With svm-train's defaults for what the grid doesn't set."""
    highest_index = max(dataset.schema.first_index + dataset.schema.width - 1, 1)
    given: dict[str, Any] = {"-c": 1.0, "-g": 1 / highest_index, "-p": 0.1} | request.options
    given |= {f"-{name}": 2.0**exponent for name, exponent in zip(request.axes, point)}
    cell = Cell(given["-c"], given["-g"], given["-p"], given["-d"], given["-r"], given["-n"])
    return in_effect(request.model, given["-t"], cell)


def _scores(request: Request, cells: dict[Point, Cell], scores: list[Score]) -> Scores:
    """To the six digits that svm-train prints."""
    unit = 1 if request.is_regression else 100
    by_cell = {score.cell: float(f"{unit * score.value:g}") for score in scores if not score.problem}
    return {point: by_cell[cell] for point, cell in cells.items() if cell in by_cell}


def _is_file(path: Path) -> bool:
    """/dev/stdout is a stream, even when it leads to somebody's log."""
    return path.is_file() and path.absolute().parent not in (Path("/dev"), Path("/dev/fd"))


@contextmanager
def _output(path: Path | None) -> Iterator[TextIO]:
    """Opened before the search, so that a bad name costs no work, and in place, as grid.py does."""
    try:
        file = (path or Path(os.devnull)).open("a")
    except OSError as error:
        raise InputError(f"-out {path}: {error.strerror}. Give another name, or null.") from None
    with file:
        if path and _is_file(path) and path.read_bytes()[-1:] not in (b"", b"\n"):
            file.write("\n")
        yield file


@contextmanager
def _session(out: Path | None, job: str, executor: Executor) -> Iterator[Session]:
    """The journal lies beside the output until the search ends, so that the same command resumes after a kill."""
    if not (out and _is_file(out) and os.access(out.resolve().parent, os.W_OK)):
        with scratch_session(executor, quiet=False) as session:
            yield session
        return
    folder, is_over = out.resolve().with_name(f".{out.name[:50]}.pcv-{job[:8]}"), False
    try:
        with session_in(folder, executor, quiet=False) as session:
            try:
                yield session
                is_over = True
            except InputError:  # it would fail again
                is_over = True
                raise
    finally:
        if is_over:
            shutil.rmtree(folder, ignore_errors=True)  # NFS keeps a file for as long as a worker has it mapped


def _draw(path: Path, request: Request, session: Session, scores: Scores, best: Point) -> None:
    try:
        from pcv.api.grid_py.picture import draw

        draw(path, request, scores, best)
    except Stopped:
        raise
    except Exception as error:  # whatever went wrong with a picture, the results stand
        session.note(f"{path} could not be drawn ({error}).")
