"""Rows whose features are only numbered: LIBSVM text and sparse matrices."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from pcv.data.dataset import Dataset, Matrix, Schema
from pcv.data.libsvm_text import LibsvmRows
from pcv.data.limits import MAX_CLASSES, check_count, check_memory
from pcv.data.options import Roles
from pcv.data.spelling import Words, counted, distinct_words, match_words
from pcv.data.table import Table, typed
from pcv.data.targets import match_target, read_target
from pcv.errors import InputError

_DENSE_FROM = 0.5  # the share of entries that are given


@dataclass(frozen=True)
class Numbered:
    rows: LibsvmRows
    targets: Table  # a column, a column per label, or none
    extent: tuple[int, int] | None = None  # the first index and the width, where the format states them

    @classmethod
    def from_text(cls, rows: LibsvmRows, labels: tuple[str, ...] = ()) -> "Numbered":
        """`labels` are those of a multi-label model, if the rows are for one."""
        words = rows.labels
        if labels or any("," in word for word in words.values):
            return cls(rows, Table(rows.source, _label_columns(rows.source, words, labels), rows.lines))
        spelled = np.array(words.values, object)
        column = {"label": typed(words, ".")} if any(words.values) else {}
        return cls(rows, Table(rows.source, column, rows.lines, reread=lambda _, count: spelled[words.codes[:count]]))

    @classmethod
    def from_matrix(cls, source: str, matrix: csr_array, targets: dict[str, np.ndarray | Words]) -> "Numbered":
        lines = np.arange(1, matrix.shape[0] + 1)
        rows = LibsvmRows(source, Words([""], 0 * lines), lines, matrix.indptr, matrix.indices + 1, matrix.data)
        return cls(rows, Table(source, targets, lines, line_word="row"), (1, matrix.shape[1]))

    def for_training(self, roles: Roles) -> Dataset:
        source = self.rows.source
        if replace(roles, kind=None) not in (Roles(), Roles(("first",)), Roles(("1",)), Roles(("label",))):
            raise InputError(
                f"{source} has numbered features and its own target, so options that name columns don't apply to it."
                " Leave them out, or save it as a table."
            )
        if not self.targets.columns:
            raise InputError(f"{source} has no labels to learn from.")
        first, width = self.extent or self.rows.extent()
        target = read_target(self.targets, list(self.targets.columns), roles.kind)
        sparse = len(self.rows.values) < _DENSE_FROM * len(self.targets) * width
        schema = Schema(target.kind, width, labels=target.labels, first_index=first, sparse=sparse)
        features, _ = self.rows.matrix(first, width)
        return Dataset(in_form(source, features, schema), target.values, schema, notes=target.notes)

    def for_model(self, schema: Schema) -> Dataset:
        source, names = self.rows.source, list(self.targets.columns)
        if any(column.categories for column in schema.columns):
            raise InputError(f"{source} has numbered features, but the model needs a table with its text columns.")
        first = self.extent[0] if self.extent else schema.first_index
        features, outside = self.rows.matrix(first, schema.width)
        if names and len(names) != (len(schema.labels) if schema.kind == "multilabel" else 1):
            raise InputError(f"{source} has {counted(len(names), 'label')} for each row, unlike the training file.")
        target, notes = match_target(self.targets, names, schema) if names else (None, ())
        if outside:
            known = f"{first} to {first + schema.width - 1}"
            notes += (f"Left out {counted(outside, 'value')} of features other than the model's, {known}.",)
        return Dataset(in_form(source, features, schema), target, schema, notes=notes)


def in_form(source: str, features: Matrix, schema: Schema) -> Matrix:
    """Dense or sparse, as the schema says."""
    if schema.sparse:
        return csr_array(features)
    if isinstance(features, csr_array):
        check_memory(source, 8 * features.shape[0] * features.shape[1])
        return features.toarray()
    return np.ascontiguousarray(features)


def _label_columns(source: str, words: Words, labels: tuple[str, ...]) -> dict[str, np.ndarray | Words]:
    """A 0/1 column for each label in lists such as `1,4`."""
    owners, parts = zip(*((code, part) for code, word in enumerate(words.values) for part in word.split(",")))
    spellings, codes = np.unique(parts, return_inverse=True)
    listed = Words(spellings.tolist(), codes)
    labels = labels or distinct_words(listed)[0]
    check_count(source, len(labels), MAX_CLASSES, "labels", "Keep the commonest.")
    places = match_words(listed, labels)
    members = np.zeros((len(labels), len(words.values)))
    members[places[places >= 0].astype(int), np.array(owners)[places >= 0]] = 1
    return {label: member[words.codes] for label, member in zip(labels, members)} if any(words.values) else {}
