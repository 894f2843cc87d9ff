"""Each command that writes a run folder, as a function whose keywords are its flags."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

from pcv.api.commands import COMMANDS
from pcv.api.finished import Run, load
from pcv.api.given import with_files
from pcv.cluster.launch import run_together
from pcv.cluster.work import Executor
from pcv.errors import InputError, Stopped
from pcv.run import values
from pcv.run.settings import JobSettings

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

    argument = next(name for name, option in kind.options().items() if option.argument)
    if data is not None and argument in given:
        raise InputError(f"{argument} is given twice")
    given = given | {argument: given.get(argument) if data is None else data}
    with TemporaryDirectory(prefix="pcv-") as folder:
        given, study = with_files(kind, given, y, Path(folder))
        try:
            summary = run_job(kind.build(given, config), executor, quiet, study, fleeting=Path(folder))
        except InputError as error:
            error.args = (str(error).replace(f"{folder}/", ""),)  # a place that the user never named
            raise
    return load(summary["folder"]) if "folder" in summary else Run(None, summary)
