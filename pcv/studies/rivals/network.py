"""The network that both trainers fit: one hidden layer of sigmoids, and sigmoid outputs that spell a class in binary.

Its weights are one vector: each hidden unit's in turn, then each output's, and every unit's bias last.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from pcv.svm.native.compiler import inlined

_PUBLISHED_HIDDEN = {1: 6, 5: 10, 30: 50}  # by the number of features
_USUAL_MOST_WEIGHTS = 1700  # the Kalman filter's work grows with their square
_FEWEST_HIDDEN = 4

# Sums may be reordered, so that they use vector instructions. The order is still the same on every run.
summing = partial(inlined, fastmath={"reassoc", "contract"})


@summing
def dot(left: np.ndarray, right: np.ndarray) -> float:
    """Over the length of `right`."""
    total = 0.0
    for place in range(len(right)):
        total += left[place] * right[place]
    return total


@summing
def sigmoid(value: float) -> float:
    return 1 / (1 + np.exp(-value))


@summing
def feed(weights: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> None:
    """One layer, whose weights come first in `weights`."""
    for unit in range(len(outputs)):
        outputs[unit] = sigmoid(dot(weights[unit * len(inputs) :], inputs))


def with_bias(rows: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.column_stack([rows, np.ones(len(rows))]))


def bits_for(classes: int) -> int:
    return max(1, (classes - 1).bit_length())


def usual_hidden(features: int, classes: int) -> int:
    published = np.interp(features, list(_PUBLISHED_HIDDEN), list(_PUBLISHED_HIDDEN.values()))
    return max(_FEWEST_HIDDEN, min(round(published), _USUAL_MOST_WEIGHTS // (features + 1 + bits_for(classes))))


@dataclass(frozen=True)
class Network:
    inputs: int
    hidden: int
    outputs: int

    @property
    def size(self) -> int:
        return self.hidden * (self.inputs + 1) + self.outputs * (self.hidden + 1)

    def codes(self, classes: np.ndarray) -> np.ndarray:
        return (classes[:, None] >> np.arange(self.outputs) & 1).astype(float)

    def answer(self, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        first, second = np.split(weights, [self.hidden * (self.inputs + 1)])
        hidden = expit(with_bias(rows) @ first.reshape(self.hidden, -1).T)
        return expit(with_bias(hidden) @ second.reshape(self.outputs, -1).T)

    def classify(self, weights: np.ndarray, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """The class whose code is nearest, since not every code is a class."""
        return classes[((self.answer(weights, rows) - 0.5) @ (self.codes(classes) - 0.5).T).argmax(axis=1)]
