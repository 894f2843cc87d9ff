"""Cells' scores, pooled over their folds, and the table of them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pcv.data.files import write_csv
from pcv.errors import InputError
from pcv.run.journal import Arrays
from pcv.search.metrics import Metric
from pcv.svm.method import Cell


@dataclass(frozen=True)
class Score:
    cell: Cell
    value: float
    merit: float  # larger is better; −∞ for a cell that can't be crowned
    metrics: dict[str, float]
    folds: tuple[float, ...]
    sums: np.ndarray
    converged: bool
    support: float  # the mean count of non-zero coefficients
    problem: str  # why it can't be crowned, or empty
    walk: tuple[Cell, ...]  # the cells that led to it, itself last: walking them again gives the same model
    round: int = 0


def pool(metric: Metric, walk: tuple[Cell, ...], folds: Sequence[Arrays], round: int = 0) -> list[Score]:
    """Scores a walk's cells from its folds' results."""
    if failed := next((str(fold["failed"]) for fold in folds if "failed" in fold), None):
        unknown = (math.nan,) * len(folds)
        return [
            Score(cell, math.nan, -math.inf, {}, unknown, np.empty(0), False, 0, failed, walk, round) for cell in walk
        ]
    sums, converged, support, fitted = (
        np.stack([fold[name] for fold in folds], axis=1) for name in ("sums", "converged", "nonzero", "fitted")
    )
    totals, by_fold = sums.sum(axis=1), metric.of(sums).tolist()
    metrics = {name: values.tolist() for name, values in metric.all_of(totals).items()}
    scores = []
    for step, cell in enumerate(walk):
        value, problem = metrics[metric.name][step], ""
        if not fitted[step].any():
            problem = "every training fold has only one class"
        elif not converged[step].all():
            problem = "the solver reached its cap on work without converging"
        elif not math.isfinite(value):
            problem = f"its {metric.name} is undefined"
        scores.append(
            Score(
                cell=cell,
                value=value,
                merit=-math.inf if problem else metric.sign * value,
                metrics={name: values[step] for name, values in metrics.items()},
                folds=tuple(by_fold[step]),
                sums=totals[step],
                converged=bool(converged[step].all()),
                support=float(support[step].mean()),
                problem=problem,
                walk=walk[: step + 1],
                round=round,
            )
        )
    return scores


def ranked(scores: Iterable[Score]) -> list[Score]:
    """Those that can be crowned, best first."""
    return sorted((score for score in scores if not score.problem), key=lambda s: (-s.merit, s.cell.simplicity()))


def best_of(scores: Sequence[Score]) -> Score:
    if not (order := ranked(scores)):
        reasons = "; ".join(sorted({score.problem for score in scores}))
        fix = (
            "Try smaller values of C and γ, or scaled features."
            if "cap" in reasons
            else "Change the folds or the grid."
        )
        raise InputError(f"no cell can be chosen: {reasons}. {fix}")
    return order[0]


def write_results(path: Path, scores: Sequence[Score]) -> None:
    """A row per cell, in an order that depends on the cells alone."""
    scores = sorted(scores, key=lambda score: score.cell.simplicity())
    parameters = {name: [getattr(score.cell, name) for score in scores] for name in Cell._fields}
    columns: dict[str, list[Any]] = {name: parameters.pop(name) for name in ("C", "gamma", "epsilon")}
    columns["score"] = [score.value for score in scores]
    columns |= {name: values for name, values in parameters.items() if any(value is not None for value in values)}
    for name in dict.fromkeys(name for score in scores for name in score.metrics):
        columns[name] = [score.metrics.get(name) for score in scores]
    for number, values in enumerate(zip(*(score.folds for score in scores)), 1):
        columns[f"fold_{number}"] = list(values)
    columns["converged"] = [str(score.converged).lower() for score in scores]
    if any(score.round for score in scores):
        columns["generation"] = [score.round for score in scores]
    columns["problem"] = [score.problem for score in scores]
    write_csv(path, columns)
