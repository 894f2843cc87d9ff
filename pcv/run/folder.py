"""The run folder: its name, whose job it holds, and its small files."""

import json
import math
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from pcv.data.digest import digest
from pcv.data.files import replacing
from pcv.errors import InputError
from pcv.run.lock import Lock
from pcv.run.settings import JobSettings

Summary = dict[str, Any]  # what summary.json holds

FORMAT = 1
JOB = "job.json"
CONFIG = "config.toml"
SUMMARY = "summary.json"
_KEPT = Path("work", "inputs")
# What any job may write. A study's further files are listed in job.json.
_USUAL_FILES = {
    *(CONFIG, SUMMARY, "progress.json", "journal.jsonl", "work", "data.h5", "results.csv", "held_out.csv"),
    *("model.h5", "model.libsvm", "scale.range", "report.html", "figures"),
}


def _finite(value: Any) -> Any:
    """JSON has no NaN, and knows no numpy."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(_finite(content), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(folder: Path, name: str) -> dict[str, Any]:
    """One of a run's JSON files, which must be there."""
    if not (folder / JOB).is_file():
        wanted = (
            f"its folder, {folder.parent}" if (folder.parent / JOB).is_file() else "the folder that a pcv job wrote"
        )
        raise InputError(f"{folder} is not a run folder: it has no {JOB}. Give {wanted}.")
    try:
        content: dict[str, Any] = json.loads((folder / name).read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise InputError(f"{folder} has no {name} yet. Run the job's command again to finish it.") from None
    except ValueError as error:
        raise InputError(f"{folder / name} is damaged: {error}") from None
    if content.get("format", FORMAT) > FORMAT:
        raise InputError(f"{folder} has format {content['format']}, from a newer pcv. Upgrade pcv to open it.")
    return content


def _differences(held: dict[str, Any], wanted: dict[str, Any]) -> list[str]:
    if held["command"] != wanted["command"]:
        return [f"it is a job of `pcv {held['command']}`"]
    old, new = held["settings"], wanted["settings"]
    found = [
        f"--{name} was {old.get(name, 'not given')} and is now {new.get(name, 'not given')}"
        for name in sorted(old.keys() | new.keys())
        if old.get(name) != new.get(name)
    ]
    for name, values in held["grid"].items():
        if lost := [value for value in values if value not in wanted["grid"].get(name, [])]:
            found.append(f"its grid has --{name} {','.join(f'{value:g}' for value in lost)}, which this one lacks")
    # A further input, which can only be a test, spoils no result.
    return found + [
        f"the {name} has changed" for name, was in held["inputs"].items() if was != wanted["inputs"].get(name)
    ]


def _identity(settings: JobSettings, inputs: Mapping[str, str]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "command": settings.command,
        "settings": settings.stored("job"),
        "grid": settings.stored("grid"),
        "inputs": dict(inputs),
    }


def check_available(settings: JobSettings, inputs: Mapping[str, str]) -> None:
    """Refuses an --out that holds another job, or files that this one would replace."""
    folder = settings.out
    if folder and (folder / JOB).exists():
        differences = _differences(read_json(folder, JOB), _identity(settings, inputs))
        if differences and not settings.overwrite:
            raise InputError(
                f"{folder} holds another job: {'; '.join(differences)}. Give another --out, or add --overwrite."
            )
    elif folder and folder.is_dir():
        _check_unused(folder)


def _check_unused(folder: Path) -> None:
    if taken := [path.name for path in folder.iterdir() if path.name in _USUAL_FILES]:
        raise InputError(f"{folder} is not a run folder, and its {', '.join(taken)} would be lost. Give another --out.")


def _clear(folder: Path, further: list[str]) -> None:
    """Removes what the job here wrote, and nothing else."""
    for path in folder.iterdir():
        if path.name in {*_USUAL_FILES, *further}:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


class Folder:
    """A run folder that this job holds, from its opening to `close`."""

    def __init__(self, settings: JobSettings, name: str, inputs: Mapping[str, str], fleeting: Path | None) -> None:
        """`inputs` gives the fingerprint of each input, by a name such as "training data".

        The files in `fleeting` won't outlast the job, so it keeps copies.
        """
        self._job = _identity(settings, inputs)
        stem = re.sub(r"[^\w-]+", "-", name.split(".")[0]).strip("-")[:60]
        self.path = settings.out or Path(f"pcv-{stem}-{digest(json.dumps(self._job, sort_keys=True))[:8]}")
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"can't make the run folder {self.path}: {error.strerror}. Give another --out.") from None
        self._lock = Lock(self.path)
        try:
            check_available(replace(settings, out=self.path), inputs)
            self._take_over(settings)
            self._write_config(settings, fleeting)
        except BaseException:
            self.close()
            raise

    def _take_over(self, settings: JobSettings) -> None:
        held = read_json(self.path, JOB) if (self.path / JOB).exists() else None
        # A requeued batch job repeats its command, --overwrite and all, yet means to go on.
        requeued = os.environ.get("PCV_RESUMING") or int(os.environ.get("SLURM_RESTART_COUNT") or 0)
        self._job["files"] = []
        if held and settings.overwrite and (not requeued or _differences(held, self._job)):
            self._check_inputs_survive(settings, held["files"])
            _clear(self.path, held["files"])
        elif held:
            self._job["files"] = held["files"]
            if held["grid"] != self._job["grid"] and (self.path / SUMMARY).exists():
                write_json(self.path / SUMMARY, read_json(self.path, SUMMARY) | {"complete": False})
        write_json(self.path / JOB, self._job)

    def _write_config(self, settings: JobSettings, fleeting: Path | None) -> None:
        def spell(path: Path) -> Path:
            if path.parent != fleeting:
                return path.absolute()
            (self.path / _KEPT).mkdir(parents=True, exist_ok=True)
            with replacing(self.path / _KEPT / path.name) as draft:
                shutil.copyfile(path, draft)
            return _KEPT / path.name

        config = {"command": settings.command} | settings.stored("job", "grid", "input", spell=spell)
        with replacing(self.path / CONFIG) as draft:
            draft.write_text(tomli_w.dumps(config), encoding="utf-8")

    def _check_inputs_survive(self, settings: JobSettings, further: list[str]) -> None:
        doomed = {(self.path / name).resolve() for name in {*_USUAL_FILES, *further}}
        for source in settings.paths():
            if doomed & {source.resolve(), *source.resolve().parents}:
                raise InputError(f"--overwrite would delete {source}, which this job reads. Give another --out.")

    def file(self, name: str) -> Path:
        """The path for an output, which from now on counts as the job's own."""
        path = self.path / name
        if name not in _USUAL_FILES and name not in self._job["files"]:
            if path.exists():
                raise InputError(f"{path} is not from this job, and would be lost. Move it, or give another --out.")
            self._job["files"].append(name)
            write_json(self.path / JOB, self._job)
        return path

    def close(self) -> None:
        self._lock.release()
