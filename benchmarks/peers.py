"""Times one peer on one prepared search: `python peers.py PEER SEARCH.npz` prints a JSON object.

It imports nothing of pcv, so that each peer can live in an environment of its own.
"""

import ctypes
import itertools
import json
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

CACHE_MB = 4000

Search = dict[str, np.ndarray]
Predictions = Iterator[np.ndarray]  # one array a cell, in the order of cells()


def peak_mb() -> float:
    """This program's own; getrusage would count its parent's too."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def cells(search: Search) -> list[tuple[float, ...]]:
    """(gamma, epsilon, C), with C running fastest."""
    return list(
        itertools.product(search["gammas"].tolist(), search["epsilons"].tolist() or [0.0], search["costs"].tolist())
    )


def estimators(svm: Any, search: Search, train: np.ndarray) -> Predictions:
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler, StandardScaler

    features, target, regression = search["features"], search["target"], len(search["epsilons"])
    for gamma, epsilon, cost in cells(search):
        shared = {"C": cost, "gamma": gamma, "kernel": str(search["kernel"]), "cache_size": CACHE_MB}
        model = svm.SVR(epsilon=epsilon, **shared) if regression else svm.SVC(**shared)
        if not search["scaled"]:
            model = make_pipeline(MinMaxScaler((-1, 1)), model)
            if regression:
                model = TransformedTargetRegressor(model, transformer=StandardScaler())
        yield model.fit(features[train], target[train]).predict(features[~train])


def libsvm_official(svm: Any, search: Search, train: np.ndarray) -> Predictions:
    problem = svm.svm_problem(search["target"][train].astype(float), search["features"][train])
    held_out = svm.svm_problem(search["target"][~train].astype(float), search["features"][~train])
    kernel = ["linear", "poly", "rbf"].index(str(search["kernel"]))
    for gamma, epsilon, cost in cells(search):
        kind = f"-s 3 -p {epsilon}" if len(search["epsilons"]) else "-s 0"
        parameters = svm.svm_parameter(f"{kind} -t {kernel} -c {cost} -g {gamma} -m {CACHE_MB} -q")
        svm.libsvm.svm_set_print_string_function(parameters.print_func)
        model = svm.libsvm.svm_train(problem, parameters)
        yield np.array([svm.libsvm.svm_predict(model, held_out.x[row]) for row in range(held_out.l)])
        svm.libsvm.svm_free_and_destroy_model(ctypes.pointer(model))


def cross_validate(predict: Callable[[Search, np.ndarray], Predictions], search: Search) -> list[float]:
    """Accuracy or MSE of each cell, pooled over the folds that the peers run."""
    sums, folds = np.zeros(len(cells(search))), int(search["peer_folds"])
    for fold in range(folds):
        truth = search["target"][search["fold"] == fold]
        for cell, predicted in enumerate(predict(search, search["fold"] != fold)):
            sums[cell] += ((predicted - truth) ** 2 if len(search["epsilons"]) else predicted == truth).sum()
    return (sums / (search["fold"] < folds).sum()).tolist()


def liquid(package: Any, search: Search) -> list[float]:
    """liquidSVM draws its own folds and has no offset, so only its time compares."""
    widths = np.sort(search["gammas"] ** -0.5)[::-1]
    package.mcSVM(
        search["features"],
        search["target"] + 1.0,
        mcType="AvA_hinge",
        folds=int(search["peer_folds"]),
        gammas=widths.tolist(),
        c_values=search["costs"].tolist(),
        threads=1,
        scale=False,
    )
    return []


def load(peer: str) -> Callable[[Search], list[float]]:
    """Imports the peer, so that its import is not timed."""
    if peer == "liquidSVM":
        sysconfig.get_config_vars()["SO"] = sysconfig.get_config_var("EXT_SUFFIX")
        import liquidSVM

        return partial(liquid, liquidSVM)
    if peer == "libsvm-official":
        from libsvm import svm

        return partial(cross_validate, partial(libsvm_official, svm))
    import sklearn.compose
    import sklearn.pipeline  # noqa: F401

    if peer == "intelex":
        from sklearnex import svm
    else:
        from sklearn import svm
    return partial(cross_validate, partial(estimators, svm))


if __name__ == "__main__":
    run, search = load(sys.argv[1]), dict(np.load(sys.argv[2]))
    start = time.process_time()
    scores = run(search)
    seconds = time.process_time() - start
    print(json.dumps({"seconds": seconds, "peak_mb": peak_mb(), "folds": int(search["peer_folds"]), "scores": scores}))
