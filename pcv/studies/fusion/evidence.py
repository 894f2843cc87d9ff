"""From one-against-one decision values to masses of belief, and Dempster's rule for joining them.

A sensor's masses are a row per case: one for each class, and what is left of 1 for "any class".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcv.svm.schemes import Scheme

UNCERTAIN = "uncertain"
_CLOSE = 0.1
_MOST_TRUST = 0.99


def smooth_chances(scheme: Scheme, decisions: np.ndarray) -> np.ndarray:
    """pᵢ ∝ Πⱼ logistic(2fᵢⱼ)."""
    logs = _by_class(scheme, -np.logaddexp(0, -2 * decisions), -np.logaddexp(0, 2 * decisions))
    return _shares(np.exp(logs - logs.max(axis=1, keepdims=True)))


def vote_chances(scheme: Scheme, decisions: np.ndarray) -> np.ndarray:
    """pᵢ ∝ NᵢDᵢ: a class's votes, times the sum of their |decision values|."""
    strength = np.nan_to_num(decisions, posinf=0, neginf=0)  # a win over a class that has no rows shows nothing
    return _shares(scheme.votes(decisions) * _by_class(scheme, np.maximum(strength, 0), np.maximum(-strength, 0)))


def _by_class(scheme: Scheme, for_first: np.ndarray, for_second: np.ndarray) -> np.ndarray:
    """Sums what each machine gives to its first and to its second class."""
    first, second = np.triu_indices(scheme.classes, 1)
    return np.column_stack(
        [for_first[:, first == n].sum(axis=1) + for_second[:, second == n].sum(axis=1) for n in range(scheme.classes)]
    )


def _shares(values: np.ndarray) -> np.ndarray:
    totals = values.sum(axis=1, keepdims=True)
    return np.divide(values, totals, out=np.zeros(values.shape), where=totals > 0)


@dataclass(frozen=True)
class Rule:
    """How sensors give evidence: smoothly and as far as they have proved right, or by the published votes."""

    scheme: Scheme
    by_votes: bool

    def reliability(self, balanced_accuracy: float) -> float:
        """The share of its mass that a sensor keeps: none at chance."""
        chance = 1 / self.scheme.classes
        return 1.0 if self.by_votes else float(np.clip((balanced_accuracy - chance) / (1 - chance), 0, _MOST_TRUST))

    def masses(self, decisions: np.ndarray, reliability: float, present: np.ndarray) -> np.ndarray:
        """Where the sensor is missing, all goes to "any class", which changes no combination."""
        chances = (vote_chances if self.by_votes else smooth_chances)(self.scheme, decisions)
        return chances * (reliability * present[:, None])


@dataclass(frozen=True)
class Fused:
    beliefs: np.ndarray  # by row and class; zeros where the conflict is total
    conflict: np.ndarray  # the mass that fell on contradictions, before the rest was rescaled
    likeliest: np.ndarray

    @property
    def is_uncertain(self) -> np.ndarray:
        second, first = np.sort(self.beliefs, axis=1)[:, -2:].T
        return first - second <= _CLOSE

    def columns(self, labels: Sequence[str]) -> dict[str, np.ndarray]:
        guess = np.array(labels, object)[self.likeliest]
        return {
            "prediction": np.where(self.is_uncertain, UNCERTAIN, guess),
            "belief": self.beliefs.max(axis=1),
            "conflict": self.conflict,
            "likeliest": guess,
        } | {f"belief_{label}": column for label, column in zip(labels, self.beliefs.T)}


def dempster(sensors: Sequence[np.ndarray], commonest: int) -> Fused:
    """Joins the sensors one by one. Where no belief is left, the likeliest class is the `commonest`."""
    rows = len(sensors[0])
    beliefs, anything, agreement = np.zeros_like(sensors[0]), np.ones((rows, 1)), np.ones(rows)
    for masses in sensors:
        rest = 1 - masses.sum(axis=1, keepdims=True)
        rest[rest < 1e-12] = 0  # rounding must not turn a total conflict into a belief
        joint = np.hstack([beliefs * (masses + rest) + anything * masses, anything * rest])
        agreement *= joint.sum(axis=1)
        beliefs, anything = np.split(_shares(joint), [-1], axis=1)
    return Fused(
        beliefs, np.maximum(1 - agreement, 0), np.where(beliefs.any(axis=1), beliefs.argmax(axis=1), commonest)
    )
