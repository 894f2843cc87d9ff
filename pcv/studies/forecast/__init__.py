"""Forecasts a dated series by SVR on lagged windows, and judges the result against "no change"."""
