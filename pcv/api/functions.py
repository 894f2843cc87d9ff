"""Each command that writes a run folder, as a function whose keywords are its flags."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from pcv.api.commands import COMMANDS
from pcv.api.finished import Run, as_file, holds_rows, load
from pcv.cluster.launch import run_together
from pcv.cluster.work import Executor
from pcv.errors import InputError, Stopped
from pcv.run import values
from pcv.run.settings import JobSettings

if TYPE_CHECKING:
    from pcv.run.tune_settings import TuneSettings
    from pcv.search.session import Session

_USAGE = """
`data` is a path, a data frame, or an array with its target `y`. The other keywords are the flags of `pcv {name}`,
with underscores for dashes; `config` is a TOML file of them. Under mpirun, or with an mpi4py communicator as `comm`,
every rank makes this call, shares the work and gets the Run. `quiet` hides the progress.
"""


def __getattr__(function: str) -> Callable[..., Run]:
    """Makes a command's function when it is first asked for, so that each loads only its own settings."""
    name = function.replace("_", "-")
    if name not in COMMANDS:
        raise AttributeError(f"module {__name__!r} has no attribute {function!r}")
    kind: type[JobSettings] = resolve_name(COMMANDS[name].settings)

    def call(
        data: Any = None, y: Any = None, *, config: Any = None, comm: Any = None, quiet: bool = False, **settings: Any
    ) -> Run:
        lead = partial(_lead, kind, data, y, settings, config and values.path(config), quiet)
        try:
            run = run_together(lead, comm, share_result=True)
        except Stopped as stop:
            if "SIGINT" in str(stop):  # an `except Exception` around this call must not swallow Ctrl-C
                raise KeyboardInterrupt(str(stop)) from None
            raise
        assert run
        return run

    call.__name__ = call.__qualname__ = function
    keywords = "\n".join(f"{word}: {option.help}" for word, option in kind.options().items() if not option.argument)
    call.__doc__ = f"{inspect.getdoc(kind)}\n{_USAGE.format(name=name)}\n{keywords}"
    globals()[function] = call
    return call


def _lead(
    kind: type[JobSettings], data: Any, y: Any, given: dict, config: Path | None, quiet: bool, executor: Executor
) -> Run:
    from pcv.api.job import run_job

    options, study = kind.options(), None
    argument = next(name for name, option in options.items() if option.argument)
    if data is None:
        data = given.get(argument)
    elif argument in given:
        raise InputError(f"{argument} is given twice")
    given = given | {argument: data}
    if y is not None and not (holds_rows(data) and "target" in options):
        raise InputError("y goes with an array or data frame of features. To name a column, write target=NAME.")
    if y is not None and given.get("target") is not None:
        raise InputError("give y or target=, not both")
    if "C" in given:
        raise InputError("there is no setting 'C'. Write cost=, or log2c= for powers of two.")
    if holds_rows(data) and given.get("example"):
        raise InputError("give data or example=, not both")
    with TemporaryDirectory(prefix="pcv-") as folder:
        if kind.command == "tune":
            in_memory = {name: given.pop(name) for name in ("data", "test") if _is_rows_or_pair(given.get(name))}
            study = partial(_tune, y=y, **in_memory)
        elif y is not None:
            study = partial(_with_label_type, y=y)
            from pcv.api.memory import write_table

            given[argument] = Path(folder, "data.csv")
            given["target"] = write_table(given[argument], data, y)
        settings = kind.build(_with_files(kind, given, Path(folder)), config)
        summary = run_job(settings, executor, quiet, study)
    return load(summary["folder"]) if "folder" in summary else Run(None, summary)


def _is_rows_or_pair(value: Any) -> bool:
    return holds_rows(value) or (isinstance(value, tuple | list) and bool(value) and holds_rows(value[0]))


def _with_files(kind: type[JobSettings], given: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The settings, with rows in memory written to a file wherever one is expected."""
    files: dict[str, Any] = {}
    for name, option in kind.options().items():
        value = given.get(name)
        if option.argument == "many" and value is not None:
            several = value if isinstance(value, list | tuple) and not holds_rows(value) else [value]
            files[name] = [as_file(each, folder / f"{name}-{n + 1}.csv") for n, each in enumerate(several)]
        elif option.role == "input" and option.parse is values.path:
            files[name] = as_file(value, folder / f"{name}.csv")
    return given | files


def _with_label_type(settings: JobSettings, session: "Session", y: Any) -> dict:
    from pcv.api.memory import label_type

    summary: dict = resolve_name(COMMANDS[settings.command].run)(settings, session)
    return summary | {"label_type": label_type(None, y, ())}


def _tune(settings: "TuneSettings", session: "Session", data: Any = None, y: Any = None, test: Any = None) -> dict:
    """`pcv tune`, with whatever is in memory taken from there."""
    from pcv.search.inputs import roles_of
    from pcv.search.plan import make_plan
    from pcv.search.tune import run_plan

    if data is None and test is None:
        return run_plan(make_plan(settings), session)
    from pcv.api import memory

    dataset = None
    if data is not None:
        settings = replace(settings, data=None, example=None)  # those of a config file
        dataset = memory.read_training(data, y, roles_of(settings))
    if test is None:
        plan = make_plan(settings, dataset)
    else:
        plan = memory.with_test(make_plan(replace(settings, test=None), dataset), test)
    return run_plan(plan, session) | {"label_type": memory.label_type(data, y, plan.dataset.schema.target)}
