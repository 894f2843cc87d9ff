"""Sorts a grid's candidates by what comes before the SVM, so that those steps are fitted once a fold."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

from sklearn.base import clone
from sklearn.utils._param_validation import InvalidParameterError, validate_parameter_constraints

from pcv.api.scikit.estimators import accelerate, is_accelerated, last_step
from pcv.api.scikit.translation import obstacle

Candidate = dict[str, Any]


def configured(base: Any, candidate: Candidate) -> Any:
    return accelerate(clone(base).set_params(**clone(candidate, safe=False)))


def variants(base: Any, candidates: Sequence[Candidate], obstacles: set[str]) -> Iterator[tuple[Any, dict[int, Any]]]:
    """An estimator for each setting of the other steps, with the SVM of each candidate that pcv can fit.

    Cloning and checking every candidate would take longer than a small search, so each value is checked once.
    """
    prefix, _ = last_step(base)
    groups: dict[tuple, list[int]] = {}
    for number, candidate in enumerate(candidates):
        key = tuple((name, name.startswith(prefix) or id(value)) for name, value in candidate.items())
        groups.setdefault(key, []).append(number)
    for numbers in groups.values():
        estimator = configured(base, candidates[numbers[0]])
        own_prefix, template = last_step(estimator)
        if own_prefix != prefix or not is_accelerated(template):
            obstacles.add(f"{type(template).__name__} as the last step")
            continue
        svms, valid = {}, _Validity(template)
        for number in numbers:
            own = {name.removeprefix(prefix): v for name, v in candidates[number].items() if name.startswith(prefix)}
            svm = copy(template)
            vars(svm).update(own)
            if not valid(svm):
                continue
            if reason := obstacle(svm, weighted=False):
                obstacles.add(reason)
            else:
                svms[number] = svm
        if svms:
            yield estimator, svms


class _Validity:
    def __init__(self, template: Any) -> None:
        self._names, self._constraints = list(template.get_params(deep=False)), template._parameter_constraints
        self._passed: set[tuple[str, int]] = set()

    def __call__(self, svm: Any) -> bool:
        new = {name: value for name in self._names if (name, id(value := getattr(svm, name))) not in self._passed}
        try:
            validate_parameter_constraints(self._constraints, new, "")
        except InvalidParameterError:
            return False
        self._passed.update((name, id(value)) for name, value in new.items())
        return not (getattr(svm, "break_ties", False) and svm.decision_function_shape == "ovo")
