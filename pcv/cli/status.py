"""`pcv status`."""

from pathlib import Path

import click


@click.command("status")
@click.argument("run", type=click.Path(path_type=Path))
def command(run: Path) -> None:
    """Show the progress, the best so far and the time left of the job in the folder RUN."""
    from pcv.run.status import status_lines

    click.echo("\n".join(status_lines(run)))
