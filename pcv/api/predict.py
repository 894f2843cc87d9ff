"""Predicts with whatever kind of run a folder holds."""

from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name

from pcv.api.commands import COMMANDS
from pcv.errors import InputError
from pcv.run.folder import JOB, read_json
from pcv.search.predict import Prediction, PredictOptions


def predict_files(folder: Path, files: Sequence[Path], options: PredictOptions) -> Prediction:
    command = read_json(folder, JOB)["command"]
    if (predictor := COMMANDS[command].predict) is None:
        raise InputError(f"{folder} is a run of `pcv {command}`, which keeps no model. Train one with `pcv tune`.")
    prediction: Prediction = resolve_name(predictor)(folder, files, options)
    return prediction
