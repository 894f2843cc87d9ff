"""The entry points. Only rank 0 reads the command line; the other ranks go straight to work."""

import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from pcv import __version__
from pcv.api.commands import COMMANDS
from pcv.cluster.launch import is_echo, leave, run_together
from pcv.cluster.work import Executor
from pcv.errors import InputError, PcvError

SECTIONS = {
    "Tune and predict": {
        "tune": "Search for the best C, γ and ε, and train that model.",
        "predict": "Predict new rows with a finished run.",
        "forecast": "Forecast prices, beside the forecast of no change.",
        "inspect": "Show how pcv reads a file.",
        "prepare": "Convert any input to HDF5.",
        "report": "Draw a run's report and figures.",
    },
    "On a cluster": {
        "submit": "Submit a command to Slurm.",
        "status": "Show how far a job is.",
        "speedup": "Measure how a search scales with ranks.",
        "doctor": "Check MPI, threads and the compile cache.",
    },
    "Other workflows": {
        "libsvm-grid": "Stand in for LIBSVM's grid.py.",
        "select-features": "Keep the variables that matter, and tune on those.",
        "fuse": "Combine one SVM per sensor.",
        "suggest-labels": "Choose which rows to label next.",
        "extract-features": "Turn vibration recordings into a table.",
        "compare": "Set the tuned SVM beside rival classifiers.",
    },
}


class Commands(click.Group):
    """Loads a command's code only when it is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in SECTIONS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        from pcv.run.values import suggestion

        if cmd_name not in self.list_commands(ctx):
            ctx.fail(f"No such command {cmd_name!r}. {suggestion(cmd_name, self.list_commands(ctx))}")
        return load(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(list(section.items()))


def load(name: str) -> click.Command:
    if name in COMMANDS:
        from pcv.cli.job import job_command

        return job_command(name)
    command: click.Command = import_module(f"pcv.cli.{name.replace('-', '_')}").command
    return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="pcv")
def pcv() -> None:
    """Tune support vector machines, on this machine's cores or under mpirun."""


def _lead(arguments: Sequence[str], executor: Executor) -> None:
    """Runs the command, and says what went wrong before the other ranks hear of it."""
    try:
        pcv.main(arguments, "pcv", standalone_mode=False, obj=executor, max_content_width=120)
    except click.ClickException as error:
        _with_our_flag(error).show()
        raise SystemExit(error.exit_code) from None
    except PcvError as error:
        _tell(error)
        raise SystemExit(error.exit_status) from None
    except MemoryError:
        _tell(PcvError("Out of memory. Lower --mem-per-rank, use fewer ranks on a node, or use --subsample."))
        raise SystemExit(1) from None
    except Exception:
        traceback.print_exc()
        raise SystemExit(1) from None


def _with_our_flag(error: click.ClickException) -> click.ClickException:
    """click goes by spelling alone, and would offer --cost for --cv."""
    from pcv.run.values import nearest

    if not (isinstance(error, click.NoSuchOption) and error.ctx):
        return error
    flags = [flag for each in error.ctx.command.params for flag in each.opts if flag.startswith("--")]
    close = nearest(error.option_name, flags)
    return click.UsageError(f"No such option {error.option_name}." + f" Did you mean {close}?" * bool(close), error.ctx)


def _tell(error: PcvError) -> None:
    details = (
        getattr(error, "__notes__", []) if os.environ.get("PCV_DEBUG") and not isinstance(error, InputError) else []
    )
    click.echo("\n".join([*details, f"pcv: {error}"]), err=True)


def run(arguments: Sequence[str]) -> int:
    """The exit status, which is the same on every rank."""
    try:
        run_together(lambda executor: _lead(arguments, executor))
    except SystemExit as end:
        return int(end.code or 0)
    except PcvError as error:
        if not is_echo(error):
            _tell(error)
        return error.exit_status
    return 0


def main() -> NoReturn:
    leave(run(sys.argv[1:]))


def tune_main() -> NoReturn:
    leave(run(["tune", *sys.argv[1:]]))
