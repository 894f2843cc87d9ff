"""Fingerprints. They name run folders and tasks, so what they give must never change."""

import hashlib
from typing import Any

import numpy as np


def digest(*parts: Any) -> str:
    """A fingerprint of arrays, sparse matrices and anything else with a faithful repr."""
    hashed = hashlib.sha256()
    for part in parts:
        if hasattr(part, "indptr"):  # sparse; importing scipy to ask would double the time of `pcv status`
            part = digest(part.shape, part.data, part.indices.astype(np.int64), part.indptr.astype(np.int64))
        if isinstance(part, np.ndarray):
            hashed.update(np.ascontiguousarray(part).data)
            part = part.dtype.str, part.shape
        hashed.update(repr(part).encode() + b"\0")
    return hashed.hexdigest()[:32]


class KeyedByFields:
    """For a frozen task whose repr tells all that its result depends on."""

    @property
    def key(self) -> str:
        return digest(self)
