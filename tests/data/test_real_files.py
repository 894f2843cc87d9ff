"""The public data sets, against what their own README says of them."""

import re

import numpy as np
import pytest

from pcv.data.arrays import named_arrays
from pcv.data.load import load_dataset
from pcv.data.options import Dialect
from pcv.data.prices import load_prices
from pcv.data.source import open_source
from pcv.data.tables import read_table
from pcv.errors import InputError
from tests.data.frames import frame_of

REFUSALS = {"wild/tushare_two_tickers.csv": "2 tickers", "wild/ariva_dax_broken_commas.csv": "separators are broken"}


def test_every_file_has_its_listed_shape(real_data):
    listed = re.findall(
        r"^\| `(\S+)` \| (\d+) (samples )?x (\w+)( features)?", (real_data / "README.md").read_text(), re.M
    )
    assert len(listed) >= 50
    for name, rows, is_recording, columns, is_libsvm in listed:
        if is_recording:
            assert named_arrays(open_source(real_data / name, Dialect()))[columns].shape == (int(rows),), name
        else:
            read = load_dataset(real_data / name).features if is_libsvm else frame_of(read_table(real_data / name))
            assert read.shape == (int(rows), int(columns)), name


def test_every_wild_price_file_gives_its_listed_values_or_its_refusal(real_data):
    pattern = r"### `(\S+)`.*?usable: (\d+).*?oldest: (.*?)\n- newest: ([^\n]*)"
    listed = re.findall(pattern, (real_data / "README.md").read_text(), re.S)
    assert len(listed) == len(list((real_data / "wild").iterdir()))
    for name, usable, *ends in listed:
        if name in REFUSALS:
            with pytest.raises(InputError, match=REFUSALS[name]):
                load_prices(real_data / name)
            continue
        prices = load_prices(real_data / name)
        assert len(prices.dates) == int(usable), name
        for row, (date, *values) in zip((0, -1), (end.split(", ") for end in ends)):
            assert str(prices.dates[row]) == date, name
            assert [column[row] for column in prices.columns.values()] == list(map(float, values)), name


def test_the_shenzhen_files_hold_trading_days_only(real_data):
    def days(source):
        dates = load_prices(real_data / "prices" / f"szse_component_399001_{source}.csv").dates
        return dates[(dates >= np.datetime64("2000-01-01")) & (dates <= np.datetime64("2009-06-30"))]

    assert len(days("netease")) == 2289
    assert set(days("yahoo")) <= set(days("netease"))


def test_only_thinly_filled_libsvm_files_stay_sparse(real_data):
    dense = ["guide/svmguide1", "guide/svmguide2", "guide/svmguide3", "guide/heart_scale"]
    assert not any(load_dataset(real_data / name).schema.sparse for name in dense)
    assert all(load_dataset(real_data / "classification" / name).schema.sparse for name in ("a1a", "w1a"))
