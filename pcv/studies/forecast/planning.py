"""A forecast before any work: its series, windows, test period, folds and grid."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pcv.data.digest import digest
from pcv.data.examples import example
from pcv.data.spelling import counted, listing
from pcv.data.splits import Split
from pcv.errors import InputError
from pcv.run.values import powers_of_two
from pcv.search.choices import resolve
from pcv.search.inputs import data_path
from pcv.search.plan import Plan, make_plan
from pcv.studies.forecast.series import Series, read_series
from pcv.studies.forecast.settings import ForecastSettings
from pcv.studies.forecast.windows import PAPER_WINDOW, Windows

_TEST_DAYS = 57
_LEAST_TRAINING_ROWS = 30
_WINDOWS = (1, 2, 4, 8)
# Features and target are standardised. The smallest C is all but "no change", which suits most prices;
# a series with little noise needs the smallest ε. On noise, a larger C at the largest γ is slow, and overfits.
_GRID = {"cost": powers_of_two("-8,2,2"), "gamma": powers_of_two("-8,-2,2"), "epsilon": powers_of_two("-5,-1,2")}
# The target is in points, and so are C and ε.
_PAPER_GRID = {
    "cost": (1.0, 10.0, 50.0, 100.0, 200.0, 300.0, 500.0, 1000.0),
    "gamma": (0.25, 1.0, 4.0),
    "epsilon": (0.001, 0.01),
}


@dataclass(frozen=True)
class Study:
    series: Series
    windows: Windows
    plan: Plan[ForecastSettings]  # its dataset holds the widest window, and its target lies `horizon` days ahead

    @property
    def settings(self) -> ForecastSettings:
        return self.plan.settings

    @property
    def lengths(self) -> tuple[int, ...]:
        return self.settings.window or ()

    @property
    def is_positive(self) -> bool:
        return bool((self.series.values > 0).all())

    def fingerprint(self) -> str:
        series = self.series
        return digest(series.dates.astype(np.int64), series.target, list(series.columns), *series.columns.values())

    def days(self, rows: np.ndarray) -> np.ndarray:
        """The days on which these rows' forecasts are made."""
        return rows + self.windows.first_day

    def test_splits(self, every: int | None) -> list[Split]:
        """Each block of the test period learns from the rows whose outcome is known on its first day."""
        rows, first = self.plan.test_rows, self.plan.test_rows[0]
        blocks = np.split(rows, range(every or len(rows), len(rows), every or len(rows)))
        return [
            Split(np.append(self.plan.train_rows, np.arange(first, block[0]) - self.settings.gap), block)
            for block in blocks
        ]

    def line(self) -> str:
        series = self.series
        return (
            f"Forecasting the {self.windows.learns} of {listing([series.target])},"
            f" {counted(self.settings.horizon, 'step')} ahead, from {listing(list(series.columns))}:"
            f" {counted(len(series), 'date')}, {series.dates[0]} to {series.dates[-1]};"
            f" windows of {', '.join(map(str, self.lengths))}."
        )


def make_study(settings: ForecastSettings) -> Study:
    series, is_paper = _read(settings), settings.preset == "paper"
    lengths = settings.window or ((PAPER_WINDOW,) if is_paper else _WINDOWS)
    windows = Windows(series.target, tuple(series.columns), series.prices, max(lengths), is_paper, False)
    test_days = _test_days(settings, series, windows)
    before_test = slice(len(series) - test_days - settings.horizon + 1)
    positive = [(series.columns[name][before_test] > 0).all() for name in series.prices]
    windows = replace(windows, relative=bool(positive) and all(positive))
    dataset = windows.dataset(series, settings.horizon)

    used = resolve(settings, dataset)  # tells which parameters this model and kernel have
    grid: dict[str, Any] = {
        name: getattr(settings, name) or values
        for name, values in (_PAPER_GRID if is_paper else _GRID).items()
        if getattr(used, name)
    }
    settings = replace(
        settings, window=lengths, test_size=test_days, split="forward", gap=settings.horizon - 1, scale="standard",
        **grid,
    )  # fmt: skip
    plan = make_plan(settings, dataset)
    return Study(series, windows, _as_published(plan) if is_paper else plan)


def _read(settings: ForecastSettings) -> Series:
    target = ",".join(settings.target) or None
    series = read_series(data_path(settings), settings.dialect, settings.price_columns, target)
    if settings.example:
        series = replace(series, notes=(example(settings.example).note, *series.notes))
    return series.between(settings.from_, settings.to)


def _test_days(settings: ForecastSettings, series: Series, windows: Windows) -> int:
    """By default a short series gives up half its rows at most."""
    gap = settings.horizon - 1
    rows, size = len(series) - windows.first_day - settings.horizon - gap, settings.test_size
    # The first fold learns from one block of folds + 1, less the gap.
    least = max(_LEAST_TRAINING_ROWS, ((settings.folds or 5) + 1) * (gap + 2))
    if settings.subsample and settings.subsample < least:
        raise InputError(f"--subsample {settings.subsample} can't fill the folds, which need {least} rows or more.")
    if size is None:
        days = max(1, min(_TEST_DAYS, rows // 2, rows - least))
    else:
        days = max(1, round(size * len(series))) if size < 1 else int(size)
    if rows - days < least:
        raise InputError(
            f"{counted(len(series), 'date')} from {series.dates[0]} to {series.dates[-1]} can't fill the windows,"
            f" folds and test, which need {len(series) - rows + days + least:,}. Give more dates, or a smaller"
            " --test-size, --horizon, --window or --folds."
        )
    return days


def _as_published(plan: Plan[ForecastSettings]) -> Plan[ForecastSettings]:
    """Features in [0, 1], the target in points, and shuffled folds. The test period stays the last days."""
    plan = replace(
        plan,
        settings=replace(plan.settings, split="shuffled"),
        method=replace(plan.method, scale="unit", scale_target=False),
        splitter=replace(plan.splitter, kind="shuffled", gap=0),
    )
    return replace(plan, splits=plan.folds_within(plan.rows))
