"""`pcv predict` for a fusion: whichever sensors are there give their evidence."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcv.data.blocks import in_blocks
from pcv.data.load import rows_like
from pcv.data.options import Dialect
from pcv.data.spelling import counted, listing
from pcv.data.table import Table
from pcv.errors import InputError
from pcv.run.folder import read_json
from pcv.search.predict import Prediction, PredictOptions, only_file, with_kept
from pcv.studies.fusion.evidence import Fused, Rule, dempster
from pcv.studies.fusion.files import SensorFile, check_same_cases, is_present, open_files
from pcv.studies.fusion.labels import columns_named, columns_of
from pcv.studies.variables import variable_names
from pcv.svm.model import Model, select

FUSION = "fusion.json"


def model_name(sensor: int) -> str:
    return f"sensor-{sensor + 1}.h5"


def predict(folder: Path, files: Sequence[Path], options: PredictOptions) -> Prediction:
    if options.threshold is not None:
        raise InputError("a fusion gives beliefs, not the probabilities that --threshold needs. Leave it out.")
    fusion = read_json(folder, FUSION)
    trust = {sensor["name"]: sensor["reliability"] for sensor in fusion["sensors"]}
    models = {name: Model.load(folder / model_name(number)) for number, name in enumerate(trust)}
    if fusion["one_file"]:
        paths, notes = dict.fromkeys(models, only_file(files)), []
    else:
        paths = _match(files, models, options.dialect)
        notes = [f"Took {path} for sensor {name}." for name, path in paths.items() if path.name.split(".")[0] != name]
    likes = {path: models[name].schema for name, path in paths.items()}
    opened = dict(zip(likes, open_files(list(likes), options.dialect, list(likes.values()))))
    check_same_cases({file: _bookkeeping(file, models) for file in opened.values()})
    heard = {
        name: _listen(opened[path], models[name])
        for name, path in paths.items()
        if not (fusion["one_file"] and _lacks(opened[path], models[name]))
    }
    if not heard:
        raise InputError(f"{files[0]} has the columns of none of the sensors, {listing(list(models))}.")
    first = next(iter(models.values()))
    rule = Rule(first.scheme, fusion["by_votes"])
    masses = [rule.masses(each.decisions, trust[name], each.present) for name, each in heard.items()]
    fused = dempster(masses, fusion["commonest"])
    columns = fused.columns(first.schema.labels) | {"sensors": np.sum([each.present for each in heard.values()], 0)}
    notes += _notes(list(models), heard, fused)
    return Prediction(with_kept(_kept(list(opened.values()), options.keep), columns), tuple(dict.fromkeys(notes)))


class _Heard(NamedTuple):
    """What a sensor says of each case."""

    decisions: np.ndarray
    present: np.ndarray
    truth: np.ndarray | None
    notes: tuple[str, ...]


def _by_name(file: SensorFile, model: Model) -> bool:
    return isinstance(file.rows, Table) and file.table.has_header and model.schema.has_header


def _lacks(file: SensorFile, model: Model) -> bool:
    return _by_name(file, model) and not _own_columns(file, model.narrowed())


def _listen(file: SensorFile, model: Model) -> _Heard:
    # Without names, the columns of one sensor could pass for another's, so the file must have them all.
    model = model.narrowed() if _by_name(file, model) else model
    read, _ = rows_like(file.rows, model.schema)
    features, used = file.by_case(read.features), model.columns if len(model.columns) else range(model.schema.width)
    return _Heard(
        in_blocks(len(features), model.schema.width, lambda rows: model.decide(features[rows])),
        is_present(model.schema, used, select(features, model.columns)),
        None if read.target is None else file.by_case(read.target),
        read.notes,
    )


def _notes(sensors: list[str], heard: dict[str, _Heard], fused: Fused) -> list[str]:
    notes = [note for each in heard.values() for note in each.notes]
    if absent := [name for name in sensors if name not in heard]:
        notes.append(f"Left out {counted(len(absent), 'missing sensor')}: {listing(absent)}.")
    for name, each in heard.items():
        if empty := int((~each.present).sum()):
            notes.append(f"Left out sensor {name} in {counted(empty, 'row')}, where it is empty.")
    if (truth := next((each.truth for each in heard.values() if each.truth is not None), None)) is not None:
        right = (fused.likeliest == truth)[~np.isnan(truth)]
        notes.append(f"Against the file's own target, accuracy is {right.mean():.6g} on {counted(len(right), 'row')}.")
    return notes


def _own_columns(file: SensorFile, model: Model) -> list[str]:
    return columns_named(file.table, variable_names(model.schema))


def _bookkeeping(file: SensorFile, models: dict[str, Model]) -> set[str]:
    """Its ids and labels: the columns that every sensor's training file had, and none learned from."""
    unlearned = (set(each.schema.file_columns) - set(variable_names(each.schema)) for each in models.values())
    return set(file.table.columns).intersection(*unlearned)


def _kept(files: list[SensorFile], keep: Sequence[str]) -> dict[str, np.ndarray]:
    kept = {}
    for wanted in keep:
        file = max(files, key=lambda file: (bool(columns_of(file.table, [wanted])), len(file.table)))
        for name in file.table.select([wanted], "--keep"):
            kept[name] = np.full(file.cases, "", object)
            kept[name][file.places] = file.table.text(name)
    return kept


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _match(files: Sequence[Path], models: dict[str, Model], dialect: Dialect) -> dict[str, Path]:
    """Each file's sensor: by NAME=FILE, the file's name or its header; or by order, if all are there."""
    shared = set.intersection(*map(_words, models))
    marks = {name: _words(name) - shared or _words(name) for name in models}

    def sensor_of(path: Path) -> tuple[str | None, Path]:
        name, _, rest = str(path).partition("=")
        if rest and name in models and not path.exists():
            return name, Path(rest)
        for text in (path.stem, str(path)):
            named = [name for name in models if marks[name] <= _words(text)]
            if len(named := [name for name in named if not any(marks[name] < marks[other] for other in named)]) == 1:
                return named[0], path
        [file] = open_files([path], dialect)
        headed = [name for name, model in models.items() if model.schema.has_header and file.table.has_header]
        fitting = [name for name in headed if len(_own_columns(file, models[name])) == len(models[name].schema.columns)]
        return fitting[0] if len(fitting) == 1 else None, path

    names, paths = zip(*map(sensor_of, files))
    if len(files) == len(models) and all(found in (None, name) for found, name in zip(names, models)):
        return dict(zip(models, paths))
    matched: dict[str, Path] = {}
    for name, path in zip(names, paths):
        if name is None or name in matched:
            raise InputError(
                f"can't tell which sensor {path} is from. Write NAME={path}, with a name from "
                f"{listing(list(models), 40)}."
            )
        matched[name] = path
    return {name: matched[name] for name in models if name in matched}
