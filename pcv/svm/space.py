"""The rows of a fold, and what is worth keeping about them between tasks."""

import numpy as np

from pcv.data.dataset import Matrix
from pcv.svm import kernels
from pcv.svm.problem import Kernel, Machines


class Space:
    """Scaled rows, training and held-out together. What it caches stays within `memory` bytes."""

    def __init__(self, points: Matrix, memory: int) -> None:
        self.points = points
        self.memory = memory

    def decide(self, kernel: Kernel, machines: Machines, rows: np.ndarray) -> np.ndarray:
        """The decision value of each machine (columns) at each of the given points (rows)."""
        return kernels.decide(kernel, self.points, machines, self.points[rows])
