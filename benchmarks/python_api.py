"""SVCSearchCV beside GridSearchCV, and its predictions beside LIBSVM's, on one core. It prints Markdown tables.

GridSearchCV takes minutes, so by default the fits that search.py timed for scikit-learn stand in for it. They are
its fits on its folds, without its own overhead and refit.
"""

import time
from collections.abc import Callable
from functools import partial

import click
import numpy as np
from search import CACHE, peer_result
from sklearn.datasets import load_iris, load_svmlight_files
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC
from suite import CASES, DATA, prepare
from threadpoolctl import threadpool_limits

import pcv

CLASSIFICATION = [name for name, case in CASES.items() if case.group == "classification"]


def seconds(call: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def pooled(search: GridSearchCV, fold: np.ndarray) -> np.ndarray:
    by_fold = [search.cv_results_[f"split{number}_test_score"] for number in range(search.n_splits_)]
    return np.average(by_fold, axis=0, weights=np.bincount(fold))


def searches(names: list[str], run_peer: bool) -> None:
    print(
        "| set | GridSearchCV, s | SVCSearchCV, s | ratio | largest difference in accuracy |\n|---|---:|---:|---:|---:|"
    )
    for name in names:
        case, arrays = CASES[name], prepare(CASES[name])
        rows, fold = (arrays["features"], arrays["target"]), arrays["fold"]
        given = {
            "param_grid": [{"gamma": [gamma], "C": case.costs} for gamma in case.gammas],
            "cv": PredefinedSplit(fold),
        }
        if run_peer:
            peer = GridSearchCV(SVC(), **given)
            theirs = {"seconds": seconds(partial(peer.fit, *rows)), "scores": pooled(peer, fold)}
        else:
            CACHE.mkdir(parents=True, exist_ok=True)
            np.savez(CACHE / f"{name}.npz", **arrays)
            theirs = peer_result("scikit-learn", CACHE / f"{name}.npz")
        search = pcv.SVCSearchCV(SVC(), **given)
        ours = seconds(partial(search.fit, *rows))
        gap = np.abs(pooled(search, fold) - theirs["scores"]).max()
        print(f"| {name} | {theirs['seconds']:.1f} | {ours:.3f} | {theirs['seconds'] / ours:.0f}× | {gap:.4f} |")


def small_and_predictions() -> None:
    print("\n| task | scikit-learn, ms | pcv, ms | ratio |\n|---|---:|---:|---:|")

    def row(task: str, theirs: Callable[[], object], ours: Callable[[], object], repeats: int) -> None:
        slow, fast = seconds(theirs, repeats), seconds(ours, 9)
        print(f"| {task} | {1000 * slow:.0f} | {1000 * fast:.0f} | {slow / fast:.1f}× |")

    iris, case = load_iris(return_X_y=True), CASES["a1a"]
    for task, grid in [("1 cell", {"C": [1]}), ("110 cells", {"C": case.costs, "gamma": case.gammas})]:
        fits = [partial(kind(SVC(), grid).fit, *iris) for kind in (GridSearchCV, pcv.SVCSearchCV)]
        row(f"search iris, {task}", *fits, repeats=9 if task == "1 cell" else 1)
    X, y, test, _ = load_svmlight_files([str(DATA / "classification" / name) for name in ("a1a", "a1a.t.gz")])
    for form, convert in [
        ("sparse", lambda matrix: matrix[np.arange(matrix.shape[0])]),
        ("dense", lambda matrix: matrix.toarray()),
    ]:
        svc, rows = SVC(C=8, gamma=2**-7), convert(test)
        models = pcv.SVCSearchCV(svc, {}).fit(convert(X), y), svc.fit(convert(X), y)
        row(f"predict a1a.t, {form}", *(partial(model.predict, rows) for model in reversed(models)), repeats=1)


@click.command()
@click.argument("names", nargs=-1)
@click.option("--run-peer", is_flag=True, help="Run GridSearchCV itself.")
def main(names: tuple[str, ...], run_peer: bool) -> None:
    """Times the sets of suite.py with these NAMES; by default the classification group, iris and a1a.t."""
    pcv.SVCSearchCV({"C": [1, 2]}).fit(*load_iris(return_X_y=True))  # the first call loads the solver
    with threadpool_limits(1):
        searches(list(names) or CLASSIFICATION, run_peer)
        if not names:
            small_and_predictions()


if __name__ == "__main__":
    main()
