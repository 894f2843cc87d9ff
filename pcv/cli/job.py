"""The command for any job that writes a run folder."""

import inspect
import time
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from pcv.api.commands import COMMANDS
from pcv.cli.options import parameters
from pcv.run.settings import JobSettings

_STARTED = time.time()


def job_command(name: str) -> click.Command:
    kind: type[JobSettings] = resolve_name(COMMANDS[name].settings)

    def run(config: Path | None, **given: Any) -> None:
        settings = kind.build({word: value for word, value in given.items() if value != ()}, config)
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
    return click.Command(name, callback=run, params=[config, *flags], help=inspect.getdoc(kind), no_args_is_help=True)
