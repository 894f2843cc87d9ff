"""Nothing is learned from the future, and skill is claimed only where there is some."""

import h5py
import numpy as np
import pytest
from scipy import stats

from pcv.studies.forecast.comparison import diebold_mariano
from tests.studies.forecast_series import FORECASTS, ONE_CELL, SMALL_GRID, coverage, forecast, prices, rmse, rows


@pytest.mark.parametrize(
    ("horizon", "flags", "factor"),
    [(1, (), 3), (4, (), 3), (3, ("--refit-every", "7"), -1), (2, ("--preset", "paper"), 3)],
)
def test_editing_later_rows_leaves_earlier_forecasts_as_they_were(pcv, horizon, flags, factor):
    table, flags = prices(220, pull=0.5).assign(Volume=np.arange(220) % 9 + 1), (*SMALL_GRID, *flags)
    flags += ("--horizon", horizon, "--columns", "Volume")
    before = forecast(pcv, table, *flags)
    for kept in (1, 23):  # forecasts that are made before the first edited day
        edited, first = table.astype(float), 220 - 57 - horizon + kept
        edited[first:] *= factor * np.linspace(1, 2, 220 - first)[:, None]
        after = forecast(pcv, edited, *flags)
        old, new = (rows(ran)[0][FORECASTS].to_numpy() for ran in (before, after))
        assert (old[:kept] == new[:kept]).all() and (old[kept] != new[kept]).all()
        assert (before.folder / "results.csv").read_bytes() == (after.folder / "results.csv").read_bytes()


def test_folds_run_forward_with_a_gap_for_the_horizon(pcv):
    with h5py.File(forecast(pcv, prices(), *ONE_CELL, "--horizon", "5").folder / "data.h5") as file:
        parts = np.split(file["split_rows"][()], np.cumsum(file["split_sizes"][()])[:-1])
    assert [held_out.min() - train.max() for train, held_out in zip(parts[::2], parts[1::2])] == [5, 5, 5]


def test_walking_forward_learns_what_the_test_period_brings(pcv):
    table = prices(400, pull=1, volatility=0.002)
    table[:60] = (still := prices(60, seed=1, volatility=0.01)) * table.Close.iloc[59] / still.Close.iloc[59]
    flags = (*ONE_CELL, "--test-size", "340")
    (once, _), (walked, _) = (rows(forecast(pcv, table, *flags, *more)) for more in ((), ("--refit-every", "100")))
    np.testing.assert_allclose(once.forecast[:100], walked.forecast[:100], rtol=1e-6)
    assert rmse(walked[200:]) < 0.6 * rmse(once[200:])


def test_a_price_that_doubles_in_the_test_period_is_followed(pcv):
    table = prices()
    table[-57:] *= np.geomspace(1, 2.5, 57)[:, None]
    test, _ = rows(forecast(pcv, table, *SMALL_GRID))
    assert test.actual.iloc[-1] > 2 * test.actual.iloc[0]
    assert (abs(test.forecast / test.actual - 1) < 0.06).all()


def test_random_walks_get_no_claim_of_skill(pcv):
    for seed in range(10):
        ran = forecast(pcv, prices(200, seed), *SMALL_GRID, "--horizon", 1 + 2 * (seed % 4 == 0))
        assert not ran.summary["beats_no_change"] and 'does not beat "no change"' in ran.out


def test_a_gain_in_the_test_period_alone_is_called_luck(pcv):
    table = prices()
    slope = np.log(table.Close.iloc[-58] / table.Close.iloc[0]) / 242
    table = table.mul(np.exp((0.0005 - slope) * np.arange(300)), axis=0)  # a slight rise, which the model takes up
    table[-57:] = table.iloc[-58].to_numpy() * np.geomspace(1.01, 1.8, 57)[:, None]
    summary = forecast(pcv, table, *ONE_CELL[2:], "--cost", "0.0001").summary
    assert summary["comparison"]["multivariate"]["diebold_mariano"]["p"] < 0.01
    assert not summary["beats_no_change"] and "luck" in summary["verdict"]


def test_the_default_finds_a_close_that_depends_on_yesterdays_range(pcv):
    ran = forecast(pcv, prices(400, pull=0.8, volatility=0.004))
    test, _ = rows(ran)
    assert rmse(test) < 0.6 * min(rmse(test, "no_change"), rmse(test, "univariate"))
    assert ran.summary["beats_univariate"] and 'The model beats "no change"' in ran.out


@pytest.mark.parametrize("horizon", [1, 3])
def test_intervals_cover_through_calm_and_wild_years(pcv, horizon):
    volatility = np.repeat([0.005, 0.005, 0.03, 0.03, 0.003, 0.003], 300)
    flags = (*ONE_CELL[2:], "--cost", "0.02", "--horizon", horizon, "--test-size", "1200", "--refit-every", "400")
    test, _ = rows(forecast(pcv, prices(1800, volatility=volatility), *flags))
    for years in (test, test[:600], test[600:]):
        assert 0.92 <= coverage(years, 95) <= 0.98 and 0.74 <= coverage(years, 80) <= 0.86


def test_diebold_mariano_at_one_step_is_a_paired_t_test_on_squared_errors():
    first, second = np.random.default_rng(0).standard_normal((2, 40))
    assert diebold_mariano(first, second, 1) == pytest.approx(tuple(stats.ttest_rel(first**2, second**2)))


def test_diebold_mariano_allows_for_overlapping_forecasts():
    # The losses 1, 2, ... 6 have the mean 7/2, the variance 35/12 and the first autocovariance 35/24.
    statistic = 3.5 / np.sqrt((35 / 12 + 2 * 35 / 24) / 6) * np.sqrt((6 + 1 - 4 + 2 / 6) / 6)
    found = diebold_mariano(np.sqrt(np.arange(1.0, 7)), np.zeros(6), 2)
    assert found == pytest.approx((statistic, 2 * stats.t.sf(statistic, 5)))
    noise = np.random.default_rng(0).standard_normal((1000, 2, 61))
    errors = np.lib.stride_tricks.sliding_window_view(noise, 5, axis=-1).sum(axis=-1)
    # On 57 days the corrected test still rejects a little too often; without the overlap it would be far off.
    aware, unaware = (np.mean([diebold_mariano(*pair, steps).p < 0.05 for pair in errors]) for steps in (5, 1))
    assert 0.03 < aware < 0.1 and unaware > 0.2
    assert np.isnan(diebold_mariano(*errors[0, :, :10], 5).p)
