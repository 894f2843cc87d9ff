"""Trains the network by back-propagation: gradient descent with momentum on the squared error, a row at a time."""

from dataclasses import dataclass

import numpy as np

from pcv.run.journal import Arrays
from pcv.studies.rivals.network import Network, feed
from pcv.svm.native.compiler import Entry, Floats1, Floats2, Whole1

_WEIGHTS_A_BURST = 2**27


@Entry
def descend(
    weights: Floats1,
    velocity: Floats1,
    rows: Floats2,
    targets: Floats2,
    order: Whole1,
    hidden: Floats1,
    errors: Floats1,
    rate: float,
    momentum: float,
) -> None:
    units, width = len(hidden) - 1, rows.shape[1]
    top, top_velocity = weights[units * width :], velocity[units * width :]
    for row in order:
        inputs = rows[row]
        feed(weights, inputs, hidden[:units])
        feed(top, hidden, errors)
        for k in range(len(errors)):
            errors[k] = (errors[k] - targets[row, k]) * errors[k] * (1 - errors[k])
        for unit in range(units):
            blame = 0.0
            for k in range(len(errors)):
                blame += errors[k] * top[k * len(hidden) + unit]
            blame *= rate * hidden[unit] * (1 - hidden[unit])
            own = velocity[unit * width :]
            for place in range(width):
                own[place] = momentum * own[place] - blame * inputs[place]
        for k in range(len(errors)):
            own, blame = top_velocity[k * len(hidden) :], rate * errors[k]
            for place in range(len(hidden)):
                own[place] = momentum * own[place] - blame * hidden[place]
        for place in range(len(weights)):
            weights[place] += velocity[place]


@dataclass(frozen=True)
class Backprop:
    network: Network
    epochs: int
    rate: float = 0.1
    momentum: float = 0.9

    @property
    def burst(self) -> int:
        return max(1, _WEIGHTS_A_BURST // (self.network.size + 50 * self.network.hidden))

    @property
    def seconds_a_row(self) -> float:
        return 4e-10 * self.network.size + 2e-8 * self.network.hidden

    def start(self, weights: np.ndarray) -> Arrays:
        return {"weights": weights, "velocity": np.zeros(len(weights))}

    def learn(self, state: Arrays, rows: np.ndarray, targets: np.ndarray, order: np.ndarray, done: int) -> None:
        hidden, errors = np.ones(self.network.hidden + 1), np.empty(self.network.outputs)
        descend(state["weights"], state["velocity"], rows, targets, order, hidden, errors, self.rate, self.momentum)
