"""What a grid.py command line asks for."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, islice, takewhile
from pathlib import Path
from typing import Any

from pcv.data.limits import MAX_CELLS, check_count
from pcv.errors import InputError
from pcv.run import values

Axis = tuple[float, ...]

_MODELS = {"0": "c-svc", "1": "nu-svc", "3": "epsilon-svr", "4": "nu-svr"}
_KERNELS = {"0": "linear", "1": "poly", "2": "rbf", "3": "sigmoid"}
# Whole numbers, because the scripts print their own ranges without a decimal point and the user's with one.
_CLASS_RANGES = {"c": (-5, 15, 2), "g": (3, -15, -2)}
_QUANTITY_RANGES = {"c": (-1, 6, 1), "g": (0, -8, -1), "p": (-8, -1, 1)}
_DEFAULTS = {"-t": "rbf", "-d": 3, "-r": 0.0, "-n": 0.5, "-e": 1e-3, "-v": 5}
_WEIGHT = re.compile(r"-w([+-]?\d+)")


def _axis(begin: float, end: float, step: float) -> Axis:
    """The steps add up one by one, so that each exponent has the digits that grid.py gives it."""
    return tuple(islice(takewhile(lambda at: (end - at) * step >= 0, count(begin, step)), MAX_CELLS + 1))


def _range(text: str) -> Axis:
    if text == "null":
        return ()
    if len(numbers := [values.number(item) for item in values.items(text)]) != 3:
        raise ValueError("write begin,end,step, such as -5,15,2, or null")
    if max(map(abs, numbers[:2])) > 100:
        raise ValueError("these are exponents of 2, and must lie between -100 and 100")
    if not (axis := numbers[2] and _axis(*numbers)):
        raise ValueError(f"a step of {numbers[2]:g} doesn't lead from {numbers[0]:g} to {numbers[1]:g}")
    return axis


def _coded(names: dict[str, str], lacking: str) -> values.Parser:
    def parse(text: str) -> str:
        if text not in names:
            known = ", ".join(f"{code} ({name})" for code, name in names.items())
            raise ValueError(f"choose from {known}. pcv has no {lacking}.")
        return names[text]

    return parse


_OPTIONS: dict[str, values.Parser] = {
    **dict.fromkeys(("-log2c", "-log2g", "-log2p"), _range),
    **dict.fromkeys(("-out", "-png", "-resume", "-svmtrain", "-gnuplot"), str),
    **dict.fromkeys(("-c", "-g", "-e", "-m"), values.positive),
    **dict.fromkeys(("-h", "-b"), values.choice("0", "1")),
    "-v": values.whole(2),
    "-s": _coded(_MODELS, "one-class SVM"),
    "-t": _coded(_KERNELS, "precomputed kernel"),
    "-d": values.whole(1),
    "-r": values.number,
    "-n": values.share,
    "-p": values.not_negative,
    "--threads": values.whole(1),
    "--mem-per-rank": values.size,
}


@dataclass(frozen=True)
class Request:
    data: Path
    model: str
    axes: dict[str, Axis]  # the exponents of c, g and p, without those that are null
    weights: dict[int, float]  # by label
    options: dict[str, Any]  # by flag, with svm-train's defaults for those that no axis varies
    out: Path | None
    png: Path | None
    resume: Path | None

    @property
    def is_regression(self) -> bool:
        return self.model.endswith("svr")

    @property
    def measure(self) -> str:
        return "mse" if self.is_regression else "rate"


def _options(words: list[str], default_out: str) -> tuple[dict[str, Any], dict[int, float]]:
    options: dict[str, Any] = {}
    weights: dict[int, float] = {}
    while words:
        flag = words.pop(0)
        weight = _WEIGHT.fullmatch(flag)
        if flag == "-resume" and (not words or words[0].startswith("-")):
            options[flag] = default_out
        elif flag in _OPTIONS or weight:
            if not words:
                raise InputError(f"{flag} needs a value, and the data file comes last")
            try:
                if weight:
                    weights[int(weight[1])] = weights.get(int(weight[1]), 1) * values.positive(words.pop(0))
                else:
                    options[flag] = _OPTIONS[flag](words.pop(0))
            except ValueError as error:
                raise InputError(f"{flag}: {error}") from None
        elif not flag.startswith("-"):
            raise InputError(f"{flag!r} is not an option. The options come first, and one data file last.")
        elif flag != "-q":
            raise InputError(f"there is no option {flag}. {values.suggestion(flag, _OPTIONS)}")
    return options, weights


def _axes(options: dict[str, Any], model: str) -> dict[str, Axis]:
    ranges = dict(_QUANTITY_RANGES if model.endswith("svr") else _CLASS_RANGES)
    if model != "epsilon-svr" and options.get("-log2p"):
        raise InputError(f"{model} has no ε for -log2p to vary. Use -s 3.")
    if model != "epsilon-svr" or ("-p" in options and "-log2p" not in options):
        ranges.pop("p", None)
    axes = {name: axis for name, usual in ranges.items() if (axis := options.get(f"-log2{name}", _axis(*usual)))}
    if not axes:
        raise InputError(f"{' and '.join(f'-log2{name}' for name in ranges)} can't all be null: nothing would vary")
    for name in axes:
        if f"-{name}" in options:
            raise InputError(f"the grid sets -{name}. Use -log2{name}, or add `-log2{name} null` to fix its value.")
    check_count("The grid", math.prod(map(len, axes.values())), MAX_CELLS, "cells", "Take larger steps.")
    return axes


def parse(arguments: Sequence[str]) -> Request:
    *words, last = arguments
    data = Path(last)
    options, weights = _options(words, f"{data.name}.out")
    model = options.get("-s", "epsilon-svr" if "-log2p" in options else "c-svc")
    axes = _axes(options, model)
    if weights and model != "c-svc":
        raise InputError(f"-wi multiplies the C of a class, which {model} doesn't have. Leave it out, or use -s 0.")
    if options.get("-b") == "1" and not model.endswith("svr"):
        raise InputError("-b 1 is not supported: cells are scored by their votes. Add it only to the final svm-train.")
    # A picture is written only where the scripts write one, or where it is asked for by name.
    draws = options.get("-gnuplot") != "null" and {"c", "g"} <= axes.keys()
    png = options.get("-png", None if model.endswith("svr") else f"{data.name}.png") if draws else None
    out = options.get("-out", f"{data.name}.out")
    files = [None if name in (None, "null") else Path(name) for name in (out, png, options.get("-resume"))]
    request = Request(data, model, axes, weights, _DEFAULTS | options, *files)
    _check_files(request)
    return request


def _check_files(request: Request) -> None:
    kept: dict[str, list[Path | None]] = {"-out": [request.data], "-png": [request.data, request.out, request.resume]}
    for flag, written in ("-out", request.out), ("-png", request.png):
        for other in kept[flag]:
            if written and other and _is_same(written, other):
                raise InputError(f"{flag} {written} would overwrite {other}. Give another name.")


def _is_same(first: Path, second: Path) -> bool:
    return first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()
