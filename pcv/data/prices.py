"""Price files as people save them, and any other dated table."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import numpy as np

from pcv.data.dates import has_date_name, holds_dates, read_dates, shortest_dates
from pcv.data.options import Dialect, PriceColumns
from pcv.data.spelling import Words, counted, listing, name_key
from pcv.data.table import Table
from pcv.data.tables import read_table
from pcv.errors import InputError

PRICE_ROLES = ("open", "high", "low", "close")
# For each role its names, the best first, without spaces and punctuation.
_NAMES = {
    "open": ("open", "opening", "开盘", "今开", "erster", "eröffnung", "eröffnungs", "start"),
    "high": ("high", "highest", "最高", "hoch", "höchst", "tageshoch"),
    "low": ("low", "lowest", "最低", "tief", "tiefst", "tagestief"),
    "close": ("close", "closing", "closelast", "收盘", "schluss", "schluß", "zuletzt", "letzter", "last", "settle"),
    "adjusted": ("adjclose", "adjustedclose", "closeadj"),
    "price": ("price", "kurs", "价格"),
    "volume": ("volume", "vol", "成交量", "volumen", "stücke"),
    "ticker": ("ticker", "symbol", "tscode", "code", "股票代码", "证券代码", "指数代码", "代码", "isin", "wkn"),
}
_TIME_NAMES = {"time", "day", "month", "year", "period", "时间", "zeit", "tag"}
_TRADITIONAL = str.maketrans("開盤價碼", "开盘价码")


@dataclass(frozen=True)
class Prices:
    dates: np.ndarray  # datetime64, ascending, each once: in days, unless some have a time of day
    columns: dict[str, np.ndarray]  # of a price file: those of open, high, low and close that it has, then the others
    is_price_file: bool
    notes: tuple[str, ...] = ()
    roles: dict[str, str] = field(default_factory=dict)  # each price's role, by the file's name for its column


def load_prices(path: Path, dialect: Dialect = Dialect(), columns: PriceColumns = PriceColumns()) -> Prices:
    return prices_from_table(read_table(Path(path), dialect), columns)


def prices_from_table(table: Table, wanted: PriceColumns = PriceColumns()) -> Prices:
    _refuse_several_tickers(table)
    date_name = table.find(wanted.date, "--date-column") if wanted.date else _date_column(table)
    dates = shortest_dates(read_dates(table, date_name))
    days = dates.astype("M8[D]")
    is_daily = len(np.unique(days)) == len(np.unique(dates))
    roles = _price_columns(table, wanted, is_daily)
    dates = days if roles and is_daily else dates  # without the hour of the close
    others = [name for name in table.select(wanted.others, "--columns") if name not in roles.values()]
    if not roles and not others:
        others = [name for name in table.columns if name != date_name and _is_series(table, name)]
    columns = {role: table.numbers(name) for role, name in (roles | {name: name for name in others}).items()}
    if not columns:
        raise InputError(f"{table.source} has no column of numbers beside its dates. {table.describe_columns()}")
    rows, notes = _in_order(table, date_name, dates, columns)
    columns = {name: values[rows] for name, values in columns.items()}
    if not roles:
        notes.append("No column is named as a closing price, so the rows are taken as they are; --close names one.")
        return Prices(dates[rows], columns, False, (*table.notes, *notes))

    notes.insert(0, "Read " + ", ".join(f"{role} from {listing([name])}" for role, name in roles.items()) + ".")
    traded = _traded(table, rows, {role: columns[role] for role in roles}, is_daily, notes)
    rows, columns = rows[traded], {name: values[traded] for name, values in columns.items()}
    adjusted = _named(table, "adjusted")
    if adjusted and adjusted != roles["close"] and not _has_several_closes(table):
        divisors = _split_divisors(dates[rows], columns["close"], table.numbers(adjusted)[rows], notes)
        columns |= {role: columns[role] / divisors for role in roles}
    if any((columns[role] < 0).any() for role in roles):
        notes.append("Some prices are negative, as adjusting for dividends can make them: ratios mean nothing here.")
    return Prices(dates[rows], columns, True, (*table.notes, *notes), {name: role for role, name in roles.items()})


def _keys(name: str) -> set[str]:
    """`Close Price (USD)`, `<CLOSE>`, `1. close` and `GSPC.Close` give close; `收盘Close` gives both halves."""
    key = re.sub(r"\(.*\)|\[.*\]|\.\d+$", "", name_key(name)).translate(_TRADITIONAL)
    key = re.sub(r"^(?!adj|pre)[\w^]+\.(?=\w{3})", "", key)
    parts = re.findall(r"[\u4e00-\u9fff]+|[^\u4e00-\u9fff]+", re.sub(r"[\W\d_]", "", key))
    parts = parts[:1] if parts and not parts[0].isascii() else parts  # in 前收盘Close the first half decides
    return {re.sub(r"(?<=.)(price|kurs|价|点位)$", "", part) for part in parts}


def _named(table: Table, role: str) -> str | None:
    keys = {name: _keys(name) for name in table.columns}
    for key in _NAMES[role]:
        found = [name for name in table.columns if key.casefold() in keys[name]]
        if len(found) > 1 and role in PRICE_ROLES:
            raise InputError(
                f"{table.source}: the columns {listing(found)} could each be the {role}, as in a file with several"
                " tickers. Keep one ticker, or name the columns with --open, --high, --low and --close."
            )
        if found:
            return found[0]
    return None


def _price_columns(table: Table, wanted: PriceColumns, is_daily: bool) -> dict[str, str]:
    """The columns by role; none unless there is a close."""
    given = {role: table.find(name, f"--{role}") for role in PRICE_ROLES if (name := getattr(wanted, role))}
    if "close" in given and _has_several_closes(table):
        return given  # the other columns may belong to another ticker
    found = {role: given.get(role) or _named(table, role) for role in PRICE_ROLES}
    if not found["close"]:
        found["close"] = _named(table, "adjusted")
    # An hourly "price" alone may be that of electricity, where zero is a reading.
    if not found["close"] and (
        any(found.values()) or (is_daily and (len(table.columns) == 2 or _named(table, "volume")))
    ):
        found["close"] = _named(table, "price")
    if not found["close"] and (given or (found["open"] and found["high"] and found["low"])):
        raise InputError(f"{table.source} has no column of closes. {table.describe_columns()} Name it with --close.")
    if not found["close"] or (not given and set(np.unique(table.numbers(found["close"]))) == {0, 1}):  # a switch
        return {}
    if (
        "close" in given and given["close"] == _named(table, "adjusted") and _named(table, "close")
    ):  # the others aren't adjusted alike
        return given
    return {role: name for role, name in found.items() if name and (role == "close" or _has_prices(table, name))}


def _has_several_closes(table: Table) -> bool:
    return any(sum(key in _keys(name) for name in table.columns) > 1 for key in ("close", "收盘"))


def _has_prices(table: Table, name: str) -> bool:
    return bool(np.nan_to_num(table.numbers(name)).any())


def _is_series(table: Table, name: str) -> bool:
    is_index = name.startswith("Unnamed: ")
    return table.is_numeric(name) and not (is_index or holds_dates(table, name) or np.isnan(table.numbers(name)).all())


def _date_column(table: Table) -> str:
    for name in table.columns:
        if holds_dates(table, name):
            return name
    for name, cells in table.columns.items():
        is_compact = not isinstance(cells, Words) and ((cells > 18000101) & (cells < 22000101)).all()
        if has_date_name(name) or _keys(name) & _TIME_NAMES or (is_compact and name == next(iter(table.columns))):
            return name
    raise InputError(
        f"{table.source} has no column of dates that pcv knows. {table.describe_columns()} Give --date-column, and"
        " --date-format if the dates are unusual."
    )


def _refuse_several_tickers(table: Table) -> None:
    if (name := _named(table, "ticker")) and any(_keys(other) & set(_NAMES["close"]) for other in table.columns):
        tickers = [ticker for ticker in table.words(name).values if ticker]
        if len(tickers) > 1:
            raise InputError(
                f"{table.source} holds {len(tickers)} tickers in column {listing([name])} ({listing(tickers)})."
                " Save each ticker in a file of its own."
            )


def _in_order(
    table: Table, name: str, dates: np.ndarray, columns: dict[str, np.ndarray]
) -> tuple[np.ndarray, list[str]]:
    """The rows from the oldest on, without those that repeat another."""
    values = np.column_stack(list(columns.values()))
    if (undated := np.isnat(dates) & ~np.isnan(values).all(axis=1)).any():
        raise InputError(f"{table.where(undated.argmax(), name)}: the date is missing. Fill it in, or remove the row.")
    rows = np.argsort(dates, kind="stable")[: np.count_nonzero(~np.isnat(dates))]
    again = np.flatnonzero(dates[rows[1:]] == dates[rows[:-1]]) + 1
    differs = ~np.isclose(values[rows[again]], values[rows[again - 1]], 0, 0, equal_nan=True).all(axis=1)
    if differs.any():
        earlier, later = rows[again[differs][0] - 1], rows[again[differs][0]]
        raise InputError(
            f"{table.where(later, name)}: {dates[later]} is also on {table.line_word} {table.lines[earlier]}, with"
            " other values, as when a file holds two tickers or series. Keep one row for each date."
        )
    return np.delete(rows, again), [f"Left out {counted(len(again), 'repeated row')}."] if len(again) else []


def _traded(
    table: Table, rows: np.ndarray, prices: dict[str, np.ndarray], is_daily: bool, notes: list[str]
) -> np.ndarray:
    """Which rows saw trading. Each is judged by itself and the rows before it."""
    values = np.column_stack(list(prices.values()))
    empty = np.isnan(values).any(axis=1)
    zero = ~empty & (values == 0).any(axis=1)
    priced = np.flatnonzero(~empty & ~zero)
    flat = np.zeros(len(rows), bool)
    if is_daily and len(prices) > 2 and len(priced):
        name = _named(table, "volume")
        volume = table.columns[name] if name else None
        volume = volume[rows][priced] if isinstance(volume, np.ndarray) else np.full(len(priced), np.nan)
        close = prices["close"][priced]
        is_flat = np.ptp(values[priced], axis=1) == 0
        unchanged = np.append(False, close[1:] == close[:-1])
        # Old index histories are flat without volume for years, and real; filler comes amid days with a range.
        amid_trading = np.append(not is_flat[:2].all(), np.logical_or.accumulate(~is_flat)[:-1])
        flat[priced] = is_flat & ~(volume > 0) & (unchanged | (amid_trading & (volume == 0)))
    causes = {"without a price": empty, "with a price of zero": zero, "of flat filler": flat}
    idle = empty | zero | flat
    if counts := [f"{dropped.sum():,} {cause}" for cause, dropped in causes.items() if dropped.any()]:
        notes.append(f"Left out {counted(int(idle.sum()), 'row')} without trading: {', '.join(counts)}.")
    if idle.all():
        raise InputError(f"{table.source} has no row with prices. {notes[-1]}")
    return ~idle


def _split_divisors(dates: np.ndarray, close: np.ndarray, adjusted: np.ndarray, notes: list[str]) -> np.ndarray:
    """What to divide each day's prices by to have them in the last day's shares.

    A split shows as a step in adjusted/close. It is judged by its own two days, and scales all earlier days alike,
    so their returns stay as they were.
    """
    known = np.flatnonzero((adjusted > 0) & (close > 0))
    factors = adjusted[known] / close[known]
    steps = factors[1:] / factors[:-1]
    divisors = np.ones(len(close))
    for place in np.flatnonzero(np.abs(np.log(steps)) > np.log(1.15)):
        before, day, step = known[place], known[place + 1], steps[place]
        size = max(step, 1 / step)
        # A dividend is a small step, or else no ratio of small numbers; one paid on the day blurs a large ratio.
        fractions = (Fraction(size).limit_denominator(most) for most in (1, 2, 5, 10))
        ratio = next((near for near in fractions if abs(near / size - 1) < (0.03 if size > 1.45 else 0.001)), None)
        close_moved = abs(np.log(close[day] / close[before])) > abs(np.log(adjusted[day] / adjusted[before]))
        if ratio and close_moved:
            ratio = ratio if step > 1 else 1 / ratio
            divisors[:day] *= float(ratio)
            notes.append(
                f"Adjusted earlier prices for a {ratio.numerator}-for-{ratio.denominator} split on {dates[day]}."
            )
    return divisors
