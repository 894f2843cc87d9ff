"""Gives a file to each input that a function was handed in memory, so that config.toml can name it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Number
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from pcv.api.commands import COMMANDS
from pcv.errors import InputError
from pcv.run import values
from pcv.run.folder import Summary
from pcv.run.settings import JobSettings

if TYPE_CHECKING:
    from pcv.run.tune_settings import TuneSettings
    from pcv.search.session import Session

Study = Callable[[Any, "Session"], Summary]


def holds_rows(value: Any) -> bool:
    """Whether it is the data itself, rather than the names of files."""
    if not isinstance(value, list | tuple):
        return hasattr(value, "shape")
    first = value[0] if value else None
    if isinstance(first, list | tuple):  # a row, unless it is a pair of a label and its file or samples
        return not any(isinstance(cell, PathLike) or getattr(cell, "ndim", 0) for cell in first)
    return isinstance(first, Number)


def several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) and not holds_rows(value) else [value]


def as_file(value: Any, file: Path) -> Any:
    """The value, or `file` with the value written to it if it holds rows."""
    if not holds_rows(value):
        return value
    from pcv.api import memory

    memory.write_samples(file, value) if file.suffix == ".npz" else memory.write_table(file, value)
    return file


def with_files(kind: type[JobSettings], given: dict[str, Any], y: Any, folder: Path) -> tuple[dict, Study | None]:
    """The keywords with files in `folder` for rows in memory; and what runs the job, if not its command's own."""
    options, given = kind.options(), dict(given)
    argument = next(name for name, option in options.items() if option.argument)
    _check(kind, given, given[argument], y)
    study: Study | None = None
    if kind.command == "tune":
        if in_memory := {name: given.pop(name) for name in ("data", "test") if _holds_any(given.get(name))}:
            study = partial(_tune, folder=folder, y=y, **in_memory)
    elif y is not None:
        from pcv.api.memory import write_table

        study, is_joined = partial(_with_label_type, y=y), holds_rows(given[argument])
        name, features = (argument, given[argument]) if is_joined else ("labels", None)
        given[name] = folder / ("data.csv" if is_joined else "labels.csv")
        given["target"] = write_table(given[name], features, y)
    for name, option in options.items():
        if (value := given.get(name)) is None:
            continue
        if name == "recordings":
            given[name] = _recordings(value, folder)
        elif option.argument == "many":
            given[name] = [as_file(each, folder / f"{name}-{n}.csv") for n, each in enumerate(several(value), 1)]
        elif option.role == "input" and option.parse is values.path:
            given[name] = as_file(value, folder / f"{name}.csv")
    return given, study


def _holds_any(value: Any) -> bool:
    return any(map(holds_rows, several(value)))


def _check(kind: type[JobSettings], given: dict[str, Any], data: Any, y: Any) -> None:
    takes_y = _holds_any(data) if "labels" in kind.options() else holds_rows(data) and "target" in kind.options()
    if y is not None and not takes_y:
        raise InputError("y goes with an array or data frame of features. To name a column, write target=NAME.")
    for name in ("target", "labels"):
        if y is not None and given.get(name) is not None:
            raise InputError(f"give y or {name}=, not both")
    if holds_rows(data) and given.get("example"):
        raise InputError("give data or example=, not both")


def _recordings(value: Any, folder: Path) -> list[Any]:
    """Samples are many, and spelling them out would take ten times as long as the job."""
    if isinstance(value, Mapping):
        value = [(label, each) for label, own in value.items() for each in several(own)]
    else:
        value = several(value)
    found = []
    for number, each in enumerate(value, 1):
        file, is_pair = folder / f"recordings-{number}.npz", isinstance(each, list | tuple) and not holds_rows(each)
        found.append((*each[:-1], as_file(each[-1], file)) if is_pair else as_file(each, file))
    return found


def _with_label_type(settings: JobSettings, session: "Session", y: Any) -> Summary:
    from pcv.api.memory import label_type

    summary: Summary = resolve_name(COMMANDS[settings.command].run)(settings, session)
    return summary | {"label_type": label_type(None, y, ())}


def _tune(
    settings: "TuneSettings", session: "Session", folder: Path, y: Any, data: Any = None, test: Any = None
) -> Summary:
    """`pcv tune` takes its rows straight from memory, sparse ones too. The files are only for config.toml."""
    from pcv.api import memory
    from pcv.data.prepared import write_prepared
    from pcv.search.inputs import roles_of
    from pcv.search.plan import make_plan
    from pcv.search.tune import run_plan

    dataset, roles = None, roles_of(settings)
    if data is not None:
        settings = replace(settings, data=folder / "data", example=None)  # in place of a config file's
        write_prepared(folder / "data", dataset := memory.read_training(data, y, roles), roles)
    if test is None:
        plan = make_plan(settings, dataset)
    else:
        plan = memory.with_test(make_plan(replace(settings, test=None), dataset), test, folder / "test")
    return run_plan(plan, session) | {"label_type": memory.label_type(data, y, plan.dataset.schema.target)}
