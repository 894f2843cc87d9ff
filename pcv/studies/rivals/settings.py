"""The settings of `pcv compare`."""

from dataclasses import dataclass
from typing import Any, ClassVar

from pcv.run import values
from pcv.run.settings import one_of, setting
from pcv.run.tune_settings import CLASSIFIERS, TuneSettings

TITLES = {
    "svm": "Tuned SVM",
    "kalman": "Kalman network",
    "backprop": "Back-propagation network",
    "c-means": "Fuzzy kernel c-means",
}


def _fuzzifier(value: Any) -> float:
    if values.number(value) <= 1:
        raise ValueError(f"{value} is not above 1")
    return values.number(value)


@dataclass(frozen=True, kw_only=True)
class ComparisonSettings(TuneSettings):
    """Score the tuned SVM, a Kalman-trained network, a back-propagation network and fuzzy kernel c-means on DATA.

    All get the same folds. The SVM is tuned anew within each fold's training rows, so no classifier has seen the
    rows that score it. DATA is any file of classes that `pcv tune` reads.
    """

    command: ClassVar[str] = "compare"
    unused: ClassVar[tuple[str, ...]] = (
        *("test", "test_size", "epsilon", "nested", "metric", "positive", "class_weight", "weight_column"),
        *("membership", "probability", "no_refit", "dry_run"),
    )

    model: str | None = one_of(None, "The kind of SVM. [default: c-svc]", *CLASSIFIERS)
    classifiers: tuple[str, ...] = setting(
        tuple(sorted(TITLES)), "[default: all]", values.several(values.choice(*TITLES)), ",".join(TITLES)
    )
    hidden: int | None = setting(
        None, "The networks' hidden units. [default: 6 to 50, by the features]", values.whole(1), "N"
    )
    kalman_epochs: int | None = setting(
        None, "The Kalman filter's passes over the rows. [default: 10; fewer on many rows]", values.whole(1), "N"
    )
    backprop_epochs: int | None = setting(
        None, "Back-propagation's passes over the rows. [default: 1000; fewer on many rows]", values.whole(1), "N"
    )
    learning_rate: float = setting(0.1, "Of back-propagation. [default: 0.1]", values.positive, "V")
    clusters: int | None = setting(None, "Of c-means. [default: one for each class]", values.whole(2), "N")
    fuzzifier: float = setting(1.2, "Of c-means; nearer 1 is crisper. [default: 1.2]", _fuzzifier, "V")
