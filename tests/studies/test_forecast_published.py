"""The published recipe, and both recipes on real prices."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVR

from pcv.data.prices import load_prices
from pcv.errors import InputError
from pcv.studies.forecast.windows import paper_windows
from tests.studies.forecast_series import FORECASTS, ONE_CELL, SHENZHEN, coverage, forecast, prices, rmse, rows

PAPER = ("--preset", "paper", "--gamma", "1", "--epsilon", "0.001")


def windows_of(table):
    days = table.to_numpy()
    return np.array([days[start : start + 4].ravel() for start in range(len(days) - 4)]), days[4:, -1]


def test_the_preset_is_the_published_recipe_with_its_table_against_c(pcv):
    table = prices(200)
    ran = forecast(pcv, table, *PAPER, "--cost", "1,10", "--tol", "1e-5")
    (test, _), by_cost = rows(ran), ran.table("error_by_cost.csv").set_index(["split", "model", "C"])
    for rival, columns in (("multivariate", table), ("univariate", table[["Close"]])):
        features, target = windows_of(columns)
        for cost in (1, 10):
            model = make_pipeline(MinMaxScaler(), SVR(C=cost, gamma=1, epsilon=0.001, tol=1e-5))
            expected = model.fit(features[:-57], target[:-57]).predict(features[-57:])
            error = np.sqrt(((expected - target[-57:]) ** 2).mean())
            assert by_cost.rmse["last_days", rival, cost] == pytest.approx(error, rel=1e-3)
    assert rmse(test) == pytest.approx(by_cost.rmse["last_days", "multivariate", ran.summary["best"]["C"]], rel=1e-3)
    sample = ran.summary["random_sample"]["multivariate"]
    assert len(by_cost) == 8 and sample["rmse"] == pytest.approx(
        by_cost.rmse["random_sample", "multivariate", sample["C"]]
    )
    folds = ran.table("held_out.csv").fold
    assert len(folds) == 200 - 4 - 57 and not folds.is_monotonic_increasing


def test_the_published_windows_come_as_a_dataset(tmp_path):
    table, path = prices(), tmp_path / "prices.csv"
    table[::-1].to_csv(path)
    dataset, (features, target) = (
        paper_windows(path, start="2015-03", end="2015-10"),
        windows_of(table["2015-03":"2015-10"]),
    )
    np.testing.assert_allclose(dataset.features, features)
    np.testing.assert_allclose(dataset.truth, target)
    with pytest.raises(InputError, match="more than 4 days"):
        paper_windows(path, end="2015-01-08")


@pytest.mark.parametrize(
    ("end", "error", "mape", "alone"), [("2009-06", 231, 0.019, 243.3), ("2007-06", 6495, 0.5066, 6020)]
)
def test_the_published_cell_gives_libsvms_figures_on_shenzhen(pcv, real_data, end, error, mape, alone):
    ran = pcv("forecast", real_data / SHENZHEN, *PAPER, "--cost", "100", "--from", "2000", "--to", end, "--folds", "2")
    scores = ran.summary["comparison"]
    found = [ran.summary["test"]["score"], scores["multivariate"]["mape"], scores["univariate"]["rmse"]]
    assert found == pytest.approx([error, mape, alone], rel=0.02)
    assert not ran.summary["beats_no_change"]


@pytest.mark.parametrize("end", ["2009-06", "2007-06"])
def test_the_default_keeps_up_with_no_change_on_shenzhen(pcv, real_data, end):
    test, _ = rows(pcv("forecast", real_data / SHENZHEN, "--from", "2000", "--to", end))
    assert rmse(test) <= 1.05 * rmse(test, "no_change")


def test_intervals_cover_the_sp500_through_2008(pcv, real_data):
    flags = ("--from", "2003", "--to", "2010", "--test-size", "1000", "--refit-every", "500", "--cost", "0.02")
    test, _ = rows(pcv("forecast", real_data / "prices/sp500.csv", *ONE_CELL[2:], *flags))
    assert 0.92 <= coverage(test, 95) <= 0.98 and rmse(test) <= 1.05 * rmse(test, "no_change")


def test_every_wild_file_is_forecast_or_refused(pcv, real_data):
    for path in sorted((real_data / "wild").iterdir()):
        ran = pcv("forecast", path, *ONE_CELL[2:], "--cost", "0.02")
        if path.stem in ("tushare_two_tickers", "ariva_dax_broken_commas"):
            assert path.name in ran.refusal()
        else:
            test, future = rows(ran)
            np.testing.assert_allclose(test.actual, load_prices(path).columns["close"][-57:])
            assert np.isfinite(ran.table("forecast.csv")[FORECASTS]).all(axis=None), path
            assert future.date.iloc[0] > test.date.iloc[-1]
