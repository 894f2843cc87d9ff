import pandas as pd

from pcv.data.spelling import Words


def frame_of(table):
    return pd.DataFrame({name: c.tolist() if isinstance(c, Words) else c for name, c in table.columns.items()})
