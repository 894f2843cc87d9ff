"""The settings of `pcv select-features`."""

from dataclasses import dataclass
from typing import ClassVar

from pcv.run import values
from pcv.run.settings import one_of, setting
from pcv.run.tune_settings import TuneSettings
from pcv.studies.column_groups import ColumnGroups, groups_setting

MEASURE_NAMES = {"miv": "mean impact value", "influence": "influence"}


@dataclass(frozen=True, kw_only=True)
class SelectionSettings(TuneSettings):
    """Find the variables of DATA that matter, and tune a model on those alone.

    Variables are screened, then ranked by their effect on an SVM. The score comes from folds that neither the
    selection nor the tuning saw. Very uneven classes are balanced, and scored by balanced accuracy.
    """

    command: ClassVar[str] = "select-features"
    unused: ClassVar[tuple[str, ...]] = ("nested", "dry_run")

    top: int | None = setting(
        None, "How many variables to keep. [default: 10, or half if fewer; 1 of each group]", values.whole(1), "K"
    )
    variable_groups: ColumnGroups = groups_setting("Keep the top of each of these groups.")
    rank: str | None = one_of(
        None, "[default: miv for a quantity, two classes or --order; else influence]", *MEASURE_NAMES
    )
    order: tuple[str, ...] = setting((), "The classes from lowest to highest, for miv.", values.names, "LABELS")
    significance: float = setting(0.05, "The screen's level; 1 lets all pass. [default: 0.05]", values.share, "P")
    scale: str = one_of(
        "auto", "[default: auto, which is rank where outliers are wild, else minmax]",
        "auto", "minmax", "standard", "rank", "none",
    )  # fmt: skip
