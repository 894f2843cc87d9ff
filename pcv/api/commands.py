"""The commands that write a run folder. Their code is named, not imported, so that each loads only its own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    settings: str  # a JobSettings class
    run: str  # (settings, session) -> the summary, with the lines for standard output under "result"
    predict: str | None = None  # (folder, files, PredictOptions) -> Prediction


def _study(package: str, settings: str, predict: str | None = None) -> Command:
    return Command(f"pcv.studies.{package}.settings:{settings}", f"pcv.studies.{package}.study:run", predict)


_ONE_MODEL = "pcv.search.predict:predict"

COMMANDS = {
    "tune": Command("pcv.run.tune_settings:TuneSettings", "pcv.search.tune:run", _ONE_MODEL),
    "forecast": _study("forecast", "ForecastSettings", "pcv.studies.forecast.predict:predict"),
    "speedup": _study("speedup", "SpeedupSettings"),
    "select-features": _study("selection", "SelectionSettings", _ONE_MODEL),
    "fuse": _study("fusion", "FusionSettings", "pcv.studies.fusion.predict:predict"),
    "suggest-labels": _study("labelling", "LabellingSettings", _ONE_MODEL),
    "extract-features": _study("vibration", "ExtractionSettings"),
    "compare": _study("rivals", "ComparisonSettings"),
}
