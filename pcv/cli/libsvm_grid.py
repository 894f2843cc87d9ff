"""`pcv libsvm-grid`."""

import click


# grid.py's single-dash options, such as -w-1 and a bare -resume, are beyond click's parser.
@click.command(
    "libsvm-grid",
    no_args_is_help=True,
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
)
@click.argument("arguments", metavar="DATA", nargs=-1, required=True, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Stand in for LIBSVM's grid.py and gridregression.py: the same options, folds and output.

    It doesn't scale DATA. It prints `C gamma rate` last, or `C gamma p mse` with -s 3.
    The same command resumes a search that was killed.

    \b
    Grid options:
      -log2c BEGIN,END,STEP|null  C in powers of two [default: -5,15,2; for regression -1,6,1]
      -log2g BEGIN,END,STEP|null  γ [default: 3,-15,-2; for regression 0,-8,-1]
      -log2p BEGIN,END,STEP|null  ε, with -s 3 [default: -8,-1,1]
      -v N                        Folds [default: 5]
      -out FILE|null              A line for each cell [default: DATA.out, in this folder]
      -png FILE                   A picture of the grid [default: DATA.png]
      -gnuplot null               Draw no picture
      -resume [FILE]              Skip the cells in FILE [default: DATA.out]

    \b
    svm-train's options:
      -s 0|1|3|4  C-SVC, ν-SVC, ε-SVR, ν-SVR       -t 0|1|2|3  linear, polynomial, RBF, sigmoid
      -d DEGREE   -r COEF0   -n NU   -p EPSILON    -e TOLERANCE   -wLABEL WEIGHT
      -svmtrain, -m, -h and -q are accepted, and change nothing.

    \b
    pcv's own:
      --threads N   --mem-per-rank SIZE
    """
    from pcv.api.grid_py.request import parse

    request = parse(arguments)
    from pcv.api.grid_py.search import run

    click.echo("\n".join(run(request, click.get_current_context().obj)))
