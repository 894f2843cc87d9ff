"""The whole job of `pcv extract-features`: read, cut into windows, describe each, and write the table."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pywt

from pcv.data.digest import digest
from pcv.data.files import replacing, write_csv
from pcv.data.limits import check_memory, check_shape
from pcv.data.options import GROUP_COLUMN, OWN_PREFIX
from pcv.data.spelling import counted, listing
from pcv.errors import InputError
from pcv.run.values import suggestion
from pcv.search.session import Session
from pcv.studies.vibration import features, lempel_ziv, windows
from pcv.studies.vibration.channels import Recording, read_recordings
from pcv.studies.vibration.features import Extract, Recipe
from pcv.studies.vibration.files import labelled_files
from pcv.studies.vibration.settings import ExtractionSettings
from pcv.studies.vibration.windows import Windows

TABLE = "features.csv"
_SAMPLES_A_TASK = 2**19
_BYTES_A_CELL = 150  # while the table is spelled out


def run(settings: ExtractionSettings, session: Session) -> dict[str, Any]:
    session.executor.preload([features.__name__])
    recipe, step = _recipe(settings), settings.step or settings.window
    settings = replace(settings, recordings=labelled_files(settings.recordings), step=step)
    _check_output(settings)
    labels, paths = zip(*settings.recordings)
    recordings = read_recordings(paths, settings.channels, settings.dialect)
    channels, per_label = list(recordings[0].samples), Counter(labels)
    cuts, notes = zip(
        *(
            _cut(recording, recipe.window, step, settings.stretches or windows.stretches_for(per_label[label]))
            for label, recording in zip(labels, recordings)
        )
    )
    names = [f"{channel}_{name}" for channel in channels for kind in recipe.names().values() for name in kind]
    rows = sum(len(cut.starts) for cut in cuts)
    check_shape("The table of features", rows, len(names))
    check_memory("The table of features", _BYTES_A_CELL * rows * len(names))

    session.open(settings, "features", {"set of recordings": digest(labels, channels, _fingerprints(recordings))})
    session.note(*(note for each in recordings for note in each.notes), *(note for each in notes for note in each))
    session.progress.say(
        f"{counted(len(recordings), 'recording')} of {counted(len(per_label), 'label')}, {listing(channels)}: "
        f"{counted(rows, 'window')} of {recipe.window:,} samples."
    )
    values = _extract(session, recordings, cuts, recipe)
    table = _write(session, settings, cuts, dict(zip(names, values.T)))
    summary = {
        "rows": rows,
        "features": len(names),
        "labels": list(per_label),
        "channels": channels,
        "columns": recipe.names(),
        **{name: getattr(settings, name) for name in ("window", "step", "wavelet", "levels", "slices")},
        "recordings": [
            {
                "file": str(recording.path),
                "label": label,
                "channels": list(recording.originals.values()),
                "samples": len(recording),
                "windows": len(cut.starts),
                "groups": len(np.unique(cut.stretches)),
            }
            for label, recording, cut in zip(labels, recordings, cuts)
        ],
    }
    return summary | {"result": _result_lines(summary, table)}


def _recipe(settings: ExtractionSettings) -> Recipe:
    wavelet, known = settings.wavelet.lower(), pywt.wavelist(kind="discrete")
    if wavelet not in known:
        raise InputError(f"--wavelet: {settings.wavelet!r} is unknown. {suggestion(wavelet, known)}")
    if settings.features != ("lempel-ziv",):
        if settings.levels > (most := pywt.dwt_max_level(settings.window, wavelet)):
            raise InputError(
                f"a window of {settings.window} samples has room for {counted(most, 'level')} of {wavelet}, not"
                f" {settings.levels}. Use a longer --window, or fewer --levels."
            )
        if settings.slices > settings.window:
            raise InputError(f"a window of {settings.window} samples can't have {settings.slices} --slices")
    return Recipe(settings.window, settings.features, wavelet, settings.levels, settings.slices)


def _check_output(settings: ExtractionSettings) -> None:
    """`-o *.csv`, with the table's name forgotten, must not cost a recording."""
    if not (output := settings.output) or not output.is_file():
        return
    if any(output.samefile(path) for _, path in settings.recordings):
        raise InputError(f"--output {output} is among the recordings. Leave it out, or give another name.")
    with output.open("rb") as file:
        header = file.readline()
    if header and GROUP_COLUMN.encode() not in header and not settings.overwrite:
        raise InputError(f"{output} is no table of features, and would be lost. Give another name, or add --overwrite.")


def _cut(recording: Recording, window: int, step: int, stretches: int) -> tuple[Windows, list[str]]:
    known = np.all([np.isfinite(values) for values in recording.samples.values()], axis=0)
    first, length = int(known.argmax()), len(np.trim_zeros(known))  # empty rows at either end cost no window
    if length < window:
        raise InputError(
            f"{recording.path} has {counted(length, 'sample')}, and a window takes {window:,}. Use a shorter"
            " --window, or leave the file out."
        )
    every, gaps = windows.cut(length, window, step, stretches), first + np.flatnonzero(~known[first : first + length])
    whole = every._replace(starts=first + every.starts).without(gaps, window)
    if not (lost := len(every.starts) - len(whole.starts)):
        return whole, []
    where = f"{counted(len(gaps), 'sample')} missing, from sample {gaps[0] + 1:,} on"
    if not len(whole.starts):
        raise InputError(
            f"{recording.path} has a gap in every window ({where}). Fill them in, or use other --channels."
        )
    return whole, [f"Left out {counted(lost, 'window')} of {recording.path}, which has {where}."]


def _fingerprints(recordings: Sequence[Recording]) -> list[str]:
    seen: dict[str, Recording] = {}
    for recording in recordings:
        if (twin := seen.setdefault(digest(*recording.samples.values()), recording)) is not recording:
            raise InputError(
                f"{twin.path} and {recording.path} hold the same samples, which would both train and test a model."
                " Leave one out."
            )
    return list(seen)


def _extract(session: Session, recordings: Sequence[Recording], cuts: Sequence[Windows], recipe: Recipe) -> np.ndarray:
    """A row for each window, with the channels side by side."""

    def tasks(samples: np.ndarray, starts: np.ndarray) -> list[Extract]:
        runs = np.split(starts, np.flatnonzero(np.diff(np.arange(len(starts)) * recipe.window // _SAMPLES_A_TASK)) + 1)
        return [Extract(samples[run[0] : run[-1] + recipe.window], run - run[0], recipe) for run in runs]

    by_channel = [
        [task for recording, cut in zip(recordings, cuts) for task in tasks(recording.samples[channel], cut.starts)]
        for channel in recordings[0].samples
    ]
    if "lempel-ziv" in recipe.features:
        session.executor.prepare(lempel_ziv.warm_up, lempel_ziv.is_compiled)
    results = session.run([task for tasks in by_channel for task in tasks], "features", solver=False)
    return np.hstack(np.split(np.concatenate([result["features"] for result in results]), len(by_channel)))


def _write(session: Session, settings: ExtractionSettings, cuts: Sequence[Windows], columns: dict[str, Any]) -> Path:
    counts = [len(cut.starts) for cut in cuts]
    labels, paths = zip(*settings.recordings)
    recording = np.repeat(np.arange(len(cuts)), counts)
    stretch = np.concatenate([cut.stretches for cut in cuts])
    table = session.folder.file(TABLE)
    write_csv(
        table,
        {"label": np.repeat(labels, counts)}
        | columns
        | {
            GROUP_COLUMN: np.unique(recording * (stretch.max() + 1) + stretch, return_inverse=True)[1] + 1,
            f"{OWN_PREFIX}file": np.repeat([path.name for path in paths], counts),
            f"{OWN_PREFIX}start": np.concatenate([cut.starts for cut in cuts]) + 1,
        },
    )
    if settings.output:
        with replacing(settings.output) as draft:
            draft.write_bytes(table.read_bytes())
    return settings.output or table


def _result_lines(summary: dict[str, Any], table: Path) -> list[str]:
    lines = [f"Wrote {table}: {counted(summary['rows'], 'window')} with {counted(summary['features'], 'feature')}."]
    for label in summary["labels"]:
        own = [each for each in summary["recordings"] if each["label"] == label]
        count, groups = (sum(each[name] for each in own) for name in ("windows", "groups"))
        lines.append(
            f"  {listing([label])}: {counted(count, 'window')} in {counted(groups, 'group')},"
            f" from {counted(len(own), 'recording')}"
        )
    if any(each["groups"] > 1 for each in summary["recordings"]):
        lines.append(
            "Folds will hold out stretches of a recording, so scores tell how well these recordings are told apart."
            f" With {windows.GROUPS_A_LABEL} recordings of each label, they hold out whole ones."
        )
    if len(summary["labels"]) > 1:
        lines.append("Next: " + ", or ".join(f"pcv {each} {shlex.quote(str(table))}" for each in ("tune", "compare")))
    return lines
