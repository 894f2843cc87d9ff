"""A trained model: it takes rows as they were read, and answers in the user's own classes or units."""

import json
from collections.abc import Callable
from dataclasses import asdict, astuple, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.sparse import csr_array

from pcv.data.blocks import in_blocks
from pcv.data.dataset import Matrix, Schema
from pcv.data.files import replacing
from pcv.data.scaling import Scaler
from pcv.errors import InputError
from pcv.svm.probability import probabilities
from pcv.svm.problem import Kernel, Machines
from pcv.svm.schemes import Scheme

FORMAT = 1


@dataclass(frozen=True)
class Model:
    kind: str  # c-svc, epsilon-svr and so on
    kernel: Kernel
    schema: Schema
    columns: np.ndarray  # the features that it uses; empty for all
    scaler: Scaler
    scheme: Scheme
    support: Matrix  # scaled
    support_rows: np.ndarray  # their rows in the training data
    support_target: np.ndarray
    machines: Machines
    sigmoids: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # Platt's A and B by machine, if calibrated

    def narrowed(self) -> "Model":
        """The same model, asking a table only for the columns that it uses."""
        if not (len(self.columns) and self.schema.columns):
            return self
        columns = tuple(self.schema.columns[place] for place in np.unique(self.schema.owners()[self.columns]))
        schema = replace(self.schema, columns=columns, width=len(self.columns))
        return replace(self, schema=schema, columns=self.columns[:0])

    def scaled(self, features: Matrix) -> Matrix:
        return self.scaler.apply(select(features, self.columns))

    def decide(self, features: Matrix) -> np.ndarray:
        """A row of decision values for each row."""
        from pcv.svm.kernels import decide

        def of(rows: slice) -> np.ndarray:
            return decide(self.kernel, self.support, self.machines, self.scaled(features[rows]))

        return in_blocks(features.shape[0], features.size // max(features.shape[0], 1), of)

    def predict(self, features: Matrix) -> np.ndarray:
        """Targets as a Dataset holds them: class numbers, quantities, or rows of 0/1."""
        return self._by_block(features, self.scheme.decode)

    def probabilities(self, features: Matrix) -> np.ndarray:
        return self._by_block(features, lambda decisions: probabilities(self.scheme, self.sigmoids, decisions))

    def _by_block(self, features: Matrix, answer: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return in_blocks(features.shape[0], self.scheme.machines, lambda rows: answer(self.decide(features[rows])))

    def to_arrays(self) -> dict[str, np.ndarray]:
        description = {
            "kind": self.kind,
            "kernel": asdict(self.kernel),
            "schema": self.schema.to_dict(),
            "scheme": [self.scheme.kind, self.scheme.classes],
        }
        return {
            "description": np.frombuffer(json.dumps(description).encode(), np.uint8),
            **{name: getattr(self, name) for name in _PLAIN_ARRAYS},
            **{f"scaler.{part.name}": array for part, array in zip(fields(Scaler), astuple(self.scaler))},
            **_flat("support", self.support),
            **_flat("coefficients", self.machines.coefficients),
            "offsets": self.machines.offsets,
            "converged": self.machines.converged,
            "sides": self.scheme.sides,
        }

    @classmethod
    def from_arrays(cls, stored: dict[str, np.ndarray]) -> "Model":
        arrays = {name: np.require(array, requirements=["C", "W"]) for name, array in stored.items()}
        description = json.loads(arrays["description"].tobytes())
        scheme, classes = description["scheme"]
        return cls(
            kind=description["kind"],
            kernel=Kernel(**description["kernel"]),
            schema=Schema.from_dict(description["schema"]),
            scaler=Scaler(*(arrays[f"scaler.{part.name}"] for part in fields(Scaler))),
            scheme=Scheme(scheme, classes, arrays["sides"]),
            support=_matrix("support", arrays),
            machines=Machines(_matrix("coefficients", arrays), arrays["offsets"], arrays["converged"]),
            **{name: arrays[name] for name in _PLAIN_ARRAYS},
        )

    def save(self, path: Path) -> None:
        with replacing(path) as draft, h5py.File(draft, "w", locking=False) as file:
            file.attrs["format"] = FORMAT
            file.update(self.to_arrays())

    @classmethod
    def load(cls, path: Path) -> "Model":
        if not path.exists():
            raise InputError(f"{path.parent} has no model: its job is unfinished, or was run with --no-refit")
        try:
            with h5py.File(path, "r", locking=False) as file:
                if file.attrs["format"] > FORMAT:
                    raise InputError(f"{path} is from a newer pcv. Upgrade pcv to open it.")
                return cls.from_arrays({name: stored[()] for name, stored in file.items()})
        except (OSError, KeyError) as error:
            raise InputError(f"{path} is damaged ({error}). Run its job again to rewrite it.") from None


_PLAIN_ARRAYS = ("columns", "support_rows", "support_target", "sigmoids")
_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def select(features: Matrix, columns: np.ndarray) -> Matrix:
    if not len(columns):
        return features
    return features[:, columns].sorted_indices() if isinstance(features, csr_array) else features.take(columns, axis=1)


def _flat(name: str, matrix: Matrix) -> dict[str, np.ndarray]:
    if isinstance(matrix, np.ndarray):
        return {name: matrix}
    return {f"{name}.{part}": np.asarray(getattr(matrix, part)) for part in _SPARSE_PARTS}


def _matrix(name: str, arrays: dict[str, np.ndarray]) -> Any:
    if name in arrays:
        return arrays[name]
    *parts, shape = (arrays[f"{name}.{part}"] for part in _SPARSE_PARTS)
    return csr_array(tuple(parts), tuple(shape))
