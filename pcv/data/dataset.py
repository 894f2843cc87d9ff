"""Rows ready to learn from, and the schema that reads further files the same way."""

from dataclasses import asdict, dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from pcv.data.options import Kind

# C-contiguous float64, or CSR with sorted indices. NaN marks a gap.
Matrix: TypeAlias = np.ndarray | csr_array


def dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def stored_values(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def with_tuples(stored: dict[str, Any]) -> dict[str, Any]:
    """A frozen class's fields, from JSON."""
    return {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}


@dataclass(frozen=True)
class Column:
    """A column of the file that is learned from; a text column gives one feature per category."""

    name: str
    categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    """How a file's columns became features and a target."""

    kind: Kind
    width: int  # the number of features
    columns: tuple[Column, ...] = ()  # empty when features are only numbered, as in LIBSVM text
    target: tuple[str, ...] = ()  # the target's columns
    labels: tuple[str, ...] = ()  # the classes as the user spells them, in numeric or else text order
    file_columns: tuple[str, ...] = ()  # every column of the training table, to match files without a header
    has_header: bool = False
    first_index: int = 1  # the LIBSVM index of the first feature: 0 if the training file uses index 0
    sparse: bool = False

    def feature_names(self) -> list[str]:
        if not self.columns:
            return [str(self.first_index + feature) for feature in range(self.width)]
        return [
            name
            for column in self.columns
            for name in [f"{column.name}={category}" for category in column.categories] or [column.name]
        ]

    def owners(self) -> np.ndarray:
        """For each feature, the place of its column."""
        widths = [len(column.categories) or 1 for column in self.columns] or [1] * self.width
        return np.repeat(np.arange(len(widths)), widths)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Schema":
        fields = with_tuples(stored)
        fields["columns"] = tuple(Column(column["name"], tuple(column["categories"])) for column in stored["columns"])
        return cls(**fields)


@dataclass(frozen=True)
class Dataset:
    """Rows in the file's order.

    The target is float64: an index into `schema.labels`, a quantity, or a row of 0/1 per label.
    In a file read for a trained model it may be absent, and a class unknown to the model is -1.
    """

    features: Matrix
    target: np.ndarray | None
    schema: Schema
    groups: np.ndarray | None = None  # int64 codes; rows of one group stay in one fold
    times: np.ndarray | None = None  # float64 that orders the rows in time
    weights: np.ndarray | None = None  # float64, not negative
    notes: tuple[str, ...] = ()  # what the reader chose or left out, as sentences for the user

    def __len__(self) -> int:
        return int(self.features.shape[0])

    @property
    def truth(self) -> np.ndarray:
        """The target of a dataset that is known to have one."""
        assert self.target is not None
        return self.target

    def lacks_target(self) -> np.ndarray:
        """For each row, whether its target, or any of its labels, is missing."""
        if self.target is None:
            return np.ones(len(self), bool)
        return np.isnan(self.target).any(axis=tuple(range(1, self.target.ndim)))

    def take(self, rows: np.ndarray) -> "Dataset":
        per_row = {name: getattr(self, name) for name in ("features", "target", "groups", "times", "weights")}
        return replace(self, **{name: values[rows] for name, values in per_row.items() if values is not None})
