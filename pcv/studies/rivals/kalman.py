"""Trains the network by an unscented Kalman filter, whose state is the n weights w and whose measurement is a row's
code. The covariance is kept as its Cholesky factor, P = SSᵀ, so a row costs n² where the plain filter's costs n³.

The sigma points are w ± γSⱼ, with γ = α√n. Let y be the network's answer at w, and at the j-th pair
    bⱼ = (y₊ − y₋) / 2γ,    eⱼ = ((y₊ + y₋) / 2 − y) / γ.
Then ŷ = y + μ with μ = Σeⱼ / γ, P_wy = SBᵀ, and P_yy = BBᵀ + CCᵀ with CCᵀ = Σeⱼeⱼᵀ + (β − α²)μμᵀ + R.
Givens rotations, from the last column of S to the first so that it stays triangular, turn
    ⎡C  B⎤  into  ⎡√P_yy  0 ⎤
    ⎣0  S⎦        ⎣  G    S'⎦
where S' is the new factor, and w moves by G·√P_yy⁻¹(code − ŷ).

Only the process noise Q calls for a new factorisation. That of a whole period of rows is added at its start.
"""

from dataclasses import dataclass

import numpy as np

from pcv.run.journal import Arrays
from pcv.studies.rivals.network import Network, dot, feed, sigmoid, summing
from pcv.svm.native.compiler import Entry, Floats1, Floats2, Floats3, Whole1

_BETA = 2.0  # right for a Gaussian
_ENTRIES_A_BURST = 2**28  # of the covariance
_SHORTEST_PERIOD = 32
_LARGEST_EXPONENT = 300.0  # a sigmoid is flat long before, and two such powers can still be multiplied


@summing
def _power(exponent: float) -> float:
    return np.exp(min(max(exponent, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))


@summing
def _sigma_points(
    weights: np.ndarray, root: np.ndarray, inputs: np.ndarray, gamma: float, layers: np.ndarray, answers: np.ndarray
) -> None:
    """Leaves y₊ and y₋ of each pair in `answers`, and y after them. Row j of `root` is column j of S."""
    powers, hidden, upper, lower = layers[0], layers[1], layers[2], layers[3]
    units, width, size = len(hidden) - 1, len(inputs), len(weights)
    top = weights[units * width :]
    for unit in range(units):
        powers[unit] = _power(-dot(weights[unit * width :], inputs))
        hidden[unit] = upper[unit] = lower[unit] = 1 / (1 + powers[unit])
    feed(top, hidden, answers[size, 0])
    for j in range(size - 1, -1, -1):
        column = root[j]
        for unit in range(j // width, units):  # the column is 0 for the units before
            power = _power(gamma * dot(column[unit * width :], inputs))
            upper[unit], lower[unit] = power / (power + powers[unit]), 1 / (1 + power * powers[unit])
        for k in range(answers.shape[2]):
            own, shift = top[k * len(hidden) :], column[units * width + k * len(hidden) :]
            answers[j, 0, k] = sigmoid(dot(own, upper) + gamma * dot(shift, upper))
            answers[j, 1, k] = sigmoid(dot(own, lower) - gamma * dot(shift, lower))


@summing
def _rotate(left: np.ndarray, right: np.ndarray, cosine: float, sine: float) -> None:
    for place in range(len(right)):
        a, b = left[place], right[place]
        left[place], right[place] = cosine * a + sine * b, cosine * b - sine * a


@summing
def _absorb(factor: np.ndarray, vector: np.ndarray, k: int) -> tuple[float, float]:
    """Rotates the vector's k-th entry into the k-th column of a Cholesky factor, which is stored by columns."""
    length = np.sqrt(factor[k, k] ** 2 + vector[k] ** 2)
    cosine, sine = factor[k, k] / length, vector[k] / length
    _rotate(factor[k, k:], vector[k:], cosine, sine)
    return cosine, sine


@Entry
def filter_rows(
    weights: Floats1,
    root: Floats2,
    rows: Floats2,
    targets: Floats2,
    order: Whole1,
    layers: Floats2,
    answers: Floats3,
    factor: Floats2,
    gain: Floats2,
    alpha: float,
    noise: float,
) -> None:
    size, outputs = len(weights), len(factor)
    gamma, middle, mean = alpha * np.sqrt(size), answers[size, 0], answers[size, 1]
    for row in order:
        _sigma_points(weights, root, rows[row], gamma, layers, answers)
        for k in range(outputs):
            mean[k] = 0.0
            for other in range(outputs):
                factor[k, other] = np.sqrt(noise) * (k == other)
            for j in range(size):
                gain[k, j] = 0.0
        for j in range(size):
            slope, bend = answers[j, 0], answers[j, 1]
            for k in range(outputs):
                above, below = slope[k], bend[k]
                slope[k], bend[k] = (above - below) / (2 * gamma), ((above + below) / 2 - middle[k]) / gamma
                mean[k] += bend[k] / gamma
            for k in range(outputs):
                _absorb(factor, bend, k)
        surprise = middle
        for k in range(outputs):
            surprise[k] = targets[row, k] - middle[k] - mean[k]
            mean[k] *= np.sqrt(_BETA - alpha**2)
        for k in range(outputs):
            _absorb(factor, mean, k)
        for j in range(size - 1, -1, -1):
            for k in range(outputs):
                cosine, sine = _absorb(factor, answers[j, 0], k)
                _rotate(gain[k, j:], root[j, j:], cosine, sine)
        for k in range(outputs):
            share = surprise[k] / factor[k, k]
            for other in range(k + 1, outputs):
                surprise[other] -= factor[k, other] * share
            for j in range(size):
                weights[j] += gain[k, j] * share


@dataclass(frozen=True)
class Kalman:
    network: Network
    epochs: int
    alpha: float = 0.1
    measurement_noise: float = 0.1
    process_noise: float = 1e-5

    @property
    def burst(self) -> int:
        return max(1, min(self._least_period, _ENTRIES_A_BURST // self.network.size**2))

    @property
    def period(self) -> int:
        """So many rows that a factorisation costs less than they do, in whole bursts."""
        return -(-self._least_period // self.burst) * self.burst

    @property
    def _least_period(self) -> int:
        return max(_SHORTEST_PERIOD, self.network.size // 4)

    @property
    def seconds_a_row(self) -> float:
        return self.network.size * (3e-10 * self.network.size + 1e-7)

    @property
    def memory(self) -> int:
        """Bytes for the factor, its square, and the new factor with LAPACK's copy."""
        return 32 * self.network.size**2

    def start(self, weights: np.ndarray) -> Arrays:
        return {"weights": weights, "root": np.eye(len(weights))}

    def learn(self, state: Arrays, rows: np.ndarray, targets: np.ndarray, order: np.ndarray, done: int) -> None:
        """From the rows in this order, after `done` others."""
        size, outputs, root = self.network.size, self.network.outputs, state["root"]
        if done % self.period == 0:
            covariance = root.T @ root
            covariance[np.diag_indices(size)] += self.period * self.process_noise
            root[:] = np.linalg.cholesky(covariance, upper=True)
        room = (4, self.network.hidden + 1), (size + 1, 2, outputs), (outputs, outputs), (outputs, size)
        filter_rows(
            state["weights"], root, rows, targets, order, *map(np.ones, room), self.alpha, self.measurement_noise
        )
