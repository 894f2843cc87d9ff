"""Real data to try pcv on, taken from packages that ship it."""

import gzip
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from pcv.data.files import replacing, user_cache, write_csv
from pcv.data.options import Roles
from pcv.errors import InputError

_CREDITS = {
    "diabetes": "Efron, Hastie, Johnstone and Tibshirani (2004), as shipped with scikit-learn",
    "breast-cancer": "Wolberg, Street and Mangasarian (1995), UCI, as shipped with scikit-learn",
    "wine": "Forina and others, UCI, as shipped with scikit-learn",
    "iris": "Fisher (1936), as shipped with scikit-learn",
    "digits": "Alpaydin and Kaynak (1998), UCI, as shipped with scikit-learn",
    "nasdaq": "NASDAQ Composite, 1999-2018, from Yahoo Finance, as shipped with Kevin Sheppard's arch",
}
EXAMPLES = tuple(_CREDITS)


@dataclass(frozen=True)
class Example:
    path: Path
    roles: Roles
    note: str  # its credit, as a sentence


def example(name: str) -> Example:
    """The example as a CSV file in the user's cache. Ranks that write it at once each put a whole file there."""
    if name not in _CREDITS:
        raise InputError(f"There is no example {name!r}. Choose from {', '.join(EXAMPLES)}.")
    path = user_cache() / "examples" / f"{name}.csv"
    if not path.exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Can't make {path.parent}: {error.strerror}. Set XDG_CACHE_HOME to a folder that you can write to."
            ) from error
        _write_nasdaq(path) if name == "nasdaq" else _write_from_scikit_learn(name, path)
    return Example(path, Roles(target=("Close",)) if name == "nasdaq" else Roles(), f"Data: {_CREDITS[name]}.")


def _write_nasdaq(path: Path) -> None:
    arch = find_spec("arch")  # importing it would take seconds
    if arch is None or arch.origin is None:
        raise InputError("The nasdaq example needs the package that ships it: pip install arch")
    prices = gzip.decompress((Path(arch.origin).parent / "data" / "nasdaq" / "nasdaq.csv.gz").read_bytes())
    with replacing(path) as draft:
        draft.write_bytes(prices)


def _write_from_scikit_learn(name: str, path: Path) -> None:
    from sklearn import datasets

    load = getattr(datasets, f"load_{name.replace('-', '_')}")
    bunch = load(scaled=False) if name == "diabetes" else load()
    target = bunch.target if name == "diabetes" else bunch.target_names[bunch.target]
    write_csv(path, {**dict(zip(map(str, bunch.feature_names), bunch.data.T)), "target": target})
