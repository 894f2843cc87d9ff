"""The search estimators as scikit-learn objects, and their best_estimator_ as a fitted SVM."""

import os
import pickle
import signal
import tempfile

import numpy as np
import pytest
from scipy.sparse import csr_matrix, issparse
from sklearn.base import clone
from sklearn.datasets import dump_svmlight_file, load_iris, load_svmlight_file, make_classification, make_friedman1
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import check_estimator

import pcv

X, Y = make_classification(150, 6, n_informative=4, n_classes=4, flip_y=0.05, random_state=0)
GRID = {"C": [0.5, 4]}


def dense(matrix):
    return matrix.toarray() if issparse(matrix) else matrix


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["SVCSearchCV", "SVRSearchCV"])
def test_scikit_learns_estimator_checks(kind):
    results = check_estimator(getattr(pcv, kind)(param_grid={"C": [1, 4]}, cv=2), on_fail=None)
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}
    assert sum(each["status"] == "passed" for each in results) > 40


@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("target", [Y % 2, Y, X[:, 0] ** 2], ids=["two", "four", "quantity"])
def test_best_estimator_is_the_fitted_svm(form, kernel, target):
    svm, kind = (SVR, pcv.SVRSearchCV) if target.dtype == float else (SVC, pcv.SVCSearchCV)
    svm, rows = svm(kernel=kernel, C=0.3, tol=1e-7), form(X)
    ours, theirs = kind(svm, {}, cv=2).fit(rows, target).best_estimator_, clone(svm).fit(rows, target)
    assert isinstance(ours, type(theirs))
    assert repr(ours) == repr(theirs)
    assert np.all(ours.n_iter_ == -1)  # LIBSVM didn't fit it
    for name in ["support_", "n_support_", "support_vectors_", "dual_coef_", "intercept_", "shape_fit_"]:
        assert type(getattr(ours, name)) is type(getattr(theirs, name)), name
        np.testing.assert_allclose(dense(getattr(ours, name)), dense(getattr(theirs, name)), atol=2e-3, err_msg=name)
    if kernel == "linear":
        np.testing.assert_allclose(dense(ours.coef_), dense(theirs.coef_), atol=1e-3)
    np.testing.assert_allclose(ours.predict(X + 0.1), theirs.predict(X + 0.1), atol=1e-3)
    for shape in ("ovr", "ovo") if isinstance(svm, SVC) else ():
        decisions = [each.set_params(decision_function_shape=shape).decision_function(rows) for each in (ours, theirs)]
        np.testing.assert_allclose(*decisions, atol=1e-3, strict=True)


def test_a_regression_without_support_vectors_predicts_its_constant():
    features, target = make_friedman1(30, random_state=0)
    ours = pcv.SVRSearchCV(SVR(epsilon=100), GRID, scoring="neg_max_error").fit(features, target)
    assert ours.best_estimator_.dual_coef_.shape == (1, 0)
    np.testing.assert_allclose(ours.predict(features), SVR(epsilon=100).fit(features, target).predict(features))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("target", [Y % 2, Y], ids=["two", "four"])
def test_probabilities_are_near_libsvms(target):
    svc = SVC(probability=True, random_state=0)
    ours, theirs = (kind(svc, GRID, scoring="neg_log_loss", cv=3) for kind in (pcv.SVCSearchCV, GridSearchCV))
    chances = ours.fit(X, target).predict_proba(X)
    # Both calibrate on folds drawn at random, so they agree only that far.
    assert np.abs(chances - theirs.fit(X, target).predict_proba(X)).mean() < 0.04
    assert ours.best_score_ == pytest.approx(theirs.best_score_, abs=0.05)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(chances, clone(ours).fit(X, target).predict_proba(X))
    assert not hasattr(pcv.SVCSearchCV(param_grid=GRID).fit(X, target), "predict_proba")


def test_the_estimator_and_grid_can_be_given_in_each_way():
    expected = GridSearchCV(SVC(class_weight={0: 5}), GRID).fit(X, Y).cv_results_["mean_test_score"]
    for search in [
        pcv.SVCSearchCV(SVC(class_weight={0: 5}), GRID),
        pcv.SVCSearchCV(param_grid=GRID, class_weight={0: 5}),
        pcv.SVCSearchCV(GRID, class_weight={0: 5}),
        pcv.SVCSearchCV(SVC(), GRID).set_params(estimator__class_weight={0: 5}),
    ]:
        np.testing.assert_allclose(clone(search).fit(X, Y).cv_results_["mean_test_score"], expected)
    assert len(pcv.SVCSearchCV(cv=2).fit(X[:40], Y[:40] % 2).cv_results_["params"]) == 110


def test_it_pickles_and_nests():
    ours, theirs = pcv.SVCSearchCV(param_grid=GRID, cv=3), GridSearchCV(SVC(), GRID, cv=3)
    np.testing.assert_allclose(cross_val_score(ours, X, Y, cv=3), cross_val_score(theirs, X, Y, cv=3))
    assert cross_val_predict(ours, X, Y, cv=2, method="decision_function").shape == (150, 4)
    restored = pickle.loads(pickle.dumps(ours.fit(X, Y)))
    np.testing.assert_array_equal(restored.decision_function(X), ours.decision_function(X))
    best = clone(ours.best_estimator_).set_params(kernel="precomputed")
    assert best.fit(X @ X.T, Y).score(X @ X.T, Y) == SVC(C=best.C, kernel="linear").fit(X, Y).score(X, Y)


def test_takes_a_libsvm_file_as_scikit_learn_loads_it(tmp_path):
    dump_svmlight_file(X, Y, str(tmp_path / "data"))
    rows, target = load_svmlight_file(tmp_path / "data")
    assert pcv.SVCSearchCV(GRID).fit(rows, target).score(rows, target) == GridSearchCV(SVC(), GRID).fit(X, Y).score(
        X, Y
    )


def test_a_second_fit_forgets_the_first():
    search = pcv.SVCSearchCV(GRID).fit(X, Y).set_params(refit=False).fit(X[:, :2], Y)
    assert not hasattr(search, "best_estimator_")


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (lambda: pcv.SVCSearchCV(SVR(), GRID), "tunes an SVC or NuSVC"),
        (lambda: pcv.SVRSearchCV(Ridge(), {"alpha": [1]}), "tunes an SVR or NuSVR"),
        (lambda: pcv.SVCSearchCV(SVC(), {"Cost": [1]}), "Invalid parameter 'Cost'"),
        (lambda: pcv.SVCSearchCV(GRID, GRID), "given twice"),
        (lambda: pcv.SVCSearchCV(GRID, cv=[]), "no folds"),
        (lambda: pcv.SVCSearchCV(GRID, scoring="acuracy"), "'scoring' parameter"),
    ],
)
def test_refusals(search, message):
    with pytest.raises(ValueError, match=message):
        search().fit(X, Y)


@pytest.mark.filterwarnings("ignore:One or more")
def test_a_fit_that_would_never_end_is_never_chosen():
    search = pcv.SVCSearchCV(SVC(kernel="poly", degree=7, C=0.67), {"gamma": [4178, 0.01]}, cv=2)
    with pytest.warns(FitFailedWarning, match="cap on work"):
        search.fit(*load_iris(return_X_y=True))
    assert search.best_params_ == {"gamma": 0.01}
    assert np.isnan(search.cv_results_["mean_test_score"][0])


def test_it_leaves_no_files_and_prints_nothing_even_after_ctrl_c(tmp_path, monkeypatch, capfd):
    pcv.SVCSearchCV(GRID).fit(X, Y)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    capfd.readouterr()
    pcv.SVCSearchCV(GRID).fit(X, Y)
    with pytest.raises(KeyboardInterrupt):
        pcv.SVCSearchCV(GRID, scoring=lambda *_: os.kill(os.getpid(), signal.SIGINT) or 0).fit(X, Y)
    assert list(tmp_path.iterdir()) == []
    assert capfd.readouterr() == ("", "")
