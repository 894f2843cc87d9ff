"""`pcv forecast` from the file to the run folder, and `pcv predict` after it."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import mean_absolute_percentage_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from pcv.errors import Stopped
from pcv.report.page import write_report
from pcv.search.session import Session
from pcv.studies.forecast.settings import ForecastSettings
from tests.studies.forecast_series import FORECASTS, ONE_CELL, SMALL_GRID, forecast, prices, rmse, rows

OUTPUTS = ("results.csv", "results_univariate.csv", "forecast.csv", "held_out.csv")


def test_the_default_model_is_an_svr_on_relative_changes(pcv):
    table = prices(pull=0.5)
    test, future = rows(forecast(pcv, table, *ONE_CELL, "--tol", "1e-6"))
    close = table.Close
    daily = table.div(close, axis=0).sub(1).assign(Close=close.pct_change())
    for column, used in (("forecast", daily), ("univariate", daily[["Close"]])):
        features, target = pd.concat([used.shift(), used], axis=1).to_numpy()[2:], close.pct_change().to_numpy()[3:]
        svr = make_pipeline(StandardScaler(), SVR(C=1, gamma=0.05, epsilon=0.25, tol=1e-6))
        model = TransformedTargetRegressor(svr, transformer=StandardScaler())
        expected = close[-58:-1] * (1 + model.fit(features[:-58], target[:-57]).predict(features[-58:-1]))
        np.testing.assert_allclose(test[column], expected, rtol=1e-5)
        expected = close.iloc[-1] * (1 + model.fit(features[:-1], target).predict(features[-1:]))
        np.testing.assert_allclose(future[column], expected, rtol=1e-5)


def test_the_run_folder_agrees_with_itself_and_with_the_file(pcv):
    table = prices()
    ran = forecast(pcv, table, *SMALL_GRID)
    (test, future), summary, results = rows(ran), ran.summary, ran.table()
    assert list(test) == ["date", "horizon", "actual", *FORECASTS]
    assert list(test.date) == list(table.index[-57:].astype(str))
    assert list(future.date) == ["2016-02-29"]  # the Monday after the file's last day
    np.testing.assert_allclose(test[["no_change", "actual"]], np.c_[table.Close[-58:-1], table.Close[-57:]])
    ordered = pd.concat([test, future])[["lower_95", "lower_80", "forecast", "upper_80", "upper_95"]]
    assert (np.diff(ordered) > 0).all()

    assert list(results)[:5] == ["C", "gamma", "epsilon", "score", "window"] and len(results) == 8
    best = results.loc[results.score.idxmin()]
    assert [summary["best"][name] for name in list(results)[:5]] == pytest.approx(list(best)[:5])
    held_out = ran.table("held_out.csv")
    assert np.sqrt((((held_out.prediction - held_out.actual) / held_out.no_change) ** 2).mean()) == pytest.approx(
        best.score
    )
    assert (summary["model"], summary["metric"], summary["rows"]) == ("epsilon-svr", "rmse", 300 - 4 - 57)
    assert summary["test"]["score"] == pytest.approx(rmse(test))
    for name, column in {"multivariate": "forecast", "univariate": "univariate", "no_change": "no_change"}.items():
        assert summary["comparison"][name]["rmse"] == pytest.approx(rmse(test, column))
        mape = mean_absolute_percentage_error(test.actual, test[column])
        assert summary["comparison"][name]["mape"] == pytest.approx(mape)
    hits = (test.forecast > test.no_change) == (test.actual > test.no_change)
    assert summary["comparison"]["multivariate"]["direction"] == pytest.approx(hits.mean())
    assert summary["verdict"] in ran.out and "2016-02-29" in ran.out


def test_a_longer_horizon_is_tested_at_its_end_and_forecasts_every_day_up_to_it(pcv):
    table = prices(pull=1, volatility=0.002)
    test, future = rows(forecast(pcv, table, *ONE_CELL, "--horizon", "3", "--test-size", "0.1"))
    assert list(test.horizon) == [3] * 30
    np.testing.assert_allclose(test.no_change, table.Close[-33:-3])
    assert list(future.horizon) == [1, 2, 3] and list(future.date) == ["2016-02-29", "2016-03-01", "2016-03-02"]
    assert (future.upper_95 - future.lower_95).is_monotonic_increasing
    _, tomorrow = rows(forecast(pcv, table, *ONE_CELL))
    assert future.forecast.iloc[0] == tomorrow.forecast.iloc[0]


def test_mpi_a_stop_and_the_stored_config_all_give_the_same_bytes(pcv, pcv_process, monkeypatch):
    flags = (*SMALL_GRID, "--horizon", "2", "--refit-every", "30", "--from", "2015-02")
    first = forecast(pcv, prices(), *flags).folder
    run = Session.run

    def stop_after_the_search(session, tasks, stage, *more, **options):
        if stage == "refit":
            raise Stopped("Stopped.")
        return run(session, tasks, stage, *more, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Session, "run", stop_after_the_search)
        assert pcv("forecast", "prices.csv", *flags, "--out", "stopped").status == 75
    assert Path("stopped/results.csv").read_bytes() == (first / "results.csv").read_bytes()
    resumed = pcv("forecast", "prices.csv", *flags, "--out", "stopped")
    assert 0 < resumed.summary["tasks"]["reused"] < resumed.summary["tasks"]["total"]
    ranks = pcv_process("forecast", "--config", first / "config.toml", "--out", "ranks", ranks=3)
    assert ranks.summary["ranks"] == 3 and ranks.out.count("Best cell") == 1
    for name in OUTPUTS:
        assert (resumed.folder / name).read_bytes() == (ranks.folder / name).read_bytes() == (first / name).read_bytes()


def test_a_dry_run_counts_every_search_and_writes_nothing(pcv, tmp_path):
    ran = forecast(pcv, prices(), *SMALL_GRID, "--dry-run")
    assert "Tasks: 24, for 16 cells and 3 folds" in ran.out
    assert [path.name for path in tmp_path.iterdir()] == ["prices.csv"]


@pytest.mark.parametrize(
    "flags", ["--model ls-svr", "--model nu-svr", "--kernel linear", "--search refine", "--subsample 80 --metric mae"]
)
def test_other_models_and_searches_find_the_signal_too(pcv, flags):
    ran = forecast(pcv, prices(200, pull=1, volatility=0.002), "--cost", "1", "--window", "1", *flags.split())
    assert ran.summary["beats_no_change"]


def test_negative_prices_work_on_differences_without_mape(pcv):
    table = prices(pull=1, volatility=0.002)
    low, lower = (forecast(pcv, table - shift, *ONE_CELL, "--tol", "1e-6") for shift in (table.Close.iloc[9] + 1, 900))
    assert low.summary["learns"] == "change" and low.summary["beats_no_change"]
    assert low.summary["comparison"]["multivariate"]["mape"] is None
    moves = [rows(ran)[0][FORECASTS].sub(rows(ran)[0].no_change, axis=0) for ran in (low, lower)]
    np.testing.assert_allclose(*moves, atol=1e-4)


def sensors(hours=400):
    random = np.random.default_rng(0)
    rain = np.maximum(random.standard_normal(hours), 0)
    flow = np.maximum(2 * np.roll(rain, 1) + 0.1 * random.standard_normal(hours), 0)
    return pd.DataFrame(
        {"rain": rain, "=flow": flow}, pd.date_range("2024-03-01", periods=hours, freq="h", name="time")
    )


def test_any_dated_table_works_and_its_zeros_are_readings(pcv):
    table = sensors()
    assert "--target" in forecast(pcv, table).refusal()
    table.iloc[100, 0] = table.iloc[120, 1] = np.nan
    ran = forecast(pcv, table, *ONE_CELL, "--target", "=flow")
    test, future = rows(ran)
    np.testing.assert_allclose(test.actual, table["=flow"][-57:])
    assert (test.actual == 0).any() and "Left out 1 row without a value" in ran.err
    assert rmse(test) < 0.4 * min(rmse(test, "no_change"), rmse(test, "univariate"))
    assert list(future.date) == ["2024-03-17T16:00:00"]
    again = pd.read_csv(io.StringIO(pcv("predict", ran.folder, "prices.csv").out))
    assert list(again.prediction) == list(future.forecast)


def test_columns_are_chosen_and_named_by_flags(pcv):
    table = prices().assign(Volume=np.arange(300) % 7 + 1.0)
    assert forecast(pcv, table, *ONE_CELL, "--columns", "Volume").summary["columns"][-1] == "Volume"
    for target in ("High", "Volume"):
        test, _ = rows(forecast(pcv, table, *ONE_CELL, "--target", target))
        np.testing.assert_allclose(test.actual, table[target][-57:])
    named = ("--open", "a", "--high", "b", "--low", "c", "--close", "d", "--date-column", "e")
    renamed = forecast(pcv, prices().set_axis(list("abcd"), axis=1).rename_axis("e"), *ONE_CELL, *named, name="x.csv")
    assert renamed.table("forecast.csv").equals(forecast(pcv, table, *ONE_CELL).table("forecast.csv"))
    assert pcv("predict", renamed.folder, "x.csv").status == 0


@pytest.mark.parametrize("close", [np.full(120, 5.0), np.r_[np.full(100, 5.0), np.arange(20) + 5.0]])
def test_a_series_that_stands_still_gives_numbers_and_no_claim(pcv, close):
    ran = forecast(pcv, prices(120)[["Close"]].assign(Close=close), *ONE_CELL)
    assert np.isfinite(ran.table("forecast.csv")[FORECASTS]).all(axis=None)
    assert not ran.summary["beats_no_change"] and "the two models are one" in ran.out


def test_a_price_is_named_by_its_role_or_by_its_column(pcv):
    table = prices().rename(columns={"High": "最高价"})
    test, _ = rows(forecast(pcv, table, *ONE_CELL, "--target", "最高价"))
    np.testing.assert_allclose(test.actual, table["最高价"][-57:])
    assert test.equals(rows(forecast(pcv, table, *ONE_CELL, "--target", "high"))[0])


def test_from_and_to_take_whole_periods(pcv):
    dates = forecast(pcv, prices(), *ONE_CELL, "--from", "2015/3", "--to", "2015").summary["dates"]
    assert (dates["from"], dates["to"]) == ("2015-03-02", "2015-12-31")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--from 2030", "runs from 2015-01-05 to 2016-02-26"),
        ("--to 2015-02-30", "not a date"),
        ("--to 03/04/2015", "not a date"),
        ("--to 2015-01", "Give more dates"),
        ("--test-size 290", "smaller --test-size"),
        ("--horizon 200", "--horizon"),
        ("--subsample 20 --horizon 5", "need 36 rows"),
        ("--window 400", "--window"),
        ("--target Clos", "Did you mean 'Close'"),
        ("--split shuffled", "--split"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(pcv, tmp_path, flags, cause):
    assert cause in forecast(pcv, prices(), *flags.split()).refusal()
    assert not list(tmp_path.glob("pcv-*"))


def test_predict_forecasts_from_newer_prices_with_the_stored_models(pcv):
    table, flags = prices(pull=1, volatility=0.002), (*ONE_CELL, "--horizon", "2")
    ran = forecast(pcv, table, *flags, "--to", str(table.index[-21].date()))

    def predict(newer):
        newer.to_csv("newer.csv")
        return pcv("predict", ran.folder, "newer.csv")

    def read(done):
        return pd.read_csv(io.StringIO(done.out)).rename(columns={"prediction": "forecast"})

    assert read(predict(table[:-20])).equals(rows(ran)[1].drop(columns="actual").reset_index(drop=True))
    # A longer run whose test begins where this run ends has learned the same model.
    test, _ = rows(forecast(pcv, table, *flags, "--test-size", "19"))
    newer, short = read(predict(table[:-2])), read(predict(table[-8:-2][::-1]))
    assert newer.date.iloc[-1] == test.date.iloc[-1]
    assert newer.forecast.iloc[-1] == pytest.approx(test.forecast.iloc[-1], rel=1e-7)
    assert list(short.forecast) == list(newer.forecast)
    np.testing.assert_allclose(short.upper_95 - short.forecast, newer.upper_95 - newer.forecast, rtol=0.4)

    assert "no fair test" in predict(table[:100]).err
    assert "needs the last 3" in predict(table[-2:]).refusal()
    assert "lacks open, high, low" in predict(table[["Close"]]).refusal()
    assert "168 hours apart" in predict(table[::5]).refusal()
    assert "--keep" in pcv("predict", ran.folder, "newer.csv", "--keep", "Close").refusal()


@pytest.mark.parametrize("flags", [("--test-size", "80", "--horizon", "2"), ("--preset", "paper")])
def test_the_report_draws_every_part(pcv, flags):
    ran = forecast(pcv, sensors(200).rename(columns={"=flow": "<i>$f"}), *SMALL_GRID, "--target", "<i>$f", *flags)
    assert write_report(ran.folder) == []
    page = (ran.folder / "report.html").read_text(encoding="utf-8")
    assert "95% interval" in page and "<i>$f" not in page
    assert ("RMSE against C" in page) == ("paper" in flags)


def test_the_job_files_are_valid():
    jobs = [ForecastSettings.build({}, path) for path in (Path(__file__).parents[2] / "jobs").glob("forecast*.toml")]
    assert {job.preset for job in jobs} == {"paper", None}
