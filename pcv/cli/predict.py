"""`pcv predict`."""

import sys
from pathlib import Path

import click

from pcv.cli.options import dialect_options
from pcv.data.options import Dialect
from pcv.errors import InputError
from pcv.run.values import names


@click.command("predict")
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--keep", metavar="COLUMNS", help="Columns of FILE to copy beside the predictions.")
@click.option("-o", "--output", type=click.Path(path_type=Path), metavar="FILE", help="[default: standard output]")
@click.option(
    "--threshold", type=click.FloatRange(0, 1), help="Warn of rows classed normal whose fault is this likely."
)
@click.option("--normal", metavar="LABEL", help="The class that is no fault. [default: normal, or the largest]")
@dialect_options
def command(
    run: Path,
    files: tuple[Path, ...],
    keep: str | None,
    output: Path | None,
    threshold: float | None,
    normal: str | None,
    dialect: Dialect,
) -> None:
    """Predict the rows of FILE with the model in the folder RUN.

    It writes CSV with a column `prediction`, in your own labels or units. FILE may have the target or lack it.
    """
    from pcv.api.predict import predict_files
    from pcv.data.files import write_csv
    from pcv.search.predict import PredictOptions

    if output and output.is_file() and any(file.exists() and output.samefile(file) for file in files):
        raise InputError(f"-o {output} would overwrite the file to predict from. Give another name.")
    prediction = predict_files(run, files, PredictOptions(dialect, names(keep or ()), threshold, normal))
    write_csv(output or sys.stdout, prediction.columns)
    for note in prediction.notes:
        click.echo(note, err=True)
