"""The settings of a search. None leaves the choice to pcv, which makes it once it has seen the data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from pcv.data.examples import EXAMPLES
from pcv.run import values
from pcv.run.settings import JobSettings, one_of, setting

CLASSIFIERS = ("c-svc", "nu-svc", "ls-svc")
REGRESSORS = ("epsilon-svr", "nu-svr", "ls-svr")

Values = tuple[float, ...] | None


def kind_of(model: str | None) -> Literal["classes", "quantity"] | None:
    return None if model is None else "classes" if model in CLASSIFIERS else "quantity"


def _grid(help: str, parse: values.Parser, log2: str | None = None) -> Any:
    return setting(None, help, values.several(parse), "V,V,...", role="grid", log2=log2)


@dataclass(frozen=True, kw_only=True)
class TuneSettings(JobSettings):
    """Search for the best C, γ and ε on DATA by cross-validation, then train that model.

    DATA is LIBSVM text, a table or HDF5. The same command resumes a job that was stopped.
    """

    command: ClassVar[str] = "tune"

    data: Path | None = setting(None, "The training file.", values.path, role="input", argument="one")
    example: str | None = setting(
        None, "Real data to try, in place of DATA.", values.choice(*EXAMPLES), "|".join(EXAMPLES),
        role="input", instead_of="data",
    )  # fmt: skip
    target: tuple[str, ...] = setting(
        (), "The column to predict; several 0/1 columns are several labels.", values.names, "NAME|NUMBER|first|last",
        role="input",
    )  # fmt: skip
    drop: tuple[str, ...] = setting((), "Columns not to learn from.", values.names, "COLUMNS", role="input")
    test: Path | None = setting(None, "A file on which to score the tuned model.", values.path, "FILE", role="input")
    test_size: int | float | None = setting(
        None, "Keep these rows of DATA aside as the test.", values.count_or_share, "N|SHARE", instead_of="test"
    )

    model: str | None = one_of(None, "[default: c-svc for classes, else epsilon-svr]", *CLASSIFIERS, *REGRESSORS)
    kernel: str = one_of("rbf", "[default: rbf]", "rbf", "linear", "poly", "sigmoid")
    cost: Values = _grid("Values of C.", values.positive, "log2c")
    gamma: Values = _grid("Values of γ.", values.positive, "log2g")
    epsilon: Values = _grid("Values of ε, in the target's deviations when it is scaled.", values.not_negative, "log2p")
    degree: tuple[int, ...] | None = _grid("Degrees of the polynomial kernel. [default: 3]", values.whole(1, 1000))
    coef0: Values = _grid("Constants of the polynomial or sigmoid kernel. [default: 0]", values.number)
    nu: Values = _grid("Values of ν, for nu-svc and nu-svr.", values.share)
    tol: float = setting(1e-3, "The solver's tolerance. [default: 0.001]", values.positive, "V")
    scale: str = one_of("minmax", "Fitted inside each fold. [default: minmax]", "minmax", "standard", "rank", "none")
    engine: str | None = one_of(None, "[default: fast wherever it applies]", "fast", "libsvm")

    folds: int | None = setting(None, "[default: 5]", values.whole(2), "K")
    fold_file: Path | None = setting(
        None, "A fold number for each row.", values.path, "FILE", role="input", instead_of="folds"
    )
    split: str | None = one_of(
        None, "[default: stratified for classes, forward in time, else shuffled]",
        "stratified", "shuffled", "blocked", "forward",
    )  # fmt: skip
    gap: int = setting(0, "Rows (or times) left out beside a blocked or forward fold.", values.whole(0), "N")
    group: str | None = setting(None, "Rows that share this column's value stay in one fold.", metavar="COLUMN")
    time_column: str | None = setting(None, "Orders the rows, and makes the folds forward.", metavar="COLUMN")
    repeats: int = setting(1, "Cross-validate on N different shuffles.", values.whole(1, 1000), "N")
    subsample: int | None = setting(None, "Search on N rows only.", values.whole(2), "N")
    nested: int | None = setting(
        None, "Estimate what the tuned model really scores, by K outer folds.", values.whole(2), "K"
    )

    metric: str | None = setting(
        None, "What to tune for; scikit-learn's names work. [default: accuracy or mse]", metavar="NAME"
    )
    positive: str | None = setting(None, "The class for F1, precision and recall. [default: 1]", metavar="LABEL")
    search: str = one_of("grid", "How cells are chosen. [default: grid]", "grid", "refine", "genetic", "immune")
    generations: int | None = setting(None, "The most rounds of a genetic or immune search.", values.whole(1), "N")

    multiclass: str | None = one_of(None, "[default: ovo; ovr for ls-svc]", "ovo", "ovr", "dag", "tree")
    tree: Any = setting(None, 'Your own tree of classes, such as ["ok", ["A", "B"]].', values.tree, "PAIRS")
    class_weight: str | tuple[tuple[str, float], ...] | None = setting(
        None, "Multiplies C for each class.", values.class_weights, "balanced|LABEL=W,..."
    )
    weight_column: str | None = setting(None, "Multiplies C for each row.", metavar="COLUMN")
    membership: str | None = one_of(
        None, "Weigh down rows far from their class.", "euclidean", "mahalanobis", "triangular"
    )
    probability: bool = setting(False, "Calibrate class probabilities on held-out rows.", values.switch)

    no_refit: bool = setting(False, "Search only; train no final model.", values.switch)
    dry_run: bool = setting(False, "Tell the tasks, ranks, memory and time, then stop.", values.switch, role="local")
