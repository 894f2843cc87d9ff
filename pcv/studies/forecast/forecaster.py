"""What a run keeps in order to forecast: a model for each rival and step ahead, and the reach of their intervals."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from pcv.data.dataset import with_tuples
from pcv.run.folder import Folder, read_json, write_json
from pcv.studies.forecast import intervals
from pcv.studies.forecast.future import next_dates
from pcv.studies.forecast.rivals import RIVALS
from pcv.studies.forecast.series import Series
from pcv.studies.forecast.windows import Windows
from pcv.svm.model import Model

_DESCRIPTION = "forecaster.json"
_MODELS = "models"
_SETTLED_DAYS = 30  # fewer can't tell their own volatility


def forecast_columns(
    windows: Windows, series: Series, days: np.ndarray, answers: dict[str, np.ndarray], widths: np.ndarray
) -> dict[str, np.ndarray]:
    """The columns of forecast.csv from `forecast` on, for the rivals' answers on these days."""
    forecasts, alone = (windows.forecasts(series, days, answers[rival]) for rival in RIVALS)
    last = series.values[days]
    around = intervals.bounds(windows, last, forecasts, widths)
    return {"forecast": forecasts, **around, "univariate": alone, "no_change": last}


@dataclass(frozen=True)
class Forecaster:
    windows: Windows
    models: dict[str, list[Model]]  # by rival, then step ahead
    reaches: np.ndarray  # by step ahead and level
    volatility: float  # on the run's last day

    def ahead(self, series: Series) -> dict[str, np.ndarray]:
        """The rows of forecast.csv for the days after the series' last."""
        windows, steps = self.windows, len(self.reaches)
        window = windows.features(series)[-1:]
        answers = {rival: np.concatenate([each.predict(window) for each in self.models[rival]]) for rival in RIVALS}
        trust = min(1, len(series) / _SETTLED_DAYS)
        volatility = trust * intervals.volatility(windows, series)[-1] + (1 - trust) * self.volatility
        widths = self.reaches * (volatility * windows.unit(series)[-1])
        return {
            "date": next_dates(series.dates, steps),
            "horizon": np.arange(1, steps + 1),
            "actual": np.full(steps, np.nan),
            **forecast_columns(windows, series, np.full(steps, len(series) - 1), answers, widths),
        }

    def save(self, folder: Folder) -> None:
        folder.file(_MODELS).mkdir(exist_ok=True)
        for rival, models in self.models.items():
            for step, model in enumerate(models, 1):
                model.save(_model_path(folder.path, rival, step))
        description = {"windows": asdict(self.windows), "reaches": self.reaches, "volatility": self.volatility}
        write_json(folder.file(_DESCRIPTION), description)

    @classmethod
    def load(cls, folder: Path) -> "Forecaster":
        stored = read_json(folder, _DESCRIPTION)
        steps = range(1, len(stored["reaches"]) + 1)
        models = {rival: [Model.load(_model_path(folder, rival, step)) for step in steps] for rival in RIVALS}
        return cls(Windows(**with_tuples(stored["windows"])), models, np.array(stored["reaches"]), stored["volatility"])


def _model_path(folder: Path, rival: str, step: int) -> Path:
    return folder / _MODELS / f"{rival}-{step}.h5"
