"""A dated table, and the column of it to forecast."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pcv.data.options import Dialect, PriceColumns
from pcv.data.prices import PRICE_ROLES, Prices, prices_from_table
from pcv.data.spelling import counted, listing
from pcv.data.table import Table
from pcv.data.tables import read_table
from pcv.errors import InputError


@dataclass(frozen=True)
class Series:
    """A row is called a day throughout, whatever the table's step."""

    dates: np.ndarray
    columns: dict[str, np.ndarray]  # only the target has no gaps
    target: str
    prices: tuple[str, ...]  # the columns that are prices of one thing, if the target is among them
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.dates)

    @property
    def values(self) -> np.ndarray:
        return self.columns[self.target]

    def take(self, days: np.ndarray) -> "Series":
        columns = {name: values[days] for name, values in self.columns.items()}
        return replace(self, dates=self.dates[days], columns=columns)

    def between(self, start: str | None, end: str | None) -> "Series":
        """Both ends count in full, so that 2009-06 as the end takes in all of June."""
        inside = np.ones(len(self), bool)
        if start:
            inside &= self.dates >= np.datetime64(start)
        if end:
            inside &= self.dates < np.datetime64(end) + 1
        if not inside.any():
            raise InputError(f"--from and --to leave no rows: the file runs from {self.dates[0]} to {self.dates[-1]}.")
        return self.take(inside)


def read_series(path: Path, dialect: Dialect, wanted: PriceColumns, target: str | None) -> Series:
    prices, name = _with_target(read_table(path, dialect), wanted, target)
    roles = tuple(role for role in PRICE_ROLES if prices.is_price_file and role in prices.columns)
    series = Series(prices.dates, prices.columns, name, roles if name in roles else (), prices.notes)
    known = ~np.isnan(series.values)
    if not known.any():
        raise InputError(f"{path}: the column {listing([name])} is empty. Name another with --target.")
    if known.all():
        return series
    note = f"Left out {counted(int((~known).sum()), 'row')} without a value of {listing([name])}."
    return replace(series.take(known), notes=(*series.notes, note))


def _with_target(table: Table, wanted: PriceColumns, target: str | None) -> tuple[Prices, str]:
    prices, role = prices_from_table(table, wanted), (target or "close").lower()
    if prices.is_price_file and role in PRICE_ROLES and role in prices.columns:
        return prices, role
    if target is None:
        if len(prices.columns) > 1:
            raise InputError(
                f"{table.source} has no column of closes. Name the one to forecast with --target"
                f" ({listing(list(prices.columns))}), or with --close if it holds prices."
            )
        return prices, next(iter(prices.columns))
    name = table.find(target, "--target")
    name = prices.roles.get(name, name)
    if name not in prices.columns:
        prices = prices_from_table(table, replace(wanted, others=(*wanted.others, name)))
    return prices, name
