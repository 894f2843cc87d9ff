"""`pcv status`."""

from pathlib import Path

import click


@click.command("status")
@click.argument("run", required=False, type=click.Path(path_type=Path))
def command(run: Path | None) -> None:
    """Show the progress, the best so far and the time left of the job in the folder RUN, or of every job here."""
    from pcv.run.status import runs_in, status_lines

    if run:
        click.echo("\n".join(status_lines(run)))
    elif runs := runs_in(Path()):
        click.echo("\n\n".join("\n  ".join([str(each), *status_lines(each)]) for each in runs))
    else:
        click.echo("There is no run folder here. A job that waits in a queue has none yet; squeue lists those.")
