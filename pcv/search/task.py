"""The search's one task: fit a walk of cells on a split's training rows, and answer for its held-out rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.sparse import csr_array

from pcv.cluster.work import Context
from pcv.data.blocks import in_blocks
from pcv.data.dataset import Dataset
from pcv.data.digest import KeyedByFields
from pcv.data.shared import SharedData, SharedSplit
from pcv.errors import InputError
from pcv.run.journal import Arrays
from pcv.search import costs, held
from pcv.search.sums import class_sums, sums_of
from pcv.svm.method import Cell, Method, Unfittable
from pcv.svm.model import Model, select
from pcv.svm.problem import Machines
from pcv.svm.training import Training

if TYPE_CHECKING:
    from pcv.svm.space import Space

Answer = Literal["sums", "predictions", "decisions", "model"]


def check_fitted(result: Arrays, what: str, cell: Cell) -> None:
    """For a fit that the job can't do without."""
    if "failed" in result:
        raise InputError(f"{what} can't be fitted at {cell}: {result['failed']}")


@dataclass(frozen=True)
class Fit(KeyedByFields):
    """Every result has `converged`, `nonzero` and `fitted` by cell, or else `failed`, the reason. Besides:

    sums         by cell
    predictions  by held-out row and cell
    decisions    by held-out row, cell and machine, and the predictions too
    model        the arrays of a Model that holds each cell's machines in turn
    """

    data: SharedData
    split: SharedSplit
    method: Method
    cells: tuple[Cell, ...]
    columns: tuple[int, ...] = ()  # the features to use; empty for all
    answer: Answer = "sums"
    only_last: bool = False  # the other cells only warm the solver up
    auc: bool = False  # for many classes too, where it is dear

    @property
    def cost(self) -> float:
        return costs.seconds(self.data, self.split.train_size, self.method, self.cells)

    @property
    def affinity(self) -> Hashable:
        if self.method.engine == "libsvm":
            return None
        # Unscaled folds share their points, and so a kernel; scaled ones can only keep their own distances.
        shared = self.method.kernel_at(self.cells[0]) if self.method.scale == "none" else self.split.fingerprint
        return self.data.fingerprint, self.columns, shared

    def run(self, context: Context) -> Arrays:
        dataset = held.dataset(context, self.data)
        training, space = held.fold(context, self.data, self.split, self.method, self.columns)
        try:
            machines = training.fit(space, self.cells, context)
        except Unfittable as reason:
            return {"failed": np.array(str(reason))}
        cells, each = 1 if self.only_last else len(self.cells), training.scheme.machines
        if self.only_last:
            machines = Machines(machines.coefficients[-each:], machines.offsets[-each:], machines.converged[-each:])
        result = {
            "converged": machines.converged.reshape(cells, each).all(axis=1),
            "nonzero": np.diff(machines.coefficients.indptr[::each]),
            "fitted": np.full(cells, bool(training.problems)),
        }
        if self.answer == "model":
            return result | self._model(dataset, training, machines).to_arrays()
        return result | self._held_out(dataset, training, space, machines)

    def _held_out(self, dataset: Dataset, training: Training, space: "Space", machines: Machines) -> Arrays:
        scheme, kernel = training.scheme, self.method.kernel_at(self.cells[0])
        truth = dataset.truth[training.rows[training.held_out]]

        def decide(rows: slice) -> np.ndarray:
            values = space.decide(kernel, machines, training.held_out[rows])
            return values.reshape(len(values), -1, scheme.machines)

        def decode(decisions: np.ndarray) -> np.ndarray:
            targets = scheme.decode(decisions.reshape(-1, scheme.machines))
            return targets.reshape(*decisions.shape[:2], *targets.shape[1:])

        if self.answer == "decisions":
            decisions = decide(slice(None))
            return {"decisions": decisions, "predictions": decode(decisions)}
        if self.answer == "sums" and (self.auc or scheme.machines == 1 or scheme.kind == "labels"):
            by_cell = decide(slice(None)).swapaxes(0, 1)
            return {"sums": sums_of(scheme, truth, by_cell, dataset.truth[0])}
        predictions = in_blocks(len(truth), len(machines.offsets), lambda rows: decode(decide(rows)))
        if self.answer == "predictions":
            return {"predictions": predictions}
        return {"sums": class_sums(truth, predictions.T, scheme.classes)}

    def _model(self, dataset: Dataset, training: Training, machines: Machines) -> Model:
        sparse = machines.coefficients
        support, places = np.unique(sparse.indices, return_inverse=True)
        coefficients = csr_array((sparse.data, places, sparse.indptr), (sparse.shape[0], len(support)))
        rows, columns = training.rows[support], np.array(self.columns, np.int64)
        return Model(
            kind=self.method.model,
            kernel=self.method.kernel_at(self.cells[0]),
            schema=dataset.schema,
            columns=columns,
            scaler=training.scaler,
            scheme=training.scheme,
            support=training.scaler.apply(select(dataset.features[rows], columns)),
            support_rows=rows,
            support_target=dataset.truth[rows],
            machines=Machines(coefficients, machines.offsets, machines.converged),
        )
