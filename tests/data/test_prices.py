import numpy as np
import pandas as pd
import pytest

from pcv.data.options import Dialect, PriceColumns
from pcv.data.prices import load_prices
from pcv.errors import InputError

DAYS = pd.bdate_range("2021-01-07", periods=8)
CLOSE = np.array([1200.5, 1210.25, 1190, 1205.75, 1220, 1215.5, 1230, 1225.25])
FRAME = pd.DataFrame({"Date": DAYS, "Open": CLOSE - 2, "High": CLOSE + 5, "Low": CLOSE - 6, "Close": CLOSE})


@pytest.fixture
def load(saved):
    def read(frame, date_format=None, columns=None, **options):
        path = saved(frame.to_csv(index=False, **options))
        return load_prices(path, Dialect(date_format=date_format), PriceColumns(**columns or {}))

    return read


def assert_clean(prices):
    assert prices.is_price_file and np.array_equal(prices.dates, DAYS)
    assert list(prices.columns) == ["open", "high", "low", "close"]
    np.testing.assert_allclose(np.column_stack(list(prices.columns.values())), FRAME.iloc[:, 1:], rtol=1e-15)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y年%m月%d日", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%m/%d/%y"),
        *("%d-%m-%y", "%y/%m/%d", "%d %b %Y", "%b %d, %Y", "%d-%b-%y", "%A, %B %d, %Y", "%m/%d/%Y 12:00:00 AM"),
        *("%Y-%m-%d 00:00:00+08:00", "%Y-%m-%dT00:00:00.000Z", "%Y/%m/%d 4:00 PM"),
    ],
)
def test_dates_are_read_in_their_usual_spellings_and_either_order(load, form):
    assert_clean(load(FRAME.assign(Date=DAYS.strftime(form))[::-1]))


def test_dates_may_be_counts(load):
    assert_clean(load(FRAME.assign(Date=(DAYS - pd.Timestamp("1899-12-30")).days)))
    assert_clean(load(FRAME.assign(Date=(DAYS - pd.Timestamp("1970-01-01")).days * 86400)))


def test_two_digit_years_may_lie_in_the_last_century(saved):
    prices = load_prices(saved("Date,Close\n12/31/68,1\n1/2/69,2\n"))
    assert prices.dates.astype(str).tolist() == ["1968-12-31", "1969-01-02"]


def test_day_first_or_month_first_throughout_is_refused_until_told(load):
    frame = FRAME[:3].assign(Date=DAYS[:3].strftime("%d/%m/%Y"))
    with pytest.raises(InputError, match=r"line 2.*'07/01/2021' may be day-first.*--date-format '%d/%m/%Y'"):
        load(frame)
    assert np.array_equal(load(frame, "%d/%m/%Y").dates, DAYS[:3])


@pytest.mark.parametrize(
    "names",
    [
        ["日期", "开盘价", "最高价", "最低价", "收盘价(元)"],
        ["Datum", "Eröffnung", "Hoch", "Tief", "Schlusskurs"],
        ["<DATE>", "<OPEN>", "<HIGH>", "<LOW>", "<CLOSE>"],
        ["timestamp", "1. open", "2. high", "3. low", "4. close"],
        ["Index", "GSPC.Open", "GSPC.High", "GSPC.Low", "GSPC.Close"],
        ["Date", "Open Price", "High Price", "Low Price", "Close/Last"],
        ["Date", "Open", "High", "Low", "Price"],
    ],
)
def test_columns_are_known_by_name_in_any_order(load, names):
    frame = FRAME.set_axis(names, axis=1).assign(**{"前收盘": 1.5, "Prev. Close": 1.5, "pre_close": 1.5})
    assert_clean(load(frame.iloc[:, ::-1]))


def test_currency_signs_and_thousands_are_read(load):
    assert_clean(load(FRAME, float_format="${:,.2f}".format))
    assert_clean(load(FRAME, sep=";", float_format=lambda price: f"{price:_.2f} €".replace(".", ",").replace("_", ".")))


def test_options_name_the_columns_that_pcv_cannot(load):
    frame = FRAME.rename(columns={"Close": "Ultimo"})
    with pytest.raises(InputError, match=r"Ultimo.*--close"):
        load(frame)
    assert_clean(load(frame, columns={"close": "ultimo"}))
    assert_clean(load(FRAME, header=False, columns={"open": "2", "high": "3", "low": "4", "close": "5"}))


def test_closes_alone_will_do_and_other_columns_come_when_asked(load):
    prices = load(FRAME[["Date", "Close"]].assign(Volume=0), columns={"others": ("volume",)})
    assert prices.is_price_file and list(prices.columns) == ["close", "Volume"]
    assert prices.columns["close"].tolist() == CLOSE.tolist()


def test_rows_without_trading_are_dropped_and_counted(load):
    frame = FRAME.assign(Volume=100.0)
    frame.iloc[1, 1:] = np.nan
    frame.iloc[2, 1:] = 0
    frame.iloc[4, 1:] = [CLOSE[3]] * 4 + [0]
    frame.iloc[6, 1:5] = CLOSE[5]  # flat but traded, as at a price limit
    prices = load(frame, na_rep="null")
    assert np.array_equal(prices.dates, DAYS[[0, 3, 5, 6, 7]])
    assert "3 rows without trading: 1 without a price, 1 with a price of zero, 1 of flat filler" in prices.notes[-1]


def test_an_old_history_of_flat_days_is_kept(load):
    assert len(load(FRAME.assign(Open=CLOSE, High=CLOSE, Low=CLOSE, Volume=0)[1:]).dates) == 7


@pytest.mark.parametrize(("ratio", "words"), [(2, "2-for-1"), (1.5, "3-for-2"), (1.25, "5-for-4"), (0.1, "1-for-10")])
def test_a_split_is_adjusted_for_and_a_dividend_is_not(load, ratio, words):
    frame = FRAME.assign(**{"Adj Close": CLOSE * np.where(np.arange(8) < 2, 0.93, 1)})
    frame.iloc[:5, 1:5] *= ratio
    prices = load(frame)
    assert_clean(prices)
    assert f"{words} split on 2021-01-14" in prices.notes[-1]
    before_the_split = load(frame[:5]).columns["close"]
    np.testing.assert_allclose(np.diff(np.log(before_the_split)), np.diff(np.log(prices.columns["close"][:5])))


def test_a_large_dividend_is_no_split(load):
    frame = FRAME.assign(**{"Adj Close": CLOSE})
    frame.iloc[:5, 1:5] *= 1.2137
    np.testing.assert_array_equal(load(frame).columns["close"], frame["Close"])


def test_negative_prices_are_kept_and_noted(load):
    prices = load(FRAME[["Date"]].assign(Close=CLOSE - 1211))
    assert len(prices.dates) == 8 and "negative" in prices.notes[-1]


def test_a_repeated_row_counts_once(load):
    assert_clean(load(pd.concat([FRAME, FRAME[2:4]])))


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.assign(Symbol=["A"] * 4 + ["B"] * 4), r"2 tickers in column Symbol \(A, B\)"),
        (pd.concat([FRAME, FRAME.assign(Close=5)]), "line 10.*2021-01-07 is also on line 2"),
        (pd.concat([FRAME, FRAME.iloc[:, 1:]], axis=1), "several tickers"),
        (FRAME.assign(Date=[*DAYS[:3].date, "2021-02-30", *DAYS[4:].date]), "line 5.*'2021-02-30' is not a date"),
        (FRAME.assign(Date=[*DAYS[:3].date, "", *DAYS[4:].date]), "line 5.*date is missing"),
        (FRAME.assign(Date=[*DAYS[:7].strftime("%d %b %Y"), "01/02/2021"]), "line 9.*'01/02/2021' is not a date"),
        (FRAME.drop(columns="Date"), "no column of dates"),
        (FRAME.assign(Close=0), "no row with prices"),
    ],
)
def test_what_is_not_one_series_is_refused(load, frame, message):
    with pytest.raises(InputError, match=message):
        load(frame)


def test_a_sensors_zero_is_a_reading(saved):
    prices = load_prices(
        saved("Day;Clock;flow;state\n13.01.2021;10:30;0;on\n13.01.2021;09:00;;off\n14.01.2021;0:00;2,5;on\n")
    )
    assert not prices.is_price_file and list(prices.columns) == ["flow"]
    assert prices.dates.astype(str).tolist() == ["2021-01-13T09:00:00", "2021-01-13T10:30:00", "2021-01-14T00:00:00"]
    np.testing.assert_array_equal(prices.columns["flow"], [np.nan, 0, 2.5])


def test_a_doors_open_and_close_are_no_prices(saved):
    prices = load_prices(saved("time,open,close\n2021-01-13 10:00,0,1\n2021-01-13 11:00,1,0\n"))
    assert not prices.is_price_file and prices.columns["close"].tolist() == [1, 0]


def test_hours_stay_apart_when_the_clocks_go_back(saved):
    prices = load_prices(saved("time,load\n2021-10-31 02:00:00+02:00,1\n2021-10-31 02:00:00+01:00,2\n"))
    assert np.diff(prices.dates) == np.timedelta64(1, "h")
