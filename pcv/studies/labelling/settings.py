"""The settings of `pcv suggest-labels`."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from pcv.run import values
from pcv.run.settings import one_of, setting
from pcv.run.tune_settings import TuneSettings

RULES = ("biased-margin", "binmin", "mean-max-loss", "random")


@dataclass(frozen=True, kw_only=True)
class LabellingSettings(TuneSettings):
    """Learn from the labelled rows of DATA, and write the rows that are best labelled next.

    They come from --pool, or else from the rows of DATA whose target is empty. With --simulate it hides known
    labels instead, and shows how fast each rule learns.
    """

    command: ClassVar[str] = "suggest-labels"
    unused: ClassVar[tuple[str, ...]] = ("epsilon", "multiclass", "tree", "probability", "no_refit", "dry_run")

    pool: Path | None = setting(None, "The unlabelled rows.", values.path, "FILE", role="input")
    count: int = setting(20, "How many rows to label at a time. [default: 20]", values.whole(1), "N")
    rule: str | None = one_of(None, "[default: biased-margin for several labels, else mean-max-loss]", *RULES)
    simulate: bool = setting(False, "Compare the rules on rows whose labels are known.", values.switch)
    start: int | None = setting(
        None, "Labels that a simulation begins with. [default: a tenth, up to 200]", values.whole(4), "N"
    )
    budget: int | None = setting(
        None, "Labels that a simulation adds. [default: 10 times --count]", values.whole(1), "N"
    )
    seeds: int | None = setting(None, "How often a simulation is repeated. [default: 5]", values.whole(1), "N")
