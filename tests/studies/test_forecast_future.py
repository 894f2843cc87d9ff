"""The dates after a series' end."""

import numpy as np
import pandas as pd
import pytest

from pcv.studies.forecast.future import next_dates


def weekdays(end, mask="Mon Tue Wed Thu Fri"):
    return pd.bdate_range("2014-01-01", end, freq="C", weekmask=mask)


def sessions(end, *times):
    return pd.DatetimeIndex([f"{day.date()} {time}" for day in weekdays(end)[-30:] for time in times])


CASES = {
    "a weekend": (weekdays("2018-06-07"), "2018-06-08 2018-06-11 2018-06-12"),
    "a week from Sunday": (weekdays("2018-06-07", "Sun Mon Tue Wed Thu"), "2018-06-10 2018-06-11"),
    "every day": (pd.date_range("2018-01-01", "2018-06-08"), "2018-06-09 2018-06-10"),
    "every day but for an outage": (pd.date_range("2018-01-01", "2018-06-08").delete(-7), "2018-06-09 2018-06-10"),
    "one odd Saturday": (weekdays("2018-06-08").union(pd.to_datetime(["2018-05-26"])), "2018-06-11"),
    "a yearly holiday": (weekdays("2018-12-31").drop([f"{y}-01-01" for y in (2014, 2015, 2016, 2018)]), "2019-01-02"),
    "a day off that came once": (weekdays("2018-06-07")[-300:].drop(["2017-06-08"]), "2018-06-08"),
    "days with a time": (weekdays("2018-06-08") + pd.Timedelta("16h"), "2018-06-11T16:00"),
    "weeks": (pd.date_range(end="2018-06-08", periods=30, freq="W-FRI"), "2018-06-15 2018-06-22"),
    "month ends": (pd.date_range(end="2018-02-28", periods=30, freq="ME"), "2018-03-31 2018-04-30"),
    "months with a hole": (pd.date_range(end="2018-02-01", periods=30, freq="MS").delete(-3), "2018-03-01 2018-04-01"),
    "last working days": (pd.date_range(end="2018-02-28", periods=30, freq="BME"), "2018-03-30 2018-04-30"),
    "four weeks": (pd.date_range(end="2018-03-01", periods=30, freq="28D"), "2018-03-29"),
    "quarters": (pd.date_range(end="2018-10-01", periods=30, freq="QS"), "2019-01-01 2019-04-01"),
    "years": (pd.date_range(end="2020-01-01", periods=30, freq="YS"), "2021-01-01"),
    "hours": (pd.date_range(end="2018-06-08 23:00", periods=60, freq="h"), "2018-06-09T00:00 2018-06-09T01:00"),
    "hours with a hole": (pd.date_range(end="2018-06-08 23:00", periods=600, freq="h").delete(-9), "2018-06-09T00:00"),
    "sessions with a lunch break": (
        sessions("2018-06-08", "10:30", "11:30", "14:00", "15:00")[:-2],
        "2018-06-08T14:00 2018-06-08T15:00 2018-06-11T10:30",
    ),
    "an uneven clock": (pd.to_datetime(np.cumsum([59, 60, 61] * 20), unit="s"), "1970-01-01T01:01"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_next_dates_follow_the_series_own_calendar(case):
    dates, expected = CASES[case]
    unit = "M8[s]" if "T" in expected else "M8[D]"
    found = next_dates(dates.to_numpy().astype(unit), len(expected.split()))
    assert found.dtype == unit and found.tolist() == np.array(expected.split(), unit).tolist()
