"""The dates that follow a series, judged by its own past: no exchange's calendar is built in."""

import numpy as np
import pandas as pd

_DAY = np.timedelta64(1, "D")
_RECENT_ROWS = 500
_RECENT_MONTHS = 24
_RECENT_DAYS = 84  # for the days of the week
_HOLIDAY_DAYS = 8 * 365
_SESSION_DAYS = 5


def usual_step(dates: np.ndarray) -> np.timedelta64:
    steps = np.sort(np.diff(dates[-_RECENT_ROWS:]))
    step: np.timedelta64 = steps[(len(steps) - 1) // 2]
    return step


def next_dates(dates: np.ndarray, count: int) -> np.ndarray:
    step = usual_step(dates)
    evenly = dates[-1] + step * np.arange(1, count + 1)
    if step > 28 * _DAY:
        return _next_months(dates, round(step / _DAY / 30.44), count)
    if step > _DAY or (np.diff(dates[-_RECENT_ROWS:]) == step).all():
        return evenly
    days = dates.astype("M8[D]")
    recent = days >= np.unique(days)[-_SESSION_DAYS:][0]
    clock = dates[recent] - days[recent]
    times = clock[-1:] if step == _DAY else np.unique(clock)
    if 2 * len(times) > len(clock):  # the times of day don't repeat
        return evenly
    slots = (_open_days(np.unique(days), count + 1)[:, None] + times).ravel()
    return slots[slots > dates[-1]][:count]


def _next_months(dates: np.ndarray, months: int, count: int) -> np.ndarray:
    """On the last date's day of the month, unless the recent dates keep to a month's (working) end or start."""
    recent, steps = pd.DatetimeIndex(dates[-_RECENT_MONTHS:]), range(months, months * count + 1, months)
    anchors = (pd.offsets.MonthEnd(), pd.offsets.MonthBegin(), pd.offsets.BMonthEnd(), pd.offsets.BMonthBegin())
    kept = next((anchor for anchor in anchors if np.mean(list(map(anchor.is_on_offset, recent))) > 0.8), None)
    if kept and kept.is_on_offset(recent[-1]):
        following = [recent[-1] + step * kept for step in steps]
    else:
        following = [recent[-1] + pd.DateOffset(months=step) for step in steps]
    return pd.DatetimeIndex(following).to_numpy().astype(dates.dtype)


def _open_days(days: np.ndarray, count: int) -> np.ndarray:
    """The last day, then the next ones that are neither an idle day of the week nor a yearly holiday."""
    past = pd.date_range(max(days[0], days[-1] - _HOLIDAY_DAYS), days[-1])
    was_open = pd.Series(np.isin(past.to_numpy().astype("M8[D]"), days), past)
    by_weekday = was_open[-_RECENT_DAYS:].groupby(past[-_RECENT_DAYS:].day_of_week).mean()
    idle = by_weekday.index[by_weekday < by_weekday.max() / 2]
    working = was_open[~past.day_of_week.isin(idle)]
    by_date = working.groupby(_day_of_year(working.index)).agg(["size", "any"])
    holidays = by_date.index[(by_date["size"] > 1) & ~by_date["any"]]
    ahead = pd.date_range(days[-1] + 1, periods=7 * count + 366)
    ahead = ahead[~ahead.day_of_week.isin(idle) & ~_day_of_year(ahead).isin(holidays)]
    return np.append(days[-1], ahead[:count].to_numpy().astype("M8[D]"))


def _day_of_year(dates: pd.DatetimeIndex) -> pd.Index:
    """The same in leap years."""
    return 100 * dates.month + dates.day
