"""Reads the training files into sensors, and into one dataset of all their features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os.path import commonpath
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcv.data.dataset import Column, Dataset, Schema
from pcv.data.examples import example
from pcv.data.numbered import Numbered, in_form
from pcv.data.options import Roles
from pcv.data.spelling import counted
from pcv.data.table import TARGET_NAMES
from pcv.data.targets import copies_of_target
from pcv.errors import InputError
from pcv.studies.fusion.files import SensorFile, check_same_cases, first_difference, is_present, open_files
from pcv.studies.fusion.labels import Labels, columns_named, columns_of, read_labels, without_target
from pcv.studies.fusion.settings import FusionSettings
from pcv.studies.variables import features_of, find_groups, variable_names


@dataclass(frozen=True)
class Sensor:
    name: str
    schema: Schema  # of its file
    in_file: tuple[int, ...]  # its features there
    in_dataset: tuple[int, ...]
    present: np.ndarray  # by the dataset's row


@dataclass(frozen=True)
class Readings:
    name: str
    dataset: Dataset
    sensors: list[Sensor]
    cases: np.ndarray  # each row's place in the files
    runs: np.ndarray  # numbers the stretches of rows over which the labels stay the same


class _Source(NamedTuple):
    file: SensorFile
    read: Dataset  # its features, without a target


def read_sensors(settings: FusionSettings) -> Readings:
    files, labels = _open(settings)
    sources = [_Source(file, _read_features(file, labels, settings)) for file in files]
    unlearned = {file: set(file.table.columns) - set(variable_names(read.schema)) for file, read in sources}
    check_same_cases(
        {
            file: names - set(columns_of(file.table, settings.drop))
            for file, names in ({labels.file: set(labels.file.table.columns)} | unlearned).items()
        }
    )
    sensors: list[Sensor] = []
    columns: list[Column] = []
    blocks, notes = [], list(labels.dataset.notes)
    for name, (file, read), features in _layout(sources, settings):
        blocks.append(file.by_case(read.features[:, features])[labels.cases])
        present, names = is_present(read.schema, features, blocks[-1]), read.schema.feature_names()
        places = tuple(range(len(columns), len(columns) + len(features)))
        sensors.append(Sensor(name, read.schema, features, places, present))
        columns += [Column(f"{name}: {names[feature]}") for feature in features]
        notes += [f"{file.path.name}: {note}" for note in read.notes]
        if not present.all():
            notes.append(f"Sensor {name} is missing in {counted(int((~present).sum()), 'row')}, and left out there.")
    if settings.example:
        notes.insert(0, example(settings.example).note)
    dated = (read.times[labels.cases] for file, read in sources if read.times is not None and len(read) == file.cases)
    dataset = replace(
        labels.dataset,
        features=np.ascontiguousarray(np.hstack(blocks)),
        schema=replace(labels.dataset.schema, width=len(columns), columns=tuple(columns)),
        times=next(dated, None) if labels.dataset.times is None else labels.dataset.times,
    )
    dataset = replace(dataset, notes=(*dict.fromkeys(notes), *copies_of_target(dataset)))
    name = settings.example or (files[0].path.name if len(files) == 1 else f"{len(files)} sensors")
    return Readings(name, dataset, sensors, labels.cases, _runs(labels, own_file=labels.file not in files))


def _open(settings: FusionSettings) -> tuple[list[SensorFile], Labels]:
    """The files that hold features, and the labels."""
    if bool(settings.example) == bool(settings.files):
        raise InputError("give a file per sensor, or else --sensors with one file or an --example")
    paths = [example(settings.example).path] if settings.example else list(settings.files)
    places = [path.resolve() for path in paths]
    if twice := [path for path, place in zip(paths, places) if places.count(place) > 1]:
        raise InputError(f"{twice[0]} is given twice. Give each sensor's file once.")
    apart = [settings.labels] if settings.labels and settings.labels.resolve() not in places else []
    files = open_files([*paths, *apart], settings.dialect)
    if settings.labels:
        holder = files[-1 if apart else places.index(settings.labels.resolve())]
    else:
        holder = next((file for file in files if columns_of(file.table, settings.target or TARGET_NAMES)), files[0])
    labels, files = read_labels(holder, settings), files[: len(paths)]
    if len(files) > 1 and not isinstance(holder.rows, Numbered) and set(holder.table.columns) <= set(labels.used):
        files = [file for file in files if file is not holder]
    for name in settings.drop:
        if not any(columns_of(file.table, [name]) for file in files):
            files[0].table.select([name], "--drop")  # which says what is wrong
    return files, labels


def _read_features(file: SensorFile, labels: Labels, settings: FusionSettings) -> Dataset:
    table, known = file.table, labels.dataset.schema
    if isinstance(file.rows, Numbered):
        read = file.rows.for_training(Roles(kind="classes"))
        schema = replace(read.schema, sparse=False, labels=known.labels)
        return Dataset(in_form(table.source, read.features, schema), None, schema)
    if file is labels.file or (table.has_header and labels.file.table.has_header):
        used, target = (columns_named(table, names) for names in (labels.used, known.target))
    else:  # without names, the target is here too if a column in its place is the same
        pairs = zip(columns_of(table, settings.target), known.target)
        used = target = [own for own, name in pairs if not first_difference(file, own, labels.file, name)]
    read = without_target(table, Roles(drop=(*used, *columns_of(table, settings.drop))))
    own_target = tuple(target) if len(known.target) == 1 else ()
    return replace(read, schema=replace(read.schema, kind="classes", labels=known.labels, target=own_target))


def _layout(sources: list[_Source], settings: FusionSettings) -> Iterator[tuple[str, _Source, tuple[int, ...]]]:
    """Each sensor's name, file and features."""
    if (len(sources) > 1) == bool(settings.sensors) or len(settings.sensors) == 1:
        raise InputError(
            'fusion needs two sensors or more: a file for each, or one file with --sensors "heat=1-4;noise=5-9"'
        )
    if settings.sensors:
        file, read = sources[0]
        for name, variables in find_groups(read.schema, str(file.path), settings.sensors, "--sensors").items():
            yield name, sources[0], features_of(read.schema, variables)
    else:
        for name, source in zip(_names([file.path.absolute() for file, _ in sources]), sources):
            yield name, source, tuple(range(source.read.schema.width))


def _names(paths: list[Path]) -> list[str]:
    """The shortest part of their paths that tells the files apart."""
    root = commonpath(paths)
    spellings = (
        [path.name.split(".")[0] for path in paths],
        [path.stem for path in paths],
        [path.parent.name for path in paths],
        [str(path.relative_to(root)) for path in paths],
    )
    return next(names for names in spellings if len(set(names)) == len(names))


def _runs(labels: Labels, own_file: bool) -> np.ndarray:
    """A file of labels alone describes the conditions more finely than the classes do."""
    table, changes = labels.file.table, np.diff(labels.dataset.truth) != 0
    if own_file:
        rows = np.searchsorted(labels.file.places, labels.cases)
        for name in table.columns:
            own = np.diff(table.words(name).codes[rows]) != 0
            changes |= own & (own.mean() < 0.5)  # an id or a measurement changes all the time
    return np.concatenate([[0], np.cumsum(changes)])
