"""SVCSearchCV and SVRSearchCV. They inherit GridSearchCV's interface, and replace how its fits are done."""

import time
import warnings
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn import svm
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv
from sklearn.model_selection._validation import (
    _fit_and_score,
    _insert_error_scores,
    _warn_or_raise_about_fit_failures,
)
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _check_method_params, _num_samples, indexable

from pcv.api.scikit.candidates import Candidate, configured, variants
from pcv.api.scikit.estimators import last_step
from pcv.api.scikit.folds import Fold, Rows, piped_fold, plain_folds
from pcv.api.scikit.scoring import Scoring
from pcv.api.scikit.trials import Outcomes, Trials
from pcv.api.scratch import scratch_session
from pcv.cluster.launch import run_alone, run_together
from pcv.cluster.work import Executor
from pcv.data.splits import Split
from pcv.errors import InputError
from pcv.search import compiled
from pcv.search.choices import CLASS_GRID, QUANTITY_GRID
from pcv.search.strategies.axes import SETTINGS

_PIPED_FOLDS_AT_ONCE = 10


class _SearchCV(GridSearchCV):
    _family: ClassVar[tuple[type, ...]]  # the SVMs that it tunes; the first is the default
    _default_grid: ClassVar[dict[str, Any]]
    _parameter_constraints: ClassVar[dict] = GridSearchCV._parameter_constraints | {
        "estimator": [*GridSearchCV._parameter_constraints["estimator"], dict, list, None],
        "param_grid": [dict, list, None],
    }
    comm: Any

    @property
    def estimator(self) -> Any:
        """GridSearchCV's methods need one even where none was given, or the grid was given in its place."""
        given = vars(self)["estimator"]
        return self._family[0]() if given is None or isinstance(given, dict | list) else given

    @estimator.setter
    def estimator(self, given: Any) -> None:
        self.__dict__["estimator"] = given

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        given = vars(self)["estimator"]
        return dict(super().get_params(deep and given is self.estimator)) | {"estimator": given}

    def __getstate__(self) -> dict[str, Any]:
        """A communicator means nothing in another process."""
        return dict(super().__getstate__()) | {"comm": None}

    def __sklearn_clone__(self) -> Self:
        twin: Self = super(_SearchCV, copy(self)).__sklearn_clone__()
        twin.comm = self.comm
        return twin

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Searches the grid and refits the best candidate. `params` are GridSearchCV's: groups, sample_weight..."""
        self._validate_params()
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        if getattr(self, "_skl_callbacks", None):
            raise InputError(f"{type(self).__name__} fits many candidates at once, so it can't call callbacks")
        scorer, refit_metric = self._get_scorers()

        def lead(executor: Executor) -> dict[str, Any]:
            return self._fit(executor, scorer, refit_metric, X, y, params)

        fitted = run_alone(lead) if self.comm is None else run_together(lead, self.comm, share_result=True)
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.__dict__.update(fitted or {}, scorer_=getattr(scorer, "_scorers", scorer))
        return self

    def _fit(self, executor: Executor, scorer: Any, metric: Any, X: Any, y: Any, params: dict) -> dict[str, Any]:
        """The fitted attributes."""
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(_check_method_params(X, params))
        splitter, numbers = check_cv(self.cv, y, classifier=is_classifier(self.estimator)), np.arange(_num_samples(X))
        splits = [Split(numbers[train], numbers[test]) for train, test in splitter.split(X, y, **routed.splitter.split)]
        rows = Rows(X, y, routed.estimator.fit, routed.scorer.score, splits)
        base, candidates = self._base_and_candidates()
        if not (splits and candidates):
            raise InputError("No fits were performed: cv gave no folds, or the grid has no candidates")
        if self.verbose:
            fits = len(splits) * len(candidates)
            print(f"Fitting {len(splits)} folds for each of {len(candidates)} candidates, totalling {fits} fits")
        scoring = Scoring(self.scoring, scorer, self.error_score, self.return_train_score)
        outcomes = self._evaluate(executor, base, candidates, rows, scoring)
        _warn_or_raise_about_fit_failures(outcomes, self.error_score)
        if callable(self.scoring):
            _insert_error_scores(outcomes, self.error_score)
        several = isinstance(outcomes[0]["test_scores"], dict)
        if several:
            self._check_refit_for_multimetric(outcomes[0]["test_scores"])
            metric = self.refit
        results = self._format_results(candidates, len(splits), outcomes)
        fitted = {"cv_results_": results, "n_splits_": len(splits), "multimetric_": several}
        if self.refit or not several:
            best = self._select_best_index(self.refit, metric, results)
            fitted |= {"best_index_": best, "best_params_": candidates[best]}
            if not callable(self.refit):
                fitted["best_score_"] = results[f"mean_test_{metric}"][best]
        if self.refit:
            estimator, start = configured(base, candidates[best]), time.perf_counter()
            estimator.fit(X, y, **rows.fit_params)
            fitted |= {"best_estimator_": estimator, "refit_time_": time.perf_counter() - start}
            if hasattr(estimator, "feature_names_in_"):
                fitted["feature_names_in_"] = estimator.feature_names_in_
        return fitted

    def _base_and_candidates(self) -> tuple[Any, list[Candidate]]:
        base, grid, first = clone(self.estimator), self.param_grid, vars(self)["estimator"]
        prefix, last = last_step(base)
        if isinstance(first, dict | list):
            if grid is not None:
                raise InputError("the grid is given twice: as the first argument, and as param_grid")
            grid = first
        if grid is None:
            known = base.get_params()
            names = [name for name in ("C", "gamma", "epsilon", "nu") if prefix + name in known]
            grid = {prefix + name: self._default_grid[SETTINGS[name]] for name in names}
        candidates = list(ParameterGrid(grid))
        lasts = [
            last,
            *(last_step(value)[1] for each in candidates for value in each.values() if hasattr(value, "fit")),
        ]
        if not any(isinstance(each, self._family) for each in lasts):
            wanted = " or ".join(kind.__name__ for kind in self._family)
            raise InputError(
                f"{type(self).__name__} tunes an {wanted}, alone or at the end of a Pipeline, not {last!r}"
            )
        if (weights := getattr(self, "class_weight", None)) is not None:
            base.set_params(**{f"{prefix}class_weight": weights})
        return base, candidates

    def _evaluate(
        self, executor: Executor, base: Any, candidates: list[Candidate], rows: Rows, scoring: Scoring
    ) -> list[dict]:
        """By candidate and then fold. Whatever pcv can't fit, bad candidates included, goes scikit-learn's own way."""
        outcomes: Outcomes = {}
        obstacles: set[str] = set()
        executor.configure(effective_n_jobs(self.n_jobs), None)
        for estimator, svms in list(variants(base, candidates, obstacles)):
            for folds in self._rounds(estimator, rows):
                with scratch_session(executor, quiet=not self.verbose and compiled.is_compiled()) as session:
                    outcomes |= Trials(session, rows, scoring, obstacles).run(svms, folds)
        if obstacles:
            reasons = "; ".join(sorted(obstacles))
            warnings.warn(f"Some fits run in scikit-learn, at its speed, because of: {reasons}.", stacklevel=2)
        every = list(product(range(len(candidates)), range(len(rows.splits))))
        if left := [fit for fit in every if fit not in outcomes]:
            done = Parallel(self.n_jobs, pre_dispatch=self.pre_dispatch)(
                delayed(_alone)(configured(base, candidates[candidate]), rows, fold, scoring)
                for candidate, fold in left
            )
            outcomes.update(zip(left, done))
        return [outcomes[fit] for fit in every]

    def _rounds(self, estimator: Any, rows: Rows) -> Iterator[dict[int, Fold]]:
        """Folds by number. Those of a pipeline each hold a copy of the rows, so they come a few at a time."""
        if last_step(estimator)[1] is estimator:
            yield _usable(plain_folds(estimator, rows, self.return_train_score), 0)
            return
        parallel = Parallel(self.n_jobs, pre_dispatch=self.pre_dispatch, require="sharedmem")
        for first in range(0, len(rows.splits), _PIPED_FOLDS_AT_ONCE):
            splits = rows.splits[first : first + _PIPED_FOLDS_AT_ONCE]
            folds = parallel(delayed(piped_fold)(estimator, rows, split, self.return_train_score) for split in splits)
            yield _usable(folds, first)


def _usable(folds: Iterable[Fold | None], first: int) -> dict[int, Fold]:
    return {number: fold for number, fold in enumerate(folds, first) if fold and fold.is_usable}


def _alone(estimator: Any, rows: Rows, fold: int, scoring: Scoring) -> dict:
    train, test = rows.splits[fold]
    outcome: dict = _fit_and_score(
        estimator, rows.X, rows.y, train=train, test=test, parameters=None, verbose=0, return_times=True,
        fit_params=rows.fit_params, score_params=rows.score_params,
        scorer=scoring.scorer, error_score=scoring.error_score, return_train_score=scoring.train_scores,
    )  # fmt: skip
    return outcome


class SVCSearchCV(_SearchCV):
    """GridSearchCV for an SVC, or a Pipeline that ends in one: the same arguments and results, much sooner.

    `estimator` defaults to SVC(), and `param_grid` to LIBSVM's 110 cells. `class_weight` is set on the SVC.
    With `comm`, an mpi4py communicator, every rank calls `fit`, shares the work and gets the result.
    """

    _family = (svm.SVC, svm.NuSVC)
    _default_grid = CLASS_GRID

    def __init__(
        self, estimator: Any = None, param_grid: Any = None, *, scoring: Any = None, n_jobs: int | None = None,
        refit: Any = True, cv: Any = None, verbose: int = 0, pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan, return_train_score: bool = False, class_weight: Any = None, comm: Any = None,
    ) -> None:  # fmt: skip
        super().__init__(
            estimator, param_grid, scoring=scoring, n_jobs=n_jobs, refit=refit, cv=cv, verbose=verbose,
            pre_dispatch=pre_dispatch, error_score=error_score, return_train_score=return_train_score,
        )  # fmt: skip
        self.class_weight, self.comm = class_weight, comm


class SVRSearchCV(_SearchCV):
    """GridSearchCV for an SVR, or a Pipeline that ends in one: the same arguments and results, much sooner.

    `estimator` defaults to SVR(), and `param_grid` to that of `pcv tune`, which suits a standardised target.
    With `comm`, an mpi4py communicator, every rank calls `fit`, shares the work and gets the result.
    """

    _family = (svm.SVR, svm.NuSVR)
    _default_grid = QUANTITY_GRID

    def __init__(
        self, estimator: Any = None, param_grid: Any = None, *, scoring: Any = None, n_jobs: int | None = None,
        refit: Any = True, cv: Any = None, verbose: int = 0, pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan, return_train_score: bool = False, comm: Any = None,
    ) -> None:  # fmt: skip
        super().__init__(
            estimator, param_grid, scoring=scoring, n_jobs=n_jobs, refit=refit, cv=cv, verbose=verbose,
            pre_dispatch=pre_dispatch, error_score=error_score, return_train_score=return_train_score,
        )  # fmt: skip
        self.comm = comm
