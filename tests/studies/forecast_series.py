"""Generated price series, and short ways to run and read a forecast."""

import numpy as np
import pandas as pd

ONE_CELL = ("--cost", "1", "--gamma", "0.05", "--epsilon", "0.25", "--window", "2", "--folds", "3")
SMALL_GRID = ("--cost", "0.02,1", "--gamma", "0.02,0.2", "--epsilon", "0.25", "--window", "1,3", "--folds", "3")
FORECASTS = ["forecast", "lower_80", "upper_80", "lower_95", "upper_95", "univariate", "no_change"]
SHENZHEN = "prices/szse_component_399001_netease.csv"


def prices(days=300, seed=0, pull=0.0, volatility=0.01):
    """A random walk, unless `pull` makes each close depend on the range of the day before."""
    random = np.random.default_rng(seed)
    spread = random.uniform(0.002, 0.04, days)
    close = 100 * np.exp(np.cumsum(pull * (np.roll(spread, 1) - 0.021) + volatility * random.standard_normal(days)))
    low = close * (1 - spread * random.random(days))
    columns = {"Open": low + close * spread * random.random(days), "High": low + close * spread, "Low": low}
    return pd.DataFrame(columns | {"Close": close}, pd.bdate_range("2015-01-05", periods=days, name="Date"))


def forecast(pcv, table, *flags, name="prices.csv", **options):
    table.to_csv(name)
    return pcv("forecast", name, *flags, **options)


def rows(ran):
    """forecast.csv, as its test rows and its future rows."""
    table = ran.table("forecast.csv")
    return table[table.actual.notna()], table[table.actual.isna()]


def rmse(test, column="forecast"):
    return float(np.sqrt(((test[column] - test.actual) ** 2).mean()))


def coverage(test, level):
    return test.actual.between(test[f"lower_{level}"], test[f"upper_{level}"]).mean()
