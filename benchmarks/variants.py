"""The published SVM variants on their stand-in data, over several seeds: the tables of docs/variants.md.

`python variants.py [STUDY...]` runs the named studies, or all.
"""

import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import recall_score
from suite import DATA

import pcv
from pcv.data.load import load_dataset
from pcv.data.options import Roles
from pcv.svm.model import Model

JOBS = Path(__file__).resolve().parents[1] / "jobs"
SCRATCH = tempfile.TemporaryDirectory()
OUT = Path(SCRATCH.name)


def tune(data: Path, **settings: object) -> dict:
    return pcv.tune(data, out=OUT / "run", overwrite=True, quiet=True, no_report=True, **settings).summary


def spread(values: Sequence[float], scale: float = 100, digits: int = 1) -> str:
    mean, deviation = scale * np.mean(values), scale * np.std(values)
    return f"{mean:.{digits}f}" + f" ± {deviation:.{digits}f}" * bool(deviation > 1e-9)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|---|" + "---:|" * (len(header) - 1))
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def random_tree(labels: list[str], random: np.random.Generator) -> object:
    if len(labels) == 1:
        return labels[0]
    labels = list(random.permutation(labels))
    return [random_tree(labels[: len(labels) // 2], random), random_tree(labels[len(labels) // 2 :], random)]


def schemes() -> None:
    path = DATA / "classification/letter.csv"
    dataset = load_dataset(path, Roles(("last",)))

    def measure(scheme: str, seed: int) -> list[float]:
        tree = random_tree(list(dataset.schema.labels), np.random.default_rng(seed)) if "random" in scheme else None
        found = tune(
            path, config=JOBS / "similarity-tree.toml", multiclass=scheme.split()[-1], tree=tree, seed=seed, threads=1
        )
        model, start = Model.load(OUT / "run/model.h5"), time.perf_counter()
        model.predict(dataset.features)
        predicting, scores = time.perf_counter() - start, found["test"]["metrics"]
        counts = [found["classifiers"], found["decisions_per_row"], found["seconds"]["search"], predicting]
        return [scores["accuracy"], 1 - scores["balanced_accuracy"], *counts]

    def row(scheme: str) -> list[str]:
        accuracy, missed, machines, decisions, training, predicting = zip(*(measure(scheme, seed) for seed in range(3)))
        seconds = [f"{np.median(each):.2f}" for each in (training, predicting)]
        return [scheme, spread(accuracy), spread(missed), spread(machines, 1, 0), spread(decisions, 1), *seconds]

    header = [
        "scheme",
        "accuracy %",
        "miss rate %",
        "classifiers",
        "decisions a row",
        "5 folds, s",
        "20,000 predictions, s",
    ]
    table(header, map(row, ["ovo", "dag", "ovr", "tree", "random tree"]))


def imbalance() -> None:
    balanced = {"class_weight": "balanced"}
    memberships = ("euclidean", "mahalanobis", "triangular")
    methods = {"plain": {}, "euclidean alone": {"membership": "euclidean"}, "costs": balanced}
    methods |= {f"costs and {name}": balanced | {"membership": name} for name in memberships}
    sets = [load_dataset(DATA / "imbalanced" / name, Roles(("last",))) for name in ("yeast4.dat", "mammography.csv")]

    def measure(features: np.ndarray, truth: np.ndarray, settings: dict, seed: int) -> np.ndarray:
        random, rare = np.random.default_rng(seed), truth == np.bincount(truth.astype(int)).argmin()
        train = np.concatenate([random.permutation(np.flatnonzero(side))[:n] for side, n in ((rare, 25), (~rare, 500))])
        np.savez(OUT / "train.npz", X=features[train], y=rare[train].astype(int))
        tune(OUT / "train.npz", metric="g_mean", seed=seed, **settings)
        test = np.setdiff1d(np.arange(len(truth)), train)
        return recall_score(rare[test], Model.load(OUT / "run/model.h5").predict(features[test]), average=None)

    def row(name: str) -> list[str]:
        cells = [name]
        for dataset in sets:
            recalls = np.array([measure(dataset.features, dataset.truth, methods[name], seed) for seed in range(10)])
            cells += [spread(np.sqrt(recalls.prod(axis=1)), 1, 2), spread(recalls[:, 1], 1, 2)]
        return cells

    table(["method", "yeast4 G-mean", "minority recall", "mammography G-mean", "minority recall"], map(row, methods))


def least_squares() -> None:
    small = DATA / "small"
    sets = {
        small / "synth.tr": {"target": "yc", "test": small / "synth.te"},
        small / "monks-3.train": {"target": "first", "drop": "last", "test": small / "monks-3.test"},
        small / "pima.csv": {"target": "last", "test_size": 192},
    }
    methods = {
        "C-SVC, grid": {},
        "LS-SVM, grid": {"model": "ls-svc"},
        "fuzzy LS-SVM, grid": {"model": "ls-svc", "membership": "triangular"},
        "fuzzy LS-SVM, immune search": {"config": JOBS / "fuzzy-least-squares.toml"},
    }

    def accuracy(path: Path, method: str) -> str:
        return spread([tune(path, seed=seed, **sets[path], **methods[method])["test"]["score"] for seed in range(5)])

    table(
        ["method", "Ripley", "MONK-3", "PIMA"], ([name, *(accuracy(path, name) for path in sets)] for name in methods)
    )


def searches() -> None:
    names, seeds = ("svmguide1", "svmguide2", "svmguide3"), range(5)

    def runs(name: str, search: str) -> list[dict]:
        return [tune(DATA / "guide" / name, search=search, seed=seed, no_refit=True) for seed in seeds]

    grids = {name: np.array([run["best"]["score"] for run in runs(name, "grid")]) for name in names}

    def cell(name: str, search: str) -> str:
        found = runs(name, search)
        gaps = 100 * (np.array([run["best"]["score"] for run in found]) - grids[name])
        return f"{gaps.mean():+.2f}, at worst {gaps.min():+.2f} ({np.mean([run['cells'] for run in found]):.0f} cells)"

    table(["search", *names], [["grid, %", *(spread(grids[name], digits=2) for name in names)]])
    for search in ("refine", "genetic", "immune"):
        print(f"| {search} | {' | '.join(cell(name, search) for name in names)} |", flush=True)


def compound() -> None:
    folder = DATA / "sensors/hydraulic"
    profile = np.loadtxt(folder / "profile.txt")
    runs, stable = np.cumsum(np.diff(profile[:, :4], axis=0, prepend=0).any(axis=1)), profile[:, 4] == 0

    def accuracy(sensors: list[str], **settings: object) -> str:
        cycles = [np.loadtxt(folder / f"{name}.txt") for name in sensors]
        features = np.hstack(
            [np.c_[each.mean(axis=1), each.std(axis=1), each.reshape(-1, 6, 10).mean(axis=2)] for each in cycles]
        )
        labels = {"cooler": 1 * (profile[:, 0] < 100), "pump": 1 * (profile[:, 2] > 0), "run": runs}
        pd.DataFrame(features).add_prefix("x").assign(**labels)[stable].to_csv(OUT / "cycles.csv", index=False)
        return spread(
            [tune(OUT / "cycles.csv", seed=seed, test_size=0.3, **settings)["test"]["score"] for seed in range(3)]
        )

    methods = {
        "the written tree": {"config": JOBS / "compound-faults.toml"},
        "one-against-one": {"target": "cooler,pump", "group": "run", "multiclass": "ovo"},
        "a machine for each fault": {"target": "cooler,pump", "group": "run", "metric": "accuracy"},
    }
    choices = [["TS1", "TS2", "TS3", "TS4", "VS1", "CE", "CP", "SE"], ["TS1", "VS1"]]
    rows = ([name, *(accuracy(sensors, **settings) for sensors in choices)] for name, settings in methods.items())
    table(["method", "all eight sensors", "TS1 and VS1"], rows)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (schemes, compound, imbalance, least_squares, searches)}
    for chosen in sys.argv[1:] or studies:
        studies[chosen]()
