from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn import datasets

from pcv.data import examples
from pcv.data.examples import example
from pcv.data.load import load_dataset
from pcv.data.prices import load_prices
from pcv.errors import InputError


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.mark.parametrize("name", ["diabetes", "breast-cancer", "wine", "iris", "digits"])
def test_an_example_holds_scikit_learns_rows(name):
    options = {"scaled": False} if name == "diabetes" else {}
    source = getattr(datasets, "load_" + name.replace("-", "_"))(**options)
    data = load_dataset(example(name).path, example(name).roles)
    assert np.array_equal(data.features, source.data)
    if name == "diabetes":
        assert np.array_equal(data.target, source.target)
    else:
        assert np.array_equal(
            np.take(data.schema.labels, data.target.astype(int)), source.target_names[source.target].astype(str)
        )


def test_many_may_ask_for_a_new_example_at_once():
    with ThreadPoolExecutor(8) as pool:
        contents = set(pool.map(lambda _: example("iris").path.read_text(), range(8)))
    assert [text.count("\n") for text in contents] == [151]


@pytest.mark.skipif(not examples.find_spec("arch"), reason="needs the examples extra")
def test_the_nasdaq_example_is_a_price_file():
    prices = load_prices(example("nasdaq").path)
    assert (len(prices.dates), str(prices.dates[0]), len(prices.columns)) == (5031, "1999-01-04", 4)


def test_without_arch_the_fix_is_named(monkeypatch):
    monkeypatch.setattr(examples, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install arch"):
        example("nasdaq")
