"""Which files are meant, and what each is labelled."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path

from pcv.data.spelling import WORD_GAPS
from pcv.errors import InputError
from pcv.studies.vibration.settings import Labelled

_ENDINGS = re.compile(r"(\.[a-z]\w{0,3})?(\.(gz|bz2|xz|zip))?$", re.I)


def labelled_files(given: Sequence[Labelled]) -> tuple[Labelled, ...]:
    """Single files, each with its label."""
    if not given:
        raise InputError("give the RECORDINGS, as FILE or LABEL=FILE, or a --config file that names them")
    found: list[Labelled] = []
    named_after: dict[str, Path] = {}
    for label, pattern in given:
        for path in _matches(pattern):
            if path.is_dir():
                found += [(label or path.resolve().name, file) for file in _files_in(path)]
                continue
            name = _ENDINGS.sub("", path.name, count=1)
            if not label and (twin := named_after.setdefault(name, path)).parent.resolve() != path.parent.resolve():
                raise InputError(
                    f"{twin} and {path} would both be labelled {name!r}. Give each as LABEL=FILE, or give the folders"
                    " to label the files by those."
                )
            found.append((label or name, path))
    for label, path in found:
        if label.casefold() in WORD_GAPS:
            raise InputError(f"{path} would be labelled {label!r}, which marks a gap. Give it as LABEL=FILE.")
    return tuple(found)


def _matches(pattern: Path) -> list[Path]:
    """A shell leaves the pattern in LABEL=*.csv alone, and a config file has no shell."""
    if pattern.exists():
        return [pattern]
    if matches := sorted(glob.glob(str(pattern))):  # noqa: PTH207, as Path.glob takes no absolute pattern
        return list(map(Path, matches))
    raise InputError(f"Can't read {pattern}: there is no such file.")


def _files_in(folder: Path) -> list[Path]:
    if files := sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")):
        return files
    raise InputError(f"{folder} holds no files. Give the folders that hold the recordings, one for each label.")
