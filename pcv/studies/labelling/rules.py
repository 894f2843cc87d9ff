"""How urgent a row's label is, from its one-against-rest decision values f: a row per case, a column per label."""

from dataclasses import dataclass

import numpy as np

from pcv.cluster.work import Context
from pcv.data.digest import KeyedByFields
from pcv.run.journal import Arrays
from pcv.search import held
from pcv.search.sums import sums_of
from pcv.search.task import Fit
from pcv.svm.schemes import Scheme


def biased_margin(f: np.ndarray) -> np.ndarray:
    """The mean distance from the middle of the margin's positive half. Smallest first."""
    return np.abs(f - 0.5).mean(axis=1)


def binmin(f: np.ndarray) -> np.ndarray:
    """The distance to the nearest boundary. Smallest first."""
    return np.abs(f).min(axis=1)


def mean_max_loss(f: np.ndarray) -> np.ndarray:
    """The hinge loss of all machines if k were the only label, averaged over the predicted k. Largest first."""
    as_negative, as_positive = np.maximum(0, 1 + f), np.maximum(0, 1 - f)
    losses = as_negative.sum(axis=1, keepdims=True) - as_negative + as_positive
    predicted = f > 0
    predicted[np.arange(len(f)), f.argmax(axis=1)] = True
    return (losses * predicted).sum(axis=1) / predicted.sum(axis=1)


def rate(rule: str, scheme: Scheme, decisions: np.ndarray, positive: int) -> np.ndarray:
    """The rule's value for each row. Two classes have one machine, which is turned to favour `positive`."""
    f = decisions[:, np.isfinite(decisions).all(axis=0)]  # a label that no known row has, or lacks, has no margin
    if not f.shape[1]:
        return np.zeros(len(f))
    if scheme.pairwise:
        f = np.hstack([f, -f]) if rule == "mean-max-loss" else -f if positive else f
    return {"biased-margin": biased_margin, "binmin": binmin, "mean-max-loss": mean_max_loss}[rule](f)


def most_urgent(rule: str, values: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(-values if rule == "mean-max-loss" else values, kind="stable")[:count]


@dataclass(frozen=True)
class Query(KeyedByFields):
    """Learns from a split's training rows. Its held-out rows are some test rows, and then the pool.

    The result has the `rows` to label next, with their `values` and `predictions`, and the test's `sums`.
    """

    fit: Fit  # for the decisions at one cell
    rule: str
    count: int
    seed: int
    positive: int | None = None  # of two classes; None for the rarer among the labelled rows
    test_size: int = 0
    affinity = None

    @property
    def cost(self) -> float:
        return self.fit.cost * (1 + self.fit.split.held_out_size / self.fit.split.train_size)

    def run(self, context: Context) -> Arrays:
        fit, fitted = self.fit, self.fit.run(context)
        if "failed" in fitted:
            return fitted
        training, _ = held.fold(context, fit.data, fit.split, fit.method, fit.columns)
        test, pool = np.split(training.rows[training.held_out], [self.test_size])
        on_test, on_pool = np.split(fitted["decisions"][:, 0], [self.test_size])
        if self.rule == "random":
            values = np.random.default_rng([self.seed, len(training.train), *pool[:1]]).random(len(pool))
        else:
            positive = int(training.target.mean() <= 0.5) if self.positive is None else self.positive
            values = rate(self.rule, training.scheme, on_pool, positive)
        best = most_urgent(self.rule, values, self.count)
        result = {"rows": pool[best], "values": values[best], "predictions": training.scheme.decode(on_pool[best])}
        if self.test_size:
            result["sums"] = sums_of(training.scheme, held.dataset(context, fit.data).truth[test], on_test)
        return result
