"""Parsers for settings. Each takes a flag's text, or the like value from TOML or Python, and raises ValueError."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pcv.data.limits import MAX_CELLS

Parser = Callable[[Any], Any]

# What LIBSVM, scikit-learn and habit call pcv's commands, settings and choices.
_ELSEWHERE = {
    "tune": ("train", "fit", "search"),
    "cost": ("c",),
    "gamma": ("g",),
    "epsilon": ("p",),
    "folds": ("v", "k", "cv", "n-splits"),
    "metric": ("scoring", "score"),
    "threads": ("j", "jobs", "n-jobs", "cores"),
    "seed": ("random-state",),
    "target": ("y", "label"),
    "out": ("o", "output"),
    "c-svc": ("svc", "classification"),
    "epsilon-svr": ("svr", "regression"),
    "rbf": ("gaussian", "radial"),
    "poly": ("polynomial",),
}
_UNITS = {"K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}


def _in_our_words(word: str, known: Iterable[str]) -> str | None:
    return next((each for each in known if word.lstrip("-").lower() in _ELSEWHERE.get(each.lstrip("-"), ())), None)


def nearest(word: str, known: Iterable[str]) -> str | None:
    known = list(known)
    return _in_our_words(word, known) or next(iter(get_close_matches(word.lower(), known, n=1)), None)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else all of them."""
    known = list(known)
    return f"Did you mean {close}?" if (close := nearest(word, known)) else f"Choose from {', '.join(known)}."


def items(value: Any) -> list[Any]:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",")]
    return list(value) if isinstance(value, Iterable) else [value]


def names(value: Any) -> tuple[str, ...]:
    return tuple(str(item) for item in items(value))


def path(value: Any) -> Path:
    return Path(value).expanduser()


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{value!r} is neither true nor false")
    return value


def choice(*choices: str) -> Parser:
    def parse(value: Any) -> str:
        word = str(value).lower().replace("_", "-")
        word = word if word in choices else _in_our_words(word, choices) or word
        if word not in choices:
            raise ValueError(f"{value!r} is unknown. {suggestion(word, choices)}")
        return word

    return parse


def number(value: Any) -> float:
    try:
        parsed = float(value)
    except (TypeError, ValueError):
        parsed = math.nan
    if isinstance(value, bool) or not math.isfinite(parsed):
        raise ValueError(f"{value!r} is not a number")
    return parsed


def positive(value: Any) -> float:
    if number(value) <= 0:
        raise ValueError(f"{value} is not above 0")
    return number(value)


def not_negative(value: Any) -> float:
    if number(value) < 0:
        raise ValueError(f"{value} is below 0")
    return number(value)


def share(value: Any) -> float:
    if positive(value) > 1:
        raise ValueError(f"{value} is above 1")
    return number(value)


def whole(least: int, most: float = math.inf) -> Parser:
    def parse(value: Any) -> int:
        if not number(value).is_integer() or number(value) < least:
            raise ValueError(f"{value} is not a whole number of {least} or more")
        if number(value) > most:
            raise ValueError(f"{value} is above the limit of {most:,}")
        return int(number(value))

    return parse


def count_or_share(value: Any) -> int | float:
    if isinstance(value, str) and value.endswith("%"):
        if not 0 < (percent := number(value[:-1])) < 100:
            raise ValueError(f"{value} is not between 0% and 100%")
        return percent / 100
    return number(value) if positive(value) < 1 else whole(1)(value)


def several(parse_one: Parser) -> Parser:
    """Distinct values in rising order, so that a grid is the same however it is spelled."""

    def parse(value: Any) -> tuple[Any, ...]:
        values = tuple(sorted({parse_one(item) for item in items(value)}))
        if not values:
            raise ValueError("the list is empty")
        return values

    return parse


def powers_of_two(value: Any) -> tuple[float, ...]:
    """FIRST,LAST,STEP in log₂, upwards or downwards, or a single exponent."""
    numbers = [number(item) for item in items(value)]
    if len(numbers) not in (1, 3):
        raise ValueError("write FIRST,LAST,STEP, such as -5,15,2")
    first, last, step = numbers if len(numbers) == 3 else (numbers[0], numbers[0], 1.0)
    if max(abs(first), abs(last)) > 100:
        raise ValueError("these are exponents of 2, and must lie between -100 and 100")
    if first != last and abs(last - first) > MAX_CELLS * abs(step):
        raise ValueError(f"a step of {step:g} makes too many values")
    count = 0 if first == last else int(abs((last - first) / step) + 1e-9)
    return tuple(2.0 ** round(first + math.copysign(step, last - first) * k, 10) for k in range(count + 1))


def size(value: Any) -> int:
    """Bytes, from a size such as 500M or 2G. A bare number is in megabytes, as for Slurm."""
    match = re.fullmatch(r"(\d+(?:\.\d*)?)\s*(?:([KMGT])I?B?)?", str(value).strip().upper())
    if not match or not float(match[1]):
        raise ValueError(f"{value!r} is not a size such as 500M or 2G")
    return int(float(match[1]) * _UNITS[match[2] or "M"])


def class_weights(value: Any) -> str | tuple[tuple[str, float], ...]:
    if value == "balanced":
        return "balanced"
    pairs = value.items() if isinstance(value, Mapping) else map(_label_and_weight, items(value))
    return tuple(sorted((str(label).strip(), positive(weight)) for label, weight in pairs))


def _label_and_weight(item: Any) -> Any:
    if isinstance(item, str) and "=" not in item:
        raise ValueError("write balanced, or LABEL=WEIGHT,...")
    return item.rsplit("=", 1) if isinstance(item, str) else item


def tree(value: Any) -> Any:
    """Nested pairs of labels, as lists or as their JSON text."""

    def branch(node: Any) -> Any:
        if not isinstance(node, list | tuple):
            return str(node)
        if len(node) != 2:
            raise ValueError(f"{node} has {len(node)} branches, and every node needs two")
        return branch(node[0]), branch(node[1])

    root = branch(json.loads(value) if isinstance(value, str) else value)
    if isinstance(root, str):
        raise ValueError('write nested pairs of labels, such as ["normal", ["A", "B"]]')
    return root
