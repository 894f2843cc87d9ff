"""The estimators against GridSearchCV itself, given the same arguments."""

import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.sparse import csr_array, csr_matrix
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import make_classification, make_friedman1
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, LeaveOneOut, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.svm import SVC, SVR, NuSVC, NuSVR

import pcv
from pcv.api.scikit import search

# A tight tolerance leaves no row in doubt, so that the scores can be compared closely.
TOL = 1e-6
GRID = {"C": [4, 0.3], "gamma": [0.02, "scale"]}
X2, Y2 = make_classification(90, 6, weights=[0.65], flip_y=0.1, random_state=0)
X3, Y3 = make_classification(96, 6, n_informative=4, n_classes=3, flip_y=0.1, random_state=1)
XR, YR = make_friedman1(80, 5, noise=1, random_state=0)
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, len(Y2))


@pytest.fixture
def by_scikit_learn(monkeypatch):
    """The fits that were left to scikit-learn."""
    fits, alone = [], search._alone
    monkeypatch.setattr(search, "_alone", lambda *arguments: fits.append(arguments) or alone(*arguments))
    return fits


@pytest.fixture
def agree(by_scikit_learn):
    def check(estimator, grid, X, y, fit=None, all_by_pcv=True, **options):
        kind = pcv.SVCSearchCV if sklearn.base.is_classifier(estimator) else pcv.SVRSearchCV
        options = {"cv": 3} | options
        ours = kind(estimator, grid, **options).fit(X, y, **fit or {})
        with warnings.catch_warnings(action="ignore"):
            theirs = GridSearchCV(estimator, grid, **options).fit(X, y, **fit or {})
        assert list(ours.cv_results_) == list(theirs.cv_results_)
        assert ours.cv_results_["params"] == theirs.cv_results_["params"]
        for key, expected in theirs.cv_results_.items():
            if "_test_" in key or "_train_" in key:
                np.testing.assert_allclose(ours.cv_results_[key], expected, rtol=2e-4, atol=2e-4, err_msg=key)
        assert public(ours) == public(theirs)
        for name in public(theirs) & {"best_index_", "best_params_", "n_splits_", "multimetric_"}:
            assert getattr(ours, name) == getattr(theirs, name)
        if theirs.refit:
            assert ours.predict(X).tolist() == pytest.approx(theirs.predict(X).tolist(), abs=2e-3)
        assert bool(by_scikit_learn) != all_by_pcv
        return ours

    return check


def public(fitted):
    return {name for name in vars(fitted) if name.endswith("_") and not name.startswith("_")}


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, np.float32, csr_matrix, csr_array, pd.DataFrame, list])
def test_takes_every_form_of_rows(agree, form):
    agree(SVC(tol=TOL), GRID, form(np.where(abs(X3) > 0.5, X3, 0)), np.array(["b", "c", "a"])[Y3])


def test_lists_of_grids_with_every_kernel(agree):
    grid = [
        {"kernel": ["linear"], "C": [0.1, 1], "gamma": [1, 2]},
        {"kernel": ["poly"], "degree": [2, 3], "coef0": [0, 1.5], "gamma": ["auto"]},
        {"kernel": ["sigmoid"], "gamma": np.array([0.01, 0.02])},
        {},
    ]
    agree(SVC(tol=TOL), grid, X3, Y3, return_train_score=True, n_jobs=2)


def test_of_equal_candidates_the_first_listed_wins(agree):
    X = np.repeat([[0.0], [5.0]], 9, axis=0)
    ours = agree(SVC(), {"C": [100, 1, 10]}, X, X[:, 0] > 1)
    assert ours.best_params_ == {"C": 100}


def test_regression(agree):
    grid = {"C": [1, 30], "epsilon": [0.01, 1], "gamma": ["scale", 0.5]}
    ours = agree(SVR(tol=TOL), grid, XR, YR, cv=TimeSeriesSplit(3, gap=2), return_train_score=True)
    assert ours.cv_results_["mean_fit_time"].min() > 0


def test_nu_models(agree):
    agree(NuSVC(tol=TOL), {"nu": [0.3, 0.5]}, X3, Y3)
    agree(NuSVR(tol=TOL), {"nu": [0.3, 0.5], "C": [1, 5]}, XR, YR)


SUMMED = ["accuracy", "balanced_accuracy", "f1_micro", "f1_macro", "f1_weighted", "precision_macro", "recall_macro"]


@pytest.mark.parametrize(
    ("estimator", "X", "y", "names"),
    [
        (SVC(tol=TOL), X2, 1 - 2 * Y2, [*SUMMED, "f1", "precision", "recall", "roc_auc"]),
        (SVC(tol=TOL), X2, Y2 + 1, ["f1", "roc_auc"]),
        (SVC(tol=TOL), X3, Y3, SUMMED),
        (SVC(tol=TOL), X2, Y2, ["average_precision", "matthews_corrcoef"]),
        (SVC(tol=TOL, break_ties=True), X3, Y3, ["accuracy"]),
        (SVC(tol=TOL), X3, Y3, ["top_k_accuracy"]),
        (SVR(tol=TOL), XR, YR, ["r2", "neg_mean_squared_error", "neg_root_mean_squared_error"]),
        (SVR(tol=TOL), XR, YR, ["neg_mean_absolute_error"]),
        (SVR(tol=TOL), csr_array(XR), YR, ["neg_median_absolute_error", "explained_variance"]),
    ],
)
def test_named_metrics(agree, estimator, X, y, names):
    agree(estimator, GRID, X, y, scoring=names, refit=names[-1], return_train_score=True)


def test_callable_scorers_get_a_real_fitted_estimator(agree):
    def scorer(pipeline, X, y):
        svc = pipeline[-1]
        return {"fit": pipeline.score(X, y), "support": svc.support_.sum(), "C": svc.C, "b": svc.intercept_[0]}

    frame = pd.DataFrame(X2, columns=list("abcdef"))
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), SVC(tol=TOL))
    with warnings.catch_warnings(action="error"):
        agree(pipeline, {"svc__C": [0.5, 3]}, frame, Y2, scoring=scorer, refit="fit")


def test_ways_to_refit(agree):
    scoring = {"kappa": make_scorer(cohen_kappa_score), "plain": "accuracy"}
    assert not hasattr(agree(SVC(tol=TOL), GRID, X3, Y3, scoring=scoring, refit=False), "predict")
    assert agree(SVC(tol=TOL), GRID, X3, Y3, scoring=scoring, refit=lambda results: 2).best_estimator_.C == 0.3
    assert agree(SVC(tol=TOL), GRID, X3, Y3, refit=False).best_score_ > 0.5
    with pytest.raises(ValueError, match="refit must be set to a scorer key"):
        pcv.SVCSearchCV(SVC(), GRID, scoring=scoring).fit(X3, Y3)


def test_splitters_and_groups(agree):
    agree(SVC(tol=TOL), GRID, X2, Y2, {"groups": np.arange(len(Y2)) // 7}, cv=GroupKFold(3))
    agree(SVC(tol=TOL), GRID, X2, Y2, cv=ShuffleSplit(2, train_size=0.5, test_size=0.2, random_state=0))
    drawn = np.random.default_rng(0).integers(len(Y2), size=len(Y2))
    agree(SVC(tol=TOL), GRID, X2, Y2, cv=[(drawn, ~np.isin(np.arange(len(Y2)), drawn))])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("scoring", [None, lambda svc, X, y: svc.score(X, y) + len(svc.classes_) + svc.intercept_[-1]])
def test_a_fold_that_trains_without_a_class(agree, scoring):
    y = np.where(np.arange(len(Y3)) < 5, 1, 2 * Y3)
    agree(SVC(tol=TOL, class_weight="balanced"), GRID, X3, y, cv=KFold(3), scoring=scoring)


def test_weights(agree):
    grid = {"C": [0.5, 4], "class_weight": [None, "balanced", {1: 3}]}
    agree(SVC(tol=TOL), grid, X2, Y2, scoring="f1")
    agree(SVC(tol=TOL), grid, X2, Y2, {"sample_weight": WEIGHTS * (WEIGHTS > 0.5)}, return_train_score=True)
    agree(SVR(tol=TOL), GRID, XR, YR, {"sample_weight": list(WEIGHTS[:80])})
    agree(make_pipeline(StandardScaler(), SVC(tol=TOL)), {"svc__C": [1, 5]}, X2, Y2, {"svc__sample_weight": WEIGHTS})


def test_metadata_routing(agree):
    with sklearn.config_context(enable_metadata_routing=True):
        svc = SVC(tol=TOL).set_fit_request(sample_weight="trust")
        agree(make_pipeline(MinMaxScaler(), svc), {"svc__C": [1, 5]}, X2, Y2, {"trust": WEIGHTS}, scoring="f1")


def test_pipelines_with_their_own_parameters(agree):
    pipeline = Pipeline([("scale", StandardScaler()), ("rest", make_pipeline(PCA(), SVC(tol=TOL)))])
    grid = {"scale": [MinMaxScaler(), "passthrough"], "rest__pca__n_components": [2, 4], "rest__svc__C": [1, 8]}
    agree(pipeline, grid, X3, Y3, n_jobs=2)
    agree(pipeline, {}, X3, Y3, cv=12)  # more folds than are held at once


def test_a_transformed_target(agree):
    inner = TransformedTargetRegressor(make_pipeline(PCA(), SVR(tol=TOL)), transformer=StandardScaler())
    grid = {"target__regressor__svr__C": [1, 8], "target__transformer__with_std": [True, False]}
    agree(Pipeline([("scale", StandardScaler()), ("target", inner)]), grid, XR, 3 * YR, return_train_score=True)


def test_steps_never_see_held_out_rows(agree):
    noise = np.random.default_rng(0).normal(size=(len(Y2), 2000))
    ours = agree(make_pipeline(SelectKBest(k=20), SVC(tol=TOL)), {"svc__C": [1]}, noise, Y2, scoring="roc_auc")
    assert ours.best_score_ < 0.65  # choosing the features on all rows would score over 0.9


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_pipelines_on_text_and_categories(agree):
    words = np.array(["low", "mid", "high"])[np.digitize(X2, [-0.5, 0.5])]
    texts = [" ".join(f"{word}{place}" for place, word in enumerate(row)) for row in words]
    agree(make_pipeline(TfidfVectorizer(), SVC(tol=TOL)), {"svc__C": [1, 8]}, texts, Y2)
    frame = pd.DataFrame({"a": words[:, 0], "b": words[:, 1], "c": X2[:, 2]})
    front = make_column_transformer((OneHotEncoder(), ["a"]), (TargetEncoder(random_state=0), ["b"]))
    agree(make_pipeline(front, SVC(tol=TOL)), {"svc__C": [1, 8]}, frame, pd.Series(Y2), return_train_score=True)


@pytest.mark.parametrize(
    ("estimator", "grid", "X", "reason"),
    [
        (SVC(kernel="precomputed"), {"C": [0.1, 1]}, X2 @ X2.T, "precomputed"),
        (SVC(tol=TOL), {"kernel": ["rbf", lambda left, right: left @ right.T]}, X2, "callable kernel"),
        (SVC(tol=TOL), {"max_iter": [-1, 10_000]}, X2, "max_iter"),
        (Pipeline([("last", SVC(tol=TOL))]), [{"last__C": [2]}, {"last": [LogisticRegression()]}], X2, "Logistic"),
    ],
)
def test_what_pcv_cannot_fit_runs_in_scikit_learn_and_says_so(agree, estimator, grid, X, reason):
    with pytest.warns(UserWarning, match=f"run in scikit-learn.*{reason}"):
        agree(estimator, grid, X, Y2, all_by_pcv=False)


@pytest.mark.filterwarnings("ignore:One or more", "ignore:R.2 score")
def test_failed_fits_follow_error_score(agree):
    for estimator, grid in [(SVC(tol=TOL), {"C": [-1, 1]}), (NuSVC(tol=TOL), {"nu": [0.4, 0.99]})]:
        for error_score in np.nan, 0:
            with pytest.warns(FitFailedWarning, match="3 fits failed out of a total of 6"):
                agree(estimator, grid, X2, Y2, all_by_pcv=False, error_score=error_score)
    with pytest.warns(FitFailedWarning):
        agree(make_pipeline(PCA(), SVC(tol=TOL)), {"pca__n_components": [99, 2]}, X2, Y2, all_by_pcv=False)
    with pytest.raises(ValueError, match="'C' parameter of SVC must be"):
        pcv.SVCSearchCV(SVC(), {"C": [1, -1]}, error_score="raise").fit(X2, Y2)
    agree(SVR(tol=TOL), {"C": [1]}, XR[:5], YR[:5], all_by_pcv=False, cv=LeaveOneOut())
