"""The settings of `pcv forecast`."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar

from pcv.data.options import PriceColumns
from pcv.run import values
from pcv.run.settings import one_of, setting
from pcv.run.tune_settings import REGRESSORS, TuneSettings


def _period(value: Any) -> str:
    """A year, month, day or time, in ISO spelling."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", str(value).strip())
    if parts := re.fullmatch(r"(\d{4}(?:[-/.]\d\d?){0,2})(?:[ T](\d\d:\d\d(?::\d\d)?))?", text):
        day = "-".join(number.zfill(2) for number in re.split(r"\D", parts[1]))
        text = f"{day}T{parts[2]}" if parts[2] else day
        try:
            datetime.fromisoformat(text + "-01" * (2 - day.count("-")))
            return text
        except ValueError:
            pass
    raise ValueError(f"{value!r} is not a date such as 2009, 2009-06, 2009-06-30 or 2009-06-30T15:00")


def _column(help: str) -> Any:
    return setting(None, help, metavar="COLUMN", role="input")


@dataclass(frozen=True, kw_only=True)
class ForecastSettings(TuneSettings):
    """Forecast the prices in DATA, and tell whether that beats "no change".

    DATA is a price file, or any table with dates. The last days are kept aside as a test, on which the model is
    compared with the same model on closes alone and with "no change". The same command resumes a stopped job.
    """

    command: ClassVar[str] = "forecast"
    unused: ClassVar[tuple[str, ...]] = (
        *("drop", "test", "scale", "fold_file", "split", "gap", "group", "time_column", "repeats", "nested"),
        *("positive", "multiclass", "tree", "class_weight", "weight_column", "membership", "probability", "no_refit"),
    )

    data: Path | None = setting(None, "The price file.", values.path, role="input", argument="one")
    example: str | None = setting(
        None, "Real prices to try, in place of DATA.", values.choice("nasdaq"), "nasdaq", role="input",
        instead_of="data",
    )  # fmt: skip
    target: tuple[str, ...] = setting(
        (), "The column to forecast. [default: the close]", values.names, "COLUMN", role="input"
    )
    test_size: int | float | None = setting(
        None, "The last days, kept aside as the test. [default: 57]", values.count_or_share, "N|SHARE"
    )
    model: str | None = one_of("epsilon-svr", "[default: epsilon-svr]", *REGRESSORS)
    metric: str | None = one_of("rmse", "What to tune for. [default: rmse]", "rmse", "mse", "mae")

    from_: str | None = setting(None, "The first day to read, such as 2000-01-04 or 2000.", _period, "DATE")
    to: str | None = setting(None, "The last day to read, such as 2009-06-30 or 2009-06.", _period, "DATE")
    horizon: int = setting(1, "How many days (rows) to look ahead. [default: 1]", values.whole(1), "H")
    refit_every: int | None = setting(
        None, "Walk forward: train again after every N test days. [default: never]", values.whole(1), "N"
    )
    window: tuple[int, ...] | None = setting(
        None, "Window lengths to try, in days. [default: 1,2,4,8]", values.several(values.whole(1)), "N,N,...",
        role="grid",
    )  # fmt: skip
    preset: str | None = one_of(None, "The published recipe: price levels, 4 days, shuffled folds.", "paper")

    date_column: str | None = _column("The dates.")
    open: str | None = _column("The opening prices.")
    high: str | None = _column("The highs.")
    low: str | None = _column("The lows.")
    close: str | None = _column("The closing prices.")
    columns: tuple[str, ...] = setting(
        (), "Columns to learn from, besides any prices. [default: none in a price file, else all]", values.names,
        "COLUMNS", role="input",
    )  # fmt: skip

    @property
    def price_columns(self) -> PriceColumns:
        return PriceColumns(self.date_column, self.open, self.high, self.low, self.close, self.columns)
