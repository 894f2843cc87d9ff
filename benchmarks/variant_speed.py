"""The variants' searches on one core, beside the same cells, folds and weights in scikit-learn.

scikit-learn runs one fold, and for genetic and immune search every tenth cell; its time is multiplied up.
`python variant_speed.py [small] [large]` prints a Markdown table.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.kernel_ridge import KernelRidge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from suite import CASES, read
from threadpoolctl import threadpool_limits

import pcv
from pcv.svm import tree
from pcv.svm.problem import Kernel
from pcv.svm.weights import memberships

SETS = {"small": ("svmguide2", {}), "large": ("segment", {"log2c": "-3,11,2", "log2g": "-7,1,2"})}


def plain(**options: Any) -> Callable:
    return lambda x, y, C, gamma, _: [SVC(C=C, gamma=gamma, **options).fit(x, y)]


def nodes(x: np.ndarray, y: np.ndarray, C: float, gamma: float, kept: dict) -> list:
    if "sides" not in kept:
        kept["sides"] = tree.sides_of(tree.similarity_tree(tree.similarity(x, y, y.max() + 1)), y.max() + 1)
    return [SVC(C=C, gamma=gamma).fit(x[side[y] != 0], side[y][side[y] != 0]) for side in kept["sides"]]


def fuzzy(kind: str) -> Callable:
    def fit(x: np.ndarray, y: np.ndarray, C: float, gamma: float, kept: dict) -> list:
        if gamma not in kept:
            kept[gamma] = memberships(kind, Kernel("rbf", gamma), x, y)
        return [SVC(C=C, gamma=gamma, class_weight="balanced").fit(x, y, sample_weight=kept[gamma])]

    return fit


VARIANTS: dict[str, tuple[dict, Callable]] = {
    "ovr": ({"multiclass": "ovr"}, lambda x, y, C, gamma, _: [OneVsRestClassifier(SVC(C=C, gamma=gamma)).fit(x, y)]),
    "dag": ({"multiclass": "dag"}, plain()),
    "tree": ({"multiclass": "tree"}, nodes),
    "balanced": ({"class_weight": "balanced"}, plain(class_weight="balanced")),
    **{
        kind: ({"class_weight": "balanced", "membership": kind}, fuzzy(kind))
        for kind in ("euclidean", "mahalanobis", "triangular")
    },
    "ls-svc": (
        {"model": "ls-svc"},
        lambda x, y, C, gamma, _: [KernelRidge(1 / C, kernel="rbf", gamma=gamma).fit(x, np.eye(y.max() + 1)[y])],
    ),
    **{search: ({"search": search}, plain()) for search in ("refine", "genetic", "immune")},
}


def compare(size: str, variant: str, folder: Path) -> str:
    (name, grid), (settings, fit) = SETS[size], VARIANTS[variant]
    features, target = read(CASES[name])
    run = pcv.tune(
        features, target, out=folder, overwrite=True, quiet=True, no_report=True, threads=1, **grid, **settings
    )
    cells, train = pd.read_csv(folder / "results.csv"), pd.read_csv(folder / "held_out.csv")["fold"].to_numpy() != 1
    sample = cells[:: 10 if variant in ("genetic", "immune") else 1]
    scaled, kept, start = MinMaxScaler((-1, 1)).fit(features[train]).transform(features), {}, time.perf_counter()
    for cell in sample.itertuples():
        for model in fit(scaled[train], target[train], cell.C, cell.gamma, kept):
            model.predict(scaled[~train])
    theirs, ours = (time.perf_counter() - start) * 5 * len(cells) / len(sample), run.summary["seconds"]["search"]
    return f"{theirs:.1f} / {ours:.2f} s = {theirs / ours:.1f}×"


if __name__ == "__main__":
    sizes = [size for size in SETS if size in sys.argv] or list(SETS)
    print(f"| variant | {' | '.join(SETS[size][0] for size in sizes)} |\n|---|" + "---:|" * len(sizes))
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        for variant in [variant for variant in VARIANTS if variant in sys.argv] or VARIANTS:
            print(f"| {variant} | {' | '.join(compare(size, variant, Path(scratch)) for size in sizes)} |", flush=True)
