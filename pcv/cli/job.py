"""The command for any job that writes a run folder."""

import inspect
import time
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from pcv.api.commands import COMMANDS
from pcv.cli.options import parameters
from pcv.errors import InputError
from pcv.run.settings import JobSettings

_STARTED = time.time()


def settings_of(context: click.Context) -> JobSettings:
    """From a job's parsed command line."""
    kind: type[JobSettings] = resolve_name(COMMANDS[str(context.command.name)].settings)
    if context.args:
        hint = "For a test file, write --test FILE." if "test" in kind.options() else "Join lists with commas."
        raise InputError(f"`pcv {kind.command}` takes one DATA file, and also got {' '.join(context.args)}. {hint}")
    given = {word: value for word, value in context.params.items() if value != ()}
    config = given.pop("config")
    return kind.build(given, config)


def job_command(name: str) -> click.Command:
    kind: type[JobSettings] = resolve_name(COMMANDS[name].settings)

    def run(**_: Any) -> None:
        settings = settings_of(click.get_current_context())
        from pcv.api.job import run_job

        summary = run_job(settings, click.get_current_context().obj, started=_STARTED)
        click.echo("\n".join(summary["result"]))
        if "folder" in summary:
            click.echo(f"Run folder: {summary['folder']}")

    options = kind.options()
    general = JobSettings.options()
    flags = [each for word in sorted(options, key=general.__contains__) for each in parameters(word, options[word])]
    config = click.Option(
        ["--config"],
        type=click.Path(path_type=Path),
        metavar="FILE.toml",
        help="Settings by flag name; flags override it.",
    )
    return click.Command(
        name, {"allow_extra_args": True}, run, params=[config, *flags], help=inspect.getdoc(kind), no_args_is_help=True
    )
