"""The settings of `pcv fuse`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pcv.run import values
from pcv.run.settings import one_of, setting
from pcv.run.tune_settings import TuneSettings
from pcv.studies.column_groups import ColumnGroups, groups_setting


def _paths(value: Any) -> tuple[Path, ...]:
    return tuple(map(values.path, [value] if isinstance(value, str | Path) else value))


def _condition(value: Any) -> str:
    if "=" not in str(value):
        raise ValueError("write COLUMN=VALUE, such as stable=yes")
    return str(value)


@dataclass(frozen=True, kw_only=True)
class FusionSettings(TuneSettings):
    """Tune one SVM per sensor, and combine their evidence by Dempster's rule.

    Give a file per sensor, with the same rows in the same order, or one file and --sensors. Every sensor, one SVM
    on all columns and the fusion are scored on folds that their tuning never saw.
    """

    command: ClassVar[str] = "fuse"
    unused: ClassVar[tuple[str, ...]] = (
        *("data", "test", "epsilon", "nested", "multiclass", "tree", "probability", "no_refit", "dry_run"),
    )

    files: tuple[Path, ...] = setting((), "The sensors' files.", _paths, role="input", argument="many")
    sensors: ColumnGroups = groups_setting("The sensors, as groups of one file's columns.")
    labels: Path | None = setting(
        None, "The file with the target. [default: the first that has it]", values.path, "FILE", role="input"
    )
    target: tuple[str, ...] = setting(
        (), "The column of classes; with several, each combination is a class.", values.names, "COLUMNS", role="input"
    )
    where: str | None = setting(None, "Use only the rows whose labels' file says so.", _condition, "COLUMN=VALUE")
    neighbours: str | None = one_of(
        None, "Whether consecutive rows share a fold. [default: together if they are near-copies]", "together", "apart"
    )
    preset: str | None = one_of(None, "Masses from votes, with every sensor fully trusted.", "paper")
