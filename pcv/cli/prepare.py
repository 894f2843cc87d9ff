"""`pcv prepare`: any input to pcv's HDF5 layout."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from pcv.cli.options import dialect_options
from pcv.data.options import Dialect, Roles
from pcv.errors import InputError
from pcv.run.tune_settings import CLASSIFIERS, REGRESSORS, kind_of
from pcv.run.values import names


def role_options(function: Callable[..., None]) -> Callable[..., None]:
    """The options of `pcv tune` that say what the columns are for, passed on as `roles`."""

    @click.option("--target", metavar="NAME|NUMBER|first|last", help="The column to predict, or several 0/1 columns.")
    @click.option("--drop", metavar="COLUMNS", help="Columns not to learn from.")
    @click.option("--group", metavar="COLUMN", help="Rows that share this column's value stay in one fold.")
    @click.option("--time-column", metavar="COLUMN", help="Orders the rows in time.")
    @click.option("--weight-column", metavar="COLUMN", help="Multiplies C for each row.")
    @click.option("--model", type=click.Choice(CLASSIFIERS + REGRESSORS), help="Tells classes from a quantity.")
    @wraps(function)
    def with_roles(**options: Any) -> None:
        target, drop, model = (options.pop(name) for name in ("target", "drop", "model"))
        roles = Roles(
            names(target) if target else (),
            names(drop) if drop else (),
            group=options.pop("group"),
            time=options.pop("time_column"),
            weight=options.pop("weight_column"),
            kind=kind_of(model),
        )
        function(roles=roles, **options)

    return with_roles


@click.command("prepare")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "-o", "--out", type=click.Path(path_type=Path), help="The file to write. [default: FILE's name, with .h5]"
)
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
@role_options
@dialect_options
def command(file: Path, out: Path | None, overwrite: bool, roles: Roles, dialect: Dialect) -> None:
    """Convert a data file to HDF5, which loads at once and gives the same results."""
    from pcv.data.load import load_dataset
    from pcv.data.prepared import write_prepared
    from pcv.data.spelling import counted

    out = out or Path(_without_format(file.name) + ".h5")
    if out.exists() and file.exists() and out.samefile(file):
        raise InputError(f"{out} is the file to be read. Give another name with --out.")
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists. Give another name with --out, or --overwrite to replace it.")
    dataset = load_dataset(file, roles, dialect)
    for note in dataset.notes:
        click.echo(note, err=True)
    write_prepared(out, dataset, roles)
    click.echo(f"Wrote {out}: {counted(len(dataset), 'row')}, {counted(dataset.schema.width, 'feature')}.")


def _without_format(name: str) -> str:
    """Endings such as .t and .train stay, since they tell a test file from its training file."""
    for suffix in (".gz", ".bz2", ".xz", ".zip", ".csv", ".tsv", ".txt", ".dat", ".xlsx", ".arff", ".npz", ".mat"):
        name = name[: -len(suffix)] if name.lower().endswith(suffix) else name
    return name
