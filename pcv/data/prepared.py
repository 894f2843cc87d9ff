"""Files that `pcv prepare` wrote, used for training or beside a trained model."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from pcv.data.dataset import Dataset, Schema
from pcv.data.files import replacing
from pcv.data.hdf5 import holds_dataset, read_dataset, write_dataset
from pcv.data.numbered import Numbered
from pcv.data.options import Roles
from pcv.data.source import Source, unless_damaged
from pcv.data.spelling import Words, listing
from pcv.data.table import Table, typed
from pcv.data.targets import other_notes, read_target
from pcv.errors import InputError


def write_prepared(path: Path, dataset: Dataset, roles: Roles) -> None:
    import h5py

    # Through a Python file, a full disk is an ordinary OSError.
    with replacing(path) as draft, draft.open("wb+") as stream, h5py.File(stream, "w", locking=False) as file:
        write_dataset(file, dataset)
        file["roles"] = json.dumps(asdict(roles))


def read_prepared(source: Source, roles: Roles) -> Dataset | None:
    """None for any other file. Its columns already have their roles, so `roles` may only repeat them."""
    if source.format != "hdf5":
        return None
    import h5py

    with unless_damaged(source.path), h5py.File(source.stream(), "r", locking=False) as file:
        if not holds_dataset(file):
            return None
        dataset = read_dataset(file)
        settled = json.loads(file["roles"][()]) if "roles" in file else {}
    for role, wanted in json.loads(json.dumps(asdict(replace(roles, kind=None)))).items():
        if wanted and wanted != settled.get(role) and (role, wanted) != ("target", list(dataset.schema.target)):
            raise InputError(
                f"{source.path} is prepared, so its choice of {role} columns is settled (the target is"
                f" {listing(dataset.schema.target) or 'the label'}). Leave the option out, or prepare the source again."
            )
    if roles.kind in (None, dataset.schema.kind) or (roles.kind, dataset.schema.kind) == ("classes", "multilabel"):
        return dataset
    table = _target_table(str(source.path), dataset)
    target = read_target(table, list(table.columns), roles.kind)
    schema = replace(dataset.schema, kind=target.kind, labels=target.labels)
    notes = (*target.notes, *other_notes(dataset.notes))
    return replace(dataset, target=target.values, schema=schema, notes=notes)


def _target_table(source: str, dataset: Dataset) -> Table:
    schema, lines = dataset.schema, np.arange(1, len(dataset) + 1)
    names = schema.labels if schema.kind == "multilabel" else schema.target or ("label",)
    if schema.kind != "classes":
        return Table(source, dict(zip(names, dataset.truth.reshape(len(lines), -1).T)), lines, line_word="row")
    # A test's rows may lack their class, or have one that the model doesn't know (−1).
    codes = np.nan_to_num(dataset.truth, nan=-2).astype(int) % (len(schema.labels) + 2)
    words = Words([*schema.labels, "", "(unknown)"], codes).take(lines - 1)
    spelled = np.array(words.tolist(), object)
    return Table(
        source, {names[0]: typed(words, None)}, lines, reread=lambda _, count: spelled[:count], line_word="row"
    )


def restored(source: str, dataset: Dataset, like: Schema) -> Table | Numbered:
    """The columns that the file was prepared from, to be matched with those of another."""
    schema, targets = dataset.schema, _target_table(source, dataset)
    if not schema.columns:
        numbered = Numbered.from_matrix(source, csr_array(dataset.features), targets.columns)
        return replace(numbered, extent=(1 + like.first_index - schema.first_index, schema.width))
    blocks = np.split(dataset.features, np.cumsum([len(column.categories) or 1 for column in schema.columns]), axis=1)
    columns = dict(targets.columns)
    for column, block in zip(schema.columns, blocks):
        codes = np.where(block.any(axis=1), block.argmax(axis=1), len(column.categories))
        columns[column.name] = Words([*column.categories, ""], codes) if column.categories else block[:, 0]
    return Table(source, columns, targets.lines, schema.has_header, schema.target, line_word="row")
