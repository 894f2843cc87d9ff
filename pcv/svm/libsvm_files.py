"""A model as LIBSVM's own tools read it: `svm-predict` the model file, and `svm-scale -r` the range file."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from pcv.data.files import replacing
from pcv.svm.model import Model

# To a reader of the file, a least-squares machine is an ordinary one with many support vectors.
_TYPES = {"ls-svc": "c_svc", "ls-svr": "epsilon_svr"}


def has_libsvm_form(model: Model) -> bool:
    return model.scheme.kind in ("ovo", "quantity")


def has_range_form(model: Model) -> bool:
    return not model.scaler.quantiles.size


def label_numbers(labels: tuple[str, ...]) -> list[int]:
    """LIBSVM's labels are C ints: the user's own if they are, or else 0, 1, 2 and so on."""
    if all(re.fullmatch(r"[+-]?\d{1,9}(\.0*)?", label) for label in labels):
        numbers = [int(float(label)) for label in labels]
        if len(set(numbers)) == len(numbers):
            return numbers
    return list(range(len(labels)))


def _indices(model: Model) -> np.ndarray:
    """Each used feature's index in the user's file."""
    return model.schema.first_index + (model.columns if len(model.columns) else np.arange(model.schema.width))


def _line(name: str, values: Iterable[object]) -> str:
    return " ".join([name, *map(str, values)])


def _header(model: Model) -> list[str]:
    kernel, classes = model.kernel, model.scheme.classes
    lines = [
        f"svm_type {_TYPES.get(model.kind, model.kind.replace('-', '_'))}",
        f"kernel_type {'polynomial' if kernel.kind == 'poly' else kernel.kind}",
        *[f"degree {kernel.degree}"] * (kernel.kind == "poly"),
        *[f"gamma {kernel.gamma}"] * (kernel.kind != "linear"),
        *[f"coef0 {kernel.coef0}"] * (kernel.kind in ("poly", "sigmoid")),
        f"nr_class {classes or 2}",
        f"total_sv {len(model.support_rows)}",
        _line("rho", (-model.machines.offsets).tolist()),
    ]
    if classes:
        lines.append(_line("label", label_numbers(model.schema.labels)))
        if len(model.sigmoids):
            lines += [_line(name, column.tolist()) for name, column in zip(("probA", "probB"), model.sigmoids.T)]
        lines.append(_line("nr_sv", np.bincount(model.support_target.astype(np.int64), minlength=classes).tolist()))
    return [*lines, "SV"]


def dual_coefficients(model: Model) -> np.ndarray:
    """A row per support vector: its coefficient against each other class."""
    if not model.scheme.classes:
        return model.machines.coefficients.toarray().T
    entries = model.machines.coefficients.tocoo()
    first, second = (side[entries.row] for side in np.triu_indices(model.scheme.classes, 1))
    table = np.zeros((len(model.support_rows), model.scheme.classes - 1))
    table[entries.col, np.where(model.support_target[entries.col] == first, second - 1, first)] = entries.data
    return table


def _spelled(numbers: np.ndarray, form: str) -> np.ndarray:
    """Spelling a number is the slow part, and most of them come many times."""
    distinct, which = np.unique(numbers, return_inverse=True)
    return np.array(list(map(form.format, distinct.tolist())), object)[which]


def write_model(path: Path, model: Model) -> None:
    order = np.argsort(model.support_target, kind="stable") if model.scheme.classes else slice(None)
    support = csr_array(model.support)[order]
    entries = _spelled(_indices(model)[support.indices], "{}:") + _spelled(support.data, "{}")
    coefficients = _spelled(dual_coefficients(model)[order], "{}").tolist()
    vectors = [" ".join([*own, *entries[a:b]]) for own, a, b in zip(coefficients, support.indptr, support.indptr[1:])]
    with replacing(path) as draft:
        draft.write_text("\n".join([*_header(model), *vectors]) + "\n")


def write_range(path: Path, model: Model) -> None:
    """Every linear scaling is a range that goes to [−1, 1]; svm-scale drops the features that aren't listed."""
    centre, reach = model.scaler.centre, model.scaler.reach
    ranges = zip(*(column[reach > 0].tolist() for column in (_indices(model), centre - reach, centre + reach)))
    with replacing(path) as draft:
        draft.write_text("x\n-1 1\n" + "".join(f"{index} {low} {high}\n" for index, low, high in ranges))
