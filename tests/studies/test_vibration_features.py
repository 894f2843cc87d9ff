import numpy as np
import pytest
import pywt
from scipy import stats

from pcv.studies.vibration.features import Recipe, band_powers, entropy
from pcv.studies.vibration.lempel_ziv import complexity, phrases
from pcv.studies.vibration.settings import FEATURES
from pcv.studies.vibration.windows import cut

RECIPE = Recipe(1920, FEATURES, "db4", 4, 30)


def phrases_by_definition(text):
    count = start = 0
    for end in range(1, len(text) + 1):
        if text[start:end] not in text[: end - 1]:
            count, start = count + 1, end
    return count + (start < len(text))


@pytest.mark.parametrize(
    "parsed", ["0·001·10·100·1000·101", "1·0·01·1110·1100·0010", "0·000000000", "0·1·01010101", "0·1", "1"]
)
def test_phrases_of_known_strings(parsed):
    bits = np.array([[letter == "1" for letter in parsed.replace("·", "")]])
    assert phrases(bits).tolist() == [len(parsed.split("·"))]


def test_phrases_match_the_definition_on_every_short_string_and_on_long_ones():
    random = np.random.default_rng(0)
    short = np.arange(2**11)[:, None] >> np.arange(11) & 1
    noisy = random.random((20, 700)) < np.linspace(0.01, 0.9, 20)[:, None]
    periodic = (np.arange(700) // random.integers(1, 40, (20, 1)) % 2) ^ (random.random((20, 700)) < 0.004)
    for rows in (short, noisy, periodic):
        assert phrases(rows).tolist() == [phrases_by_definition("".join(map(str, row))) for row in rows.astype(int)]


@pytest.mark.parametrize("size", [500, 501])
def test_complexity_cuts_at_the_median_and_is_normalised(size):
    windows = np.random.default_rng(1).exponential(size=(6, size)).round(1)
    texts = ["".join(str(int(sample > np.median(window))) for sample in window) for window in windows]
    assert complexity(windows) == pytest.approx([phrases_by_definition(text) * np.log2(size) / size for text in texts])


def test_noise_is_complex_and_a_tone_is_not():
    noise, tone = complexity(np.array([np.random.default_rng(2).normal(size=8192), np.sin(np.arange(8192) / 5)]))
    assert noise == pytest.approx(1, abs=0.06)
    assert tone < 0.05


def test_entropy_of_worked_shares():
    energies = np.array([[1, 1, 1, 1], [4, 2, 1, 1], [0, 7, 0, 0], [0, 0, 0, 0]], float)
    assert entropy(energies, 1).tolist() == [2, 1.75, 0, 0]


def test_haar_features_of_a_worked_window():
    # The pairs' means give the low band 1 1 | −1 −1 | 0 0 | 0 0, and the rest is 1 −1 | 0 0 | 0 0 | 1 −1.
    window = np.array([[2, 0, -1, -1, 0, 0, 1, -1]], float)
    assert band_powers(window, "haar", 1, 4)[0] == pytest.approx(np.array([[1, 1, 0, 0], [1, 0, 0, 1]]))
    window = np.array([[2, 0, -1, -1, 1, -1, 1, -1]], float)
    found = Recipe(8, ("segment", "wavelet"), "haar", 1, 4).describe(window)[0]
    assert found == pytest.approx([1, np.log2(3), 1, 0, 0, 0])


@pytest.mark.parametrize("size", [1920, 1001])
def test_entropies_match_bands_rebuilt_one_by_one(size):
    window = np.random.default_rng(3).normal(size=size)
    parts = pywt.wavedec(window - window.mean(), "db4", level=4)
    bands = [pywt.waverec([part * (n == band) for n, part in enumerate(parts)], "db4")[:size] for band in range(5)]
    powers = [[np.mean(band[n * size // 30 : (n + 1) * size // 30] ** 2) for n in range(30)] for band in bands]
    expected = [*stats.entropy(powers, base=2, axis=1), *stats.entropy(powers, base=2, axis=0)]
    assert Recipe(size, FEATURES, "db4", 4, 30).describe(window[None])[0, 1:] == pytest.approx(expected)


def test_features_ignore_a_sensors_gain_and_offset():
    windows = np.random.default_rng(4).normal(size=(3, 1920))
    assert RECIPE.describe(9.81 + windows / 1000) == pytest.approx(RECIPE.describe(windows))


def test_a_flat_window_has_no_entropy():
    assert not RECIPE.describe(np.full((1, 1920), 0.1))[0, 1:].any()


def test_stretches_are_even_and_a_window_apart():
    random = np.random.default_rng(5)
    for window, step, spare, wanted in random.integers([2, 1, 0, 1], [40, 90, 900, 9], (500, 4)):
        starts, stretches = cut(window + spare, window, step, wanted)
        gaps, borders, sizes = np.diff(starts), np.diff(stretches) > 0, np.bincount(stretches)
        assert starts[0] == 0 and spare - step < starts[-1] <= spare
        assert (gaps[~borders] == step).all() and (gaps[borders] >= 2 * window).all()
        assert sizes.min() >= max(1, sizes.max() - 1)
        assert len(sizes) == wanted or (len(sizes) < wanted and spare < wanted * (2 * window + step))
