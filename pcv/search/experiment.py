"""What cells are scored on, and the tasks that follow from it."""

from collections.abc import Iterable
from dataclasses import dataclass

from pcv.data.shared import SharedData, SharedSplit
from pcv.search import costs
from pcv.search.metrics import Metric
from pcv.search.task import Answer, Fit
from pcv.svm.method import Cell, Method


@dataclass(frozen=True)
class Experiment:
    data: SharedData
    splits: tuple[SharedSplit, ...]
    method: Method
    metric: Metric
    columns: tuple[int, ...] = ()  # the features to use; empty for all

    def walks(self, cells: Iterable[Cell]) -> list[tuple[Cell, ...]]:
        return costs.walks(self.data, max(split.train_size for split in self.splits), self.method, cells)

    def tasks(self, walk: tuple[Cell, ...], answer: Answer = "sums", only_last: bool = False) -> list[Fit]:
        """One for each split."""
        auc = answer == "sums" and self.metric.name == "auc"
        return [Fit(self.data, split, self.method, walk, self.columns, answer, only_last, auc) for split in self.splits]

    def refit(self, cell: Cell, split: SharedSplit) -> Fit:
        """Its result goes to `Model.from_arrays`."""
        return Fit(self.data, split, self.method, (cell,), self.columns, "model")
