import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import rankdata
from sklearn import preprocessing

from pcv.data.scaling import fit_scaler

TRAIN, NEW = np.random.default_rng(0).lognormal(size=(2, 257, 3))


@pytest.mark.parametrize(
    ("kind", "reference"),
    [
        ("minmax", preprocessing.MinMaxScaler((-1, 1))),
        ("unit", preprocessing.MinMaxScaler()),
        ("standard", preprocessing.StandardScaler()),
    ],
)
def test_dense_scaling_is_scikit_learns(kind, reference):
    np.testing.assert_allclose(fit_scaler(TRAIN, kind).apply(NEW), reference.fit(TRAIN).transform(NEW), atol=1e-12)


@pytest.mark.parametrize(
    ("kind", "reference"),
    [("minmax", preprocessing.MaxAbsScaler()), ("standard", preprocessing.StandardScaler(with_mean=False))],
)
def test_sparse_rows_stay_sparse(kind, reference):
    sparse = csr_array(-TRAIN * (TRAIN > 2))
    scaled = fit_scaler(sparse, kind).apply(sparse)
    assert scaled.nnz == sparse.nnz
    np.testing.assert_allclose(scaled.toarray(), reference.fit_transform(sparse).toarray())


def test_ranks_are_shared_by_ties_and_bounded():
    tied = TRAIN.round()
    scaler = fit_scaler(tied, "rank")
    np.testing.assert_allclose(scaler.apply(tied), (rankdata(tied, axis=0) - 129) / 128, atol=1e-12)
    assert np.abs(scaler.apply(NEW * 1e9)).max() <= 1


def test_a_column_that_training_never_saw_vary_becomes_zero():
    train = np.array([[np.nan, 5, 1], [np.nan, 5, 3]])
    assert fit_scaler(train, "minmax").apply(np.array([[7, 9, np.nan]])).tolist() == [[0, 0, 0]]
