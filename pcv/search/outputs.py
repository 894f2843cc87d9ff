"""Predictions and models, as the files and columns that users see."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from pcv.data.blocks import blocks
from pcv.data.dataset import Dataset, Schema
from pcv.data.files import write_csv
from pcv.run.folder import Folder
from pcv.search import compound
from pcv.search.inputs import labelled_rows
from pcv.search.metrics import Metric
from pcv.search.session import Session
from pcv.search.sums import class_sums, sums_of
from pcv.svm import libsvm_files
from pcv.svm.model import Model
from pcv.svm.probability import probabilities

Columns = dict[str, Any]

_SHORTEST_BLOCK, _LONGEST_BLOCK = 1024, 16384  # rows: worth a thread, and soon over after Ctrl-C


def spelled(schema: Schema, target: np.ndarray) -> np.ndarray:
    """In the user's own labels or units. Several labels are joined by +, and an unknown class is empty."""
    if schema.kind == "quantity":
        return target
    if schema.kind == "classes":
        return np.array([*schema.labels, None], object)[np.nan_to_num(target, nan=-1).astype(np.int64)]
    combinations, which = np.unique(target > 0, axis=0, return_inverse=True)
    return np.array(["+".join(np.array(schema.labels)[row]) for row in combinations], object)[which]


def prediction_columns(schema: Schema, predicted: np.ndarray, chances: np.ndarray | None = None) -> Columns:
    """`prediction`; then a 0/1 column for each of several labels or faults; then the probabilities."""
    columns: Columns = {"prediction": spelled(schema, predicted)}
    if schema.kind == "multilabel" or compound.is_compound(schema):
        single = predicted if schema.kind == "multilabel" else compound.faults(schema)[predicted.astype(np.int64)]
        names = compound.as_read(schema).labels
        columns |= {f"prediction_{name}": column.astype(np.int64) for name, column in zip(names, single.T)}
    if chances is not None:
        columns |= {f"probability_{label}": column for label, column in zip(schema.labels, chances.T)}
    return columns


def evaluate(model: Model, metric: Metric, dataset: Dataset, threads: int) -> tuple[Columns, dict[str, Any] | None]:
    """The prediction columns; and the score, count and metrics of the rows that have a target, if any do."""
    scheme, known, calibrated = model.scheme, labelled_rows(dataset), len(model.sigmoids) > 0
    # Many classes have so many pairs that only a block of their decision values fits the memory.
    by_votes = scheme.pairwise and scheme.machines > 1 and metric.name != "auc"

    def answer(rows: slice) -> tuple[np.ndarray, ...]:
        decisions, nothing = model.decide(dataset.features[rows]), np.empty(0)
        chances = probabilities(scheme, model.sigmoids, decisions) if calibrated else nothing
        return scheme.decode(decisions), chances, nothing if by_votes else decisions

    share = min(max(-(-len(dataset) // threads), _SHORTEST_BLOCK), _LONGEST_BLOCK)
    with ThreadPoolExecutor(threads) as pool:
        answers = pool.map(answer, blocks(len(dataset), scheme.machines, share))
        predicted, chances, decisions = map(np.concatenate, zip(*answers))
    columns = prediction_columns(model.schema, predicted, chances if calibrated else None)
    if not len(known):
        return columns, None
    truth = dataset.truth[known]
    if by_votes:
        metrics = metric.all_of(class_sums(truth, predicted[known], scheme.classes))
    else:
        metrics = metric.all_of(sums_of(scheme, truth, decisions[known], truth[0]))
    return columns, {"score": float(metrics[metric.name]), "rows": len(known), "metrics": metrics}


def score_test(
    session: Session, model: Model, metric: Metric, test: Dataset, rows: np.ndarray
) -> dict[str, Any] | None:
    """Writes test_predictions.csv, and gives the summary's `test`. `rows` are the test's rows in their file."""
    columns, scores = evaluate(model, metric, test, session.executor.workers // session.executor.ranks)
    actual = {"row": rows + 1, "actual": spelled(test.schema, test.truth)}
    write_csv(session.folder.file("test_predictions.csv"), actual | columns)
    return scores


def save_model(folder: Folder, model: Model) -> list[str]:
    """Writes model.h5, and LIBSVM's files where they can hold the model. Gives notes on where they can't."""
    model.save(folder.file("model.h5"))
    if not libsvm_files.has_libsvm_form(model):
        return ["LIBSVM's format holds only one-against-one voting, so there is no model.libsvm: use `pcv predict`."]
    libsvm_files.write_model(folder.file("model.libsvm"), model)
    if not libsvm_files.has_range_form(model):
        return ["svm-scale has no rank scaling, so there is no scale.range: use `pcv predict`."]
    libsvm_files.write_range(folder.file("scale.range"), model)
    return []
