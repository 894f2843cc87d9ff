"""Reads a column of dates, and refuses to guess between day-first and month-first."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np

from pcv.data.spelling import CLOCK, DATE, GAPS, Words, excerpt, format_number, name_key
from pcv.data.table import Table
from pcv.errors import InputError

_DATE_NAME = re.compile(r"(.*[\W_]|trade)?(date|date.?time|timestamp|datum)(\W*| \(.*)|.*(日期|交易日$).*")
_CLOCKS = (
    "",
    " %H:%M",
    " %H:%M:%S",
    " %H:%M:%S.%f",
    " %I:%M %p",
    " %I:%M:%S %p",
    " %I:%M%p",
    ", %H:%M",
    ", %H:%M:%S",
    " %H:%M:%S %z",
)
_OFFSET = re.compile(r"(?<=:\d\d) ?(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)$")
_DAY = 86_400
# Dates as numbers: the range that gives each away, its zero, and its unit in seconds.
_COUNTS = ((10_000, 80_000, "1899-12-30", _DAY), (1e8, 5e9, "1970-01-01", 1), (1e11, 5e12, "1970-01-01", 1e-3))


def has_date_name(name: str) -> bool:
    return bool(_DATE_NAME.fullmatch(name_key(name)))


def _sample(table: Table, name: str) -> list[str]:
    cells = table.columns[name]
    values = cells.values if isinstance(cells, Words) else []
    return [value for value in values[:: len(values) // 20 + 1] if value.casefold() not in GAPS]


def _mostly(pattern: re.Pattern[str], values: list[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(value)) for value in values) > len(values)


def holds_dates(table: Table, name: str) -> bool:
    """Whether a column's text looks like dates, or its name says so and its numbers can be dates."""
    cells = table.columns[name]
    if not isinstance(cells, Words):
        return has_date_name(name) and _from_numbers(cells) is not None
    sample = _sample(table, name)
    given = table.dialect.date_format
    return _mostly(DATE, sample) or bool(given and sample and _fits(sample[0], given))


def holds_clock(table: Table, name: str) -> bool:
    return _mostly(CLOCK, _sample(table, name))


def clock_column(table: Table, name: str) -> str | None:
    """The column after a date's, if it holds the time of day."""
    names = list(table.columns)
    after = names[names.index(name) + 1 :][:1]
    return after[0] if after and holds_clock(table, after[0]) else None


def read_dates(table: Table, name: str) -> np.ndarray:
    """datetime64[us], with NaT for a gap. A column with the time of day beside it is added in."""
    cells = table.columns[name]
    dates = None if isinstance(cells, Words) or table.dialect.date_format else _from_numbers(cells)
    if dates is None:
        dates = _from_text(table, name, table.words(name), table.dialect.date_format)
    if clock := clock_column(table, name):
        times = _from_text(table, clock, table.words(clock), None)
        dates = dates.astype("M8[D]") + (times - times.astype("M8[D]"))
    return dates


def shortest_dates(dates: np.ndarray) -> np.ndarray:
    """In days or seconds, where that loses nothing."""
    coarser = (dates.astype(unit) for unit in ("M8[D]", "M8[s]"))
    return next((coarse for coarse in coarser if np.array_equal(coarse, dates, equal_nan=True)), dates)


def _from_numbers(numbers: np.ndarray) -> np.ndarray | None:
    """20211231, spreadsheets' serial numbers, and seconds or milliseconds since 1970."""
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return None
    for digits, form in ((8, "%Y%m%d"), (6, "%Y%m"), (4, "%Y"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")):
        if 1800 * 10 ** (digits - 4) < known.min() and known.max() < 2200 * 10 ** (digits - 4):
            dates = _parse([format_number(number) for number in numbers], form)
            return dates if np.count_nonzero(~np.isnat(dates)) == len(known) else None
    for low, high, zero, unit in _COUNTS:
        if low <= known.min() and known.max() <= high:
            return np.datetime64(zero, "us") + np.round(numbers * unit * 1e3).astype("m8[ms]")
    return None


def _from_text(table: Table, name: str, words: Words, given: str | None) -> np.ndarray:
    values = words.values
    gaps = words.among(GAPS)
    example = values[gaps.argmin()]
    if not given and CLOCK.fullmatch(example):
        values = ["1970-01-01 " + value for value in values]
    if not given and "年" in example:
        values = [re.sub("[年月]", "-", value).replace("日", "").rstrip("-") for value in values]
    if not given and _OFFSET.search(example) and all("00:00:00" in value for value in values[:50]):
        values = [_OFFSET.sub("", value) for value in values]  # days stay days, whatever their time zone
    forms = [given] if given else _candidate_forms(values[gaps.argmin()])
    try:
        readings = sorted((_parse(values, form) for form in forms), key=lambda dates: np.isnat(dates).sum())
    except (ValueError, re.error) as error:
        raise InputError(f"--date-format {given!r} is not a format such as %d/%m/%Y: {error}") from error
    if not given and "%y" in forms[0]:
        # 21/03/04 may also begin with its year; the wrong reading then scatters the days over decades.
        year_first = _parse(values, re.sub("%d(.)%m.%y", r"%y\1%m\1%d", forms[0]))
        if not np.isnat(year_first[~gaps]).any() and all(_span(year_first) < _span(other) for other in readings):
            readings = [year_first]
    if (wrong := (np.isnat(readings[0]) & ~gaps)[words.codes]).any():
        row = wrong.argmax()
        raise InputError(
            f"{table.where(row, name)}: '{excerpt(words.values[words.codes[row]])}' is not a date"
            f"{f' of the form {given}' if given else ' like the others'}. Correct it, or give --date-format."
        )
    for other in readings[1:]:
        if not np.isnat(other[~gaps]).any() and (differs := ((other != readings[0]) & ~gaps)[words.codes]).any():
            row = differs.argmax()
            raise InputError(
                f"{table.where(row, name)}: '{words.values[words.codes[row]]}' may be day-first or month-first, and so"
                f" may every other date. Give --date-format '{forms[0]}' or --date-format '{forms[1]}'."
            )
    return readings[0][words.codes]


def _span(dates: np.ndarray) -> float:
    known = dates[~np.isnat(dates)]
    return float(np.ptp(known.astype(float))) if len(known) else np.inf


def _candidate_forms(example: str) -> list[str]:
    if numeric := re.match(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d)\b", example):
        mark, year = numeric[1], "%Y" if len(numeric[2]) == 4 else "%y"
        orders = [("%d", "%m", year), ("%m", "%d", year)][: 1 if mark == "." else 2]  # nobody writes 12.31.2024
        return [mark.join(order) + _clock_form(example[numeric.end() :]) for order in orders]
    if year_first := re.match(r"\d{4}([-/.])\d\d?\1\d\d?(.*[AaPp][Mm])", example):
        return [year_first[1].join(("%Y", "%m", "%d")) + _clock_form(year_first[2])]
    return ["mixed" if DATE.fullmatch(example) and not re.match(r"\d{4}.?\d", example) else "ISO8601"]


def _clock_form(text: str) -> str:
    return next((form for form in _CLOCKS if _fits(text, form)), "")


def _fits(text: str, form: str) -> bool:
    with suppress(ValueError, re.error):
        datetime.strptime(text, form)
        return True
    return False


def _parse(values: list[str], form: str) -> np.ndarray:
    import pandas as pd

    def convert(texts: list[str], form: str) -> np.ndarray:
        return pd.to_datetime(texts, format=form, errors="coerce", utc=True).tz_localize(None).to_numpy("M8[us]")

    if form == "mixed":  # safe only where the month is a word
        values = [value if re.search("[A-Za-z]{3}", value) else "" for value in values]
    dates = convert(values, form)
    if " %H" in form and np.isnat(dates).any():  # spreadsheets leave out the time at midnight
        dates = np.where(np.isnat(dates), convert(values, form.partition(" %H")[0]), dates)
    if "%y" in form:  # '55 is 1955
        months = dates.astype("M8[M]")
        dates = np.where(dates >= np.datetime64("2050"), months - np.timedelta64(1200, "M") + (dates - months), dates)
    return dates
