"""`pcv inspect`: how pcv reads a file."""

import sys
from pathlib import Path

import click

from pcv.cli.options import dialect_options
from pcv.cli.prepare import role_options
from pcv.data.options import Dialect, PriceColumns, Roles
from pcv.errors import InputError
from pcv.run.values import names


@click.command("inspect")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--prices", is_flag=True, help="Read it as `pcv forecast` does.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the cleaned table; notes go to standard error.")
@role_options
@click.option("--date-column", "date", metavar="COLUMN", help="With --prices: the dates.")
@click.option("--open", metavar="COLUMN", help="With --prices: the opening prices.")
@click.option("--high", metavar="COLUMN", help="With --prices: the highs.")
@click.option("--low", metavar="COLUMN", help="With --prices: the lows.")
@click.option("--close", metavar="COLUMN", help="With --prices: the closing prices.")
@click.option("--columns", metavar="COLUMNS", help="With --prices: further columns to read.")
@dialect_options
def command(
    file: Path, prices: bool, as_csv: bool, roles: Roles, dialect: Dialect, columns: str | None, **named: str | None
) -> None:
    """Show how pcv reads a file: its rows, columns and target, and what is left out."""
    from pcv.data import overview
    from pcv.data.files import write_csv
    from pcv.data.prices import load_prices

    wanted = PriceColumns(**named, others=names(columns) if columns else ())
    if prices or wanted != PriceColumns():
        if roles != Roles():
            raise InputError("--target, --drop and their like don't apply to prices. Use --close and --columns.")
        view = overview.of_prices(file, load_prices(file, dialect, wanted))
    else:
        view = overview.of_file(file, roles, dialect)
    if as_csv:
        write_csv(sys.stdout, view.cleaned())
    click.echo("\n".join(view.notes if as_csv else [*view.summary(), *view.notes]), err=as_csv)
