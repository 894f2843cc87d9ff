"""`pcv predict` for a forecast's run: the days after the end of a newer file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pcv.data.spelling import counted, listing
from pcv.errors import InputError
from pcv.run.folder import CONFIG, SUMMARY, read_json
from pcv.search.predict import Prediction, PredictOptions, only_file
from pcv.studies.forecast.forecaster import Forecaster
from pcv.studies.forecast.future import usual_step
from pcv.studies.forecast.series import Series, read_series
from pcv.studies.forecast.settings import ForecastSettings
from pcv.studies.forecast.windows import Windows

_ALIKE = 3  # a few daily rows may lie a weekend apart


def predict(folder: Path, files: Sequence[Path], options: PredictOptions) -> Prediction:
    if options.keep or options.threshold is not None:
        raise InputError("--keep and --threshold don't apply to a forecast, whose rows lie after the file's end")
    path, forecaster, summary = only_file(files), Forecaster.load(folder), read_json(folder, SUMMARY)
    settings, windows = ForecastSettings.build({}, folder / CONFIG), forecaster.windows
    series = read_series(path, options.dialect, settings.price_columns, windows.target)
    _check_alike(path, series, windows, summary["dates"]["step_seconds"])

    notes, end = [*series.notes, summary["verdict"]], summary["dates"]["to"]
    if series.dates[-1] < np.datetime64(end):
        notes.append(f"The file ends before {end}, up to which the model has learned: this is no fair test of it.")
    columns = forecaster.ahead(series)
    del columns["actual"]
    return Prediction({"prediction" if name == "forecast" else name: columns[name] for name in columns}, tuple(notes))


def _check_alike(path: Path, series: Series, windows: Windows, step_seconds: float) -> None:
    if missing := [name for name in windows.columns if name not in series.columns]:
        raise InputError(f"{path} lacks {listing(missing)}, which the model learned from.")
    if len(series) < (least := max(windows.first_day + 1, 2)):
        raise InputError(f"{path} has {counted(len(series), 'date')}, and the model needs the last {least} or more.")
    step = usual_step(series.dates) / np.timedelta64(1, "s")
    if not 1 / _ALIKE <= step / step_seconds <= _ALIKE:
        raise InputError(
            f"the rows of {path} lie {step / 3600:g} hours apart, and those that the model learned from"
            f" {step_seconds / 3600:g}. Run `pcv forecast` on this file."
        )
