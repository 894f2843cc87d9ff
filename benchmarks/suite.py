"""The benchmark sets, prepared so that every tool gets the same numbers and the same folds."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import minmax_scale, scale

DATA = Path(os.environ.get("PCV_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


def powers(first: int, last: int) -> tuple[float, ...]:
    return tuple(2.0**power for power in range(first, last + 1, 2))


@dataclass(frozen=True)
class Case:
    """One search. It is a regression when it has epsilons."""

    group: str
    file: str
    costs: tuple[float, ...] = powers(-5, 15)
    gammas: tuple[float, ...] = powers(-15, 3)
    epsilons: tuple[float, ...] = ()
    kernel: str = "rbf"
    folds: int = 5
    target_column: int = -1


def _regression(group: str, file: str, target_column: int = 0) -> Case:
    return Case(group, file, powers(-1, 9), powers(-7, 1), (0.01, 0.1), target_column=target_column)


def _large(file: str, group: str = "large") -> Case:
    return Case(group, file, powers(-1, 7), powers(-7, -1))


CASES = {
    "heart_scale": Case("small", "guide/heart_scale"),
    "svmguide2": Case("small", "guide/svmguide2"),
    "svmguide1": Case("classification", "guide/svmguide1"),
    "svmguide3": Case("classification", "guide/svmguide3"),
    "a1a": Case("classification", "classification/a1a"),
    "segment": Case("classification", "classification/segment.csv"),
    "spambase": Case("classification", "classification/spambase.csv.gz"),
    "concrete": _regression("regression", "regression/concrete.csv"),
    "space_ga": _regression("regression", "regression/space_ga_scale.csv"),
    "szse": Case(
        "forecast",
        "prices/szse_component_399001_netease.csv",
        (1.0, 10.0, 100.0, 300.0),
        (1 / 16, 1 / 4, 1.0, 4.0),
        (0.001, 0.01),
    ),
    "cpusmall": replace(_large("regression/cpusmall_scale.csv"), epsilons=(0.1,), target_column=0),
    "letter": _large("classification/letter.csv"),
    "a9a": _large("classification/a9a.gz"),
    "shuttle": _large("classification/shuttle.trn.csv.gz"),
    "w1a": _large("classification/w1a", "untuned"),
    "power_plant": Case("untuned", "regression/power_plant.csv", (1.0, 16.0), (0.5, 4.0), (0.1,), target_column=0),
    "abalone": replace(_large("regression/abalone.csv", "untuned"), epsilons=(0.1,)),
    "mammography": _large("imbalanced/mammography.csv", "untuned"),
    "optdigits": _large("classification/optdigits.csv", "untuned"),
    "pima-10-folds": Case("untuned", "small/pima.csv", folds=10),
    "spambase-one-cell": Case("untuned", "classification/spambase.csv.gz", (8.0,), (0.125,)),
    "svmguide3-linear": Case("untuned", "guide/svmguide3", powers(-5, 9), (1.0,), kernel="linear"),
    "svmguide1-poly": Case("untuned", "guide/svmguide1", powers(-3, 7), powers(-5, 1), kernel="poly"),
}


def _price_windows(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Open, high, low and close of four days, and the fifth day's close."""
    prices = pd.read_csv(path, index_col=0, parse_dates=True).sort_index().loc["2000-01":"2009-06"]
    days = prices[["开盘价", "最高价", "最低价", "收盘价"]].to_numpy(float)
    return np.hstack([days[lag : len(days) - 4 + lag] for lag in range(4)]), days[4:, 3]


def read(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """The unscaled features and target; classes are numbered from 0."""
    path = DATA / case.file
    if case.group == "forecast":
        return _price_windows(path)
    if ".csv" in path.suffixes:
        table = pd.read_csv(path, header=None)
        target = table.pop(table.columns[case.target_column]).to_numpy()
        features = pd.get_dummies(table).to_numpy(float)
    else:
        sparse, target = load_svmlight_file(str(path))
        features = sparse.toarray()
    return features, target.astype(float) if case.epsilons else np.unique(target, return_inverse=True)[1]


def prepare(case: Case, scaled: bool = True) -> dict[str, np.ndarray]:
    """Everything that a tool needs for the search, as arrays."""
    features, target = read(case)
    if scaled and case.group == "forecast":
        features, target = minmax_scale(features), minmax_scale(target)
    elif scaled:
        features, target = minmax_scale(features, (-1, 1)), scale(target) if case.epsilons else target
    splitter = (KFold if case.epsilons else StratifiedKFold)(case.folds, shuffle=True, random_state=0)
    fold = np.empty(len(target), int)
    for number, (_, held_out) in enumerate(splitter.split(features, target)):
        fold[held_out] = number
    return {
        "features": np.ascontiguousarray(features),
        "target": target,
        "fold": fold,
        "costs": np.array(case.costs),
        "gammas": np.array(case.gammas),
        "epsilons": np.array(case.epsilons),
        "kernel": np.array(case.kernel),
        "scaled": np.array(scaled),
        # The peers take hours on the large group, so they run one fold of it.
        "peer_folds": np.array(1 if case.group == "large" else case.folds),
    }
