"""`pcv report`."""

from pathlib import Path

import click

from pcv.errors import PcvError


@click.command("report")
@click.argument("folder", metavar="RUN", type=click.Path(path_type=Path))
@click.option(
    "--figures",
    type=click.Choice(["png", "svg", "pdf"], case_sensitive=False),
    multiple=True,
    help="Also save each figure in RUN/figures. Repeat it for several formats.",
)
def command(folder: Path, figures: tuple[str, ...]) -> None:
    """Draw report.html again from the folder RUN, and print the files' names."""
    from pcv.report.page import REPORT, sections_of, write_page
    from pcv.report.run import Run

    run = Run(folder)
    sections = sections_of(run)
    write_page(run, sections)
    click.echo(folder / REPORT)
    if figures:
        from pcv.report.export import write_figures

        paths, notes = write_figures(run, sections, figures)
        for path in paths:
            click.echo(path)
        for note in notes:
            click.echo(note, err=True)
    if run.problems:
        raise PcvError("\n".join(dict.fromkeys(run.problems)))
