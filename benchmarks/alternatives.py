"""What a user would write without pcv: `python alternatives.py NAME` does one job on the files in this folder.

It prints the seconds that the job took after its imports. Each searches the same cells on as many folds as pcv, on two
cores. Where pcv does more (reports, intervals, a Kalman network, Lempel–Ziv complexity), that is left out here.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

Job = Callable[[], object]  # each function below does its imports, and returns the rest as one of these

COSTS, GAMMAS, EPSILONS = 2.0 ** np.arange(-1, 8, 2), 2.0 ** np.arange(-5, 2, 2), [0.1]


def table(name: str = "classes.csv") -> tuple[np.ndarray, np.ndarray]:
    frame = pd.read_csv(name)
    return frame.drop(columns="target").to_numpy(), frame["target"].to_numpy()


def grid_search(*steps: Any, cores: int = 2) -> Any:
    """For an SVC after these steps."""
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler
    from sklearn.svm import SVC

    model = make_pipeline(MinMaxScaler((-1, 1)), *steps, SVC(cache_size=2000))
    return GridSearchCV(model, {"svc__C": COSTS, "svc__gamma": GAMMAS}, n_jobs=cores)


def tune() -> Job:
    search = grid_search()
    return lambda: search.fit(*table())


def tune_quantity() -> Job:
    from sklearn.preprocessing import scale
    from sklearn.svm import SVR

    grid = {"svc__C": COSTS, "svc__gamma": GAMMAS, "svc__epsilon": EPSILONS}
    search = grid_search().set_params(estimator__svc=SVR(cache_size=2000), param_grid=grid)

    def job() -> None:
        features, target = table("quantity.csv")
        search.fit(features, scale(target))

    return job


def forecast() -> Job:
    from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler, scale
    from sklearn.svm import SVR

    powers = {"C": range(-8, 3, 2), "gamma": range(-8, -1, 2), "epsilon": range(-5, 0, 2)}
    grid = {f"svr__{name}": [2.0**power for power in axis] for name, axis in powers.items()}
    search = GridSearchCV(make_pipeline(StandardScaler(), SVR(cache_size=2000)), grid, cv=TimeSeriesSplit(), n_jobs=2)

    def job() -> None:
        prices = pd.read_csv("prices.csv", index_col=0, parse_dates=True)
        daily = (prices.div(prices["close"], axis=0) - 1).assign(close=prices["close"].pct_change())
        target = scale(daily["close"].to_numpy()[9:])
        for columns in (daily, daily[["close"]]):
            for window in (1, 2, 4, 8):
                rows = pd.concat([columns.shift(lag) for lag in range(window)], axis=1).to_numpy()[8:-1]
                search.fit(rows[:-57], target[:-57]).predict(rows[-57:])

    return job


def speedup() -> Job:
    searches = [grid_search(cores=cores) for cores in (1, 2)]
    return lambda: [search.fit(*table()) for search in searches]


def _nested(models: list[Any], refitted: list[Any]) -> Job:
    from sklearn.model_selection import cross_val_predict

    def job() -> None:
        rows = table()
        for model in models:
            cross_val_predict(model, *rows)
        for model in refitted:
            model.fit(*rows)

    return job


def select_features() -> Job:
    from sklearn.feature_selection import SelectKBest

    selected = grid_search(SelectKBest(k=4))
    return _nested([selected, grid_search()], [selected])


def fuse() -> Job:
    from sklearn.compose import make_column_transformer

    sensors = [grid_search(make_column_transformer(("passthrough", half))) for half in (slice(0, 8), slice(8, 16))]
    return _nested([*sensors, grid_search()], [*sensors, grid_search()])


def compare() -> Job:
    from sklearn.cluster import KMeans
    from sklearn.neural_network import MLPClassifier

    network = MLPClassifier(28, activation="logistic", solver="sgd", learning_rate_init=0.1, max_iter=1000)
    return _nested([grid_search(), network, KMeans(3, n_init=8)], [])


def suggest_labels() -> Job:
    search = grid_search()

    def job() -> None:
        features, target = table("pool.csv")
        known = ~np.isnan(target)
        decisions = search.fit(features[known], target[known]).decision_function(features[~known])
        np.argsort(np.ptp(np.sort(decisions)[:, -2:], axis=1))[:20]

    return job


def extract_features() -> Job:
    import pywt
    from scipy.stats import entropy

    def describe(name: str) -> np.ndarray:
        samples = pd.read_csv(name)["x"].to_numpy()
        windows = samples[: len(samples) // 1920 * 1920].reshape(-1, 1920)
        bands = pywt.mra(windows - windows.mean(axis=1, keepdims=True), "db4", 4, transform="dwt", mode="symmetric")
        powers = (np.stack(bands, axis=1).reshape(len(windows), 5, 30, -1) ** 2).mean(axis=3)
        return np.hstack([entropy(powers, base=2, axis=axis) for axis in (2, 1)])

    return lambda: pd.DataFrame(np.vstack([describe("a.csv"), describe("b.csv")])).to_csv("features.csv")


def predict() -> Job:
    import joblib
    from sklearn.preprocessing import minmax_scale
    from sklearn.svm import SVC  # noqa: F401

    rows = minmax_scale(table()[0], (-1, 1))
    return lambda: joblib.load("../model.joblib").predict(rows)


def inspect() -> Job:
    return lambda: str(pd.read_csv("classes.csv").describe())


def prepare() -> Job:
    import h5py

    def job() -> None:
        with h5py.File("theirs.h5", "w") as file:
            file["X"], file["y"] = table()

    return job


def report() -> Job:
    from matplotlib.figure import Figure

    def job() -> None:
        scores, rows = (pd.read_csv(f"tuned/{name}.csv") for name in ("results", "held_out"))
        left, right = (figure := Figure()).subplots(1, 2)
        left.imshow(scores.pivot(index="gamma", columns="C", values="score"))
        right.imshow(pd.crosstab(rows["actual"], rows["prediction"]))
        figure.savefig("report.svg")

    return job


def seconds(call: Job) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


if __name__ == "__main__":
    print(seconds(globals()[sys.argv[1]]()))
