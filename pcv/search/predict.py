"""`pcv predict` for a run that holds one model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pcv.cluster.launcher import usual_threads
from pcv.data.dataset import Dataset
from pcv.data.options import Dialect
from pcv.data.spelling import counted
from pcv.errors import InputError
from pcv.run.folder import SUMMARY, read_json
from pcv.search.choices import class_number
from pcv.search.inputs import read_for_model
from pcv.search.metrics import Metric
from pcv.search.outputs import Columns, evaluate
from pcv.svm.model import Model


@dataclass(frozen=True)
class PredictOptions:
    dialect: Dialect = Dialect()
    keep: tuple[str, ...] = ()
    threshold: float | None = None
    normal: str | None = None


@dataclass(frozen=True)
class Prediction:
    columns: Columns
    notes: tuple[str, ...] = ()


def only_file(files: Sequence[Path]) -> Path:
    if len(files) != 1:
        raise InputError(f"this run predicts from one file, and got {len(files)}")
    return files[0]


def with_kept(kept: Columns, columns: Columns) -> Columns:
    """The user's columns first, renamed where pcv has one of the same name."""
    return {f"{name} (kept)" if name in columns else name: values for name, values in kept.items()} | columns


def predict(folder: Path, files: Sequence[Path], options: PredictOptions) -> Prediction:
    model = Model.load(folder / "model.h5").narrowed()
    dataset, kept = read_for_model(only_file(files), model.schema, options.dialect, options.keep)
    prediction = predict_rows(model, read_json(folder, SUMMARY), dataset, options)
    return Prediction(with_kept(kept, prediction.columns), prediction.notes)


def predict_rows(model: Model, summary: dict[str, Any], dataset: Dataset, options: PredictOptions) -> Prediction:
    positive = model.schema.labels.index(summary["positive"]) if summary.get("positive") else None
    metric, notes = Metric(model.schema.kind, summary["metric"], positive), dataset.notes
    columns, scores = evaluate(model, metric, dataset, usual_threads())
    if options.threshold is not None:
        columns |= _warnings(model, summary, columns, options.threshold, options.normal)
    if scores:
        rows = counted(scores["rows"], "row")
        notes += (f"Against the file's own target, {metric.name} is {scores['score']:.6g} on {rows}.",)
    return Prediction(columns, notes)


def _warnings(model: Model, summary: dict[str, Any], columns: Columns, threshold: float, normal: str | None) -> Columns:
    """For a row that is classed normal although a fault is likely enough, the likeliest fault."""
    labels = model.schema.labels
    if not len(model.sigmoids) or model.schema.kind != "classes":
        raise InputError("--threshold needs classes that were tuned with --probability")
    named = normal or next((label for label in labels if label.casefold() == "normal"), None)
    number = class_number(labels, named, "--normal") if named else int(np.argmax(summary["class_rows"]))
    chances = np.array([columns[f"probability_{label}"] for label in labels])
    fault = 1 - chances[number]
    chances[number] = -1
    flagged = (columns["prediction"] == labels[number]) & (fault >= threshold)
    return {
        "fault_probability": fault,
        "warning": np.where(flagged, np.array(labels, object)[chances.argmax(axis=0)], ""),
    }
