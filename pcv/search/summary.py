"""What summary.json says of a search, and the same in lines for the terminal."""

from collections.abc import Sequence

import numpy as np

from pcv.data.spelling import counted
from pcv.run.folder import Summary
from pcv.search.plan import Plan
from pcv.search.scores import Score
from pcv.search.strategies.axes import Axes
from pcv.svm.libsvm_files import label_numbers
from pcv.svm.method import Cell
from pcv.svm.model import Model
from pcv.svm.tree import tree_of


def job_line(plan: Plan) -> str:
    settings, schema = plan.settings, plan.dataset.schema
    target = {"classes": counted(len(schema.labels), "class"), "multilabel": counted(len(schema.labels), "label")}
    cells = counted(Axes.of(settings).size, "cell") if settings.search == "grid" else f"{settings.search} search"
    return (
        f"{counted(len(plan.rows), 'row')}, {counted(schema.width, 'feature')}, "
        f"{target.get(schema.kind, 'a quantity')}: "
        f"{settings.model} with the {settings.kernel} kernel on the {settings.engine} engine, {cells}, "
        f"{len(plan.splits)} {'given' if settings.fold_file else settings.split} folds, by {plan.metric.name}."
    )


def of_cell(cell: Cell) -> Summary:
    """It always has C, gamma and epsilon."""
    return dict.fromkeys(("C", "gamma", "epsilon")) | cell.given()


def of_best(best: Score) -> Summary:
    return of_cell(best.cell) | {"score": best.value, "metrics": best.metrics}


def best_cell(summary: Summary) -> Cell:
    return Cell(*(summary["best"].get(name) for name in Cell._fields))


def of_search(plan: Plan, scores: Sequence[Score], best: Score | None) -> Summary:
    settings, schema, metric = plan.settings, plan.dataset.schema, plan.metric
    classes = plan.dataset.truth[plan.train_rows].astype(np.int64) if schema.kind == "classes" else None
    return {
        "data": plan.name,
        "kind": schema.kind,
        **{name: getattr(settings, name) for name in ("model", "kernel", "engine", "search", "multiclass")},
        "metric": metric.name,
        "larger_is_better": metric.sign > 0,
        "rows": len(plan.train_rows),
        "rows_searched": len(plan.rows),
        "features": schema.width,
        "labels": schema.labels,
        "class_rows": None if classes is None else np.bincount(classes, minlength=len(schema.labels)),
        "positive": None if metric.positive is None else schema.labels[metric.positive],
        "split": "given" if settings.fold_file else settings.split,
        "folds": len(plan.splits),
        "cells": len(scores),
        "best": best and of_best(best),
        "test": None,
        "selected": None,
    }


def of_model(model: Model, held_out_predictions: np.ndarray) -> Summary:
    scheme, labels = model.scheme, model.schema.labels
    return {
        "support_vectors": len(model.support_rows),
        "classifiers": scheme.machines,
        "decisions_per_row": scheme.decisions_per_row(held_out_predictions),
        "libsvm_labels": label_numbers(labels) if scheme.kind == "ovo" else None,
        "tree": tree_of(scheme.sides, labels) if scheme.kind == "tree" else None,
    }


def result_lines(summary: Summary) -> list[str]:
    metric = summary["metric"]
    lines = [f"Best cell: {best_cell(summary)}", f"Cross-validated {metric}: {summary['best']['score']:.6g}"]
    if summary["cells"] > 1:
        honest = summary["test"] or summary.get("nested")
        lines[-1] += f" (optimistic, as the best of {summary['cells']} cells{'' if honest else '; --nested 5 is fair'})"
    if nested := summary.get("nested"):
        lines.append(
            f"Nested {metric}: {nested['score']:.6g}, on {len(nested['folds'])} folds that the search never saw"
        )
    if test := summary["test"]:
        score = "undefined" if np.isnan(test["score"]) else f"{test['score']:.6g},"
        lines.append(f"Test {metric}: {score} on {counted(test['rows'], 'row')}")
    if blocked := summary.get("blocked"):
        lines.append(
            f"Blocked {metric}: {blocked['score']:.6g}. Neighbouring rows are near-copies, which flatters shuffled "
            "folds. If the rows come in runs, name the runs' column with --group, or use --split blocked."
        )
    return lines + summary["advice"]
