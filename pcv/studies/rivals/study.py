"""The whole job of `pcv compare`: every classifier predicts each fold's held-out rows, and is scored on those."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pcv.data.files import write_csv
from pcv.data.spelling import excerpt
from pcv.errors import InputError
from pcv.run.folder import Summary
from pcv.run.journal import Arrays
from pcv.search import outputs, summary
from pcv.search.experiment import Experiment
from pcv.search.held_out import HeldOut
from pcv.search.nested import tune_within
from pcv.search.plan import Plan, make_plan
from pcv.search.scores import Score
from pcv.search.session import JournalledTask, Session
from pcv.search.sums import class_sums
from pcv.search.task import check_fitted
from pcv.studies.rivals import task
from pcv.studies.rivals.lineup import check_room, resolved, rivals_of
from pcv.studies.rivals.settings import TITLES, ComparisonSettings

_MOST_CLASSES_SHOWN = 30


def run(settings: ComparisonSettings, session: Session) -> Summary:
    session.executor.preload([task.__name__])
    plan = _plan(settings)
    rivals = rivals_of(plan)
    check_room(plan, rivals, session.executor.memory)
    experiment = plan.start(session)
    session.progress.say(summary.job_line(plan))
    session.warm_up()
    session.executor.prepare(task.warm_up, task.is_compiled)

    tasks: dict[str, Sequence[JournalledTask]] = {}
    chosen = []
    if "svm" in settings.classifiers:
        chosen = tune_within(session, plan, [experiment] * len(plan.splits), plan.splits, "search")
        tasks["svm"] = _fits(experiment, chosen)
        session.progress.best = lambda: None  # one fold's inner score says nothing of what follows
    for name, rival in rivals.items():
        tasks[name] = [
            task.Classify(experiment.data, s, rival, settings.scale, settings.seed) for s in experiment.splits
        ]
    results = dict(zip(tasks, session.run_groups(list(tasks.values()), "compare")))
    _check_fits(session, chosen, results.get("svm", []))

    held_out = {name: HeldOut.gather(plan.splits, folds) for name, folds in results.items()}
    scores = {name: _scores(plan, each) for name, each in held_out.items()}
    _write(session, plan, held_out, scores)
    for name, own in tasks.items():
        scores[name]["seconds"] = session.busy_with(own) + (session.busy["search"] if name == "svm" else 0)
    found = summary.of_search(plan, [], None) | {"classifiers": scores} | _of_svm(chosen, scores)
    del found["cells"]  # each fold has a search of its own
    return found | {"result": _result_lines(found)}


def _plan(settings: ComparisonSettings) -> Plan[ComparisonSettings]:
    plan = make_plan(settings)
    if (kind := plan.dataset.schema.kind) != "classes":
        holds, fix = ("a quantity", "--model c-svc") if kind == "quantity" else ("several labels", "--multiclass ovo")
        raise InputError(
            f"{plan.name}: the target holds {holds}, and `pcv compare` needs classes. Give another --target, or add"
            f" {fix} to take each of its values for a class."
        )
    if "svm" in settings.classifiers:
        try:
            for split in plan.splits:
                plan.folds_within(split.train)
        except InputError as error:
            raise InputError(f"the SVM is tuned on folds within each fold's training rows, and {error}") from None
    return replace(plan, settings=resolved(plan))


def _fits(experiment: Experiment, chosen: Sequence[Score]) -> list[JournalledTask]:
    return [experiment.tasks((best.cell,), "predictions")[fold] for fold, best in enumerate(chosen)]


def _check_fits(session: Session, chosen: Sequence[Score], results: Sequence[Arrays]) -> None:
    for fold, (best, result) in enumerate(zip(chosen, results), 1):
        check_fitted(result, f"fold {fold}", best.cell)
        if not result["converged"].all():
            session.note(f"In fold {fold}, the SVM at {best.cell} reached the cap on work. Try smaller values of C.")


def _scores(plan: Plan, held_out: HeldOut) -> Summary:
    truth, classes = plan.dataset.truth[held_out.rows], len(plan.dataset.schema.labels)
    folds = [held_out.folds == fold for fold in range(len(plan.splits))]
    sums = np.array([class_sums(truth[own], held_out.predictions[own], classes) for own in folds])
    metrics = plan.metric.all_of(total := sums.sum(axis=0))
    hits, actual = total[:classes], total[classes : 2 * classes]
    return {
        "accuracy": float(metrics["accuracy"]),
        "balanced_accuracy": float(metrics["balanced_accuracy"]),
        "classes": np.divide(hits, actual, out=np.full(classes, np.nan), where=actual > 0).tolist(),
        "folds": plan.metric.of(sums).tolist(),
    }


def _write(session: Session, plan: Plan, held_out: dict[str, HeldOut], scores: dict[str, Summary]) -> None:
    schema, first, rows = plan.dataset.schema, next(iter(held_out.values())), list(scores.values())
    write_csv(
        session.folder.file("held_out.csv"),
        {"row": first.rows + 1, "fold": first.folds + 1}
        | {"actual": outputs.spelled(schema, plan.dataset.truth[first.rows])}
        | {name: outputs.spelled(schema, each.predictions) for name, each in held_out.items()},
    )
    write_csv(
        session.folder.file("comparison.csv"),
        {"classifier": list(scores)}
        | {name: [row[name] for row in rows] for name in ("accuracy", "balanced_accuracy")}
        | {f"class_{label}": [row["classes"][n] for row in rows] for n, label in enumerate(schema.labels)}
        | {f"fold_{n + 1}": [row["folds"][n] for row in rows] for n in range(len(plan.splits))},
    )


def _of_svm(chosen: Sequence[Score], scores: dict[str, Summary]) -> Summary:
    """`best` is the cell that most folds chose, with the score of the SVM as each fold tuned it."""
    if not chosen:
        return {"chosen": []}
    votes = Counter(best.cell for best in chosen)
    usual = min(chosen, key=lambda best: (-votes[best.cell], best.cell.simplicity()))
    best = summary.of_cell(usual.cell) | {"score": scores["svm"]["accuracy"]}
    return {"best": best, "chosen": [each.cell.given() for each in chosen]}


def _result_lines(found: Summary) -> list[str]:
    scores, labels = found["classifiers"], found["labels"]

    def shares(values: Any) -> list[str]:
        return [f"{value:.1%}" if value == value else "–" for value in values]

    def of_each(name: str) -> list[Any]:
        return [each[name] for each in scores.values()]

    rows = [
        ("", list(scores)),
        ("Accuracy", shares(of_each("accuracy"))),
        ("Worst fold", shares(map(min, of_each("folds")))),
        ("Best fold", shares(map(max, of_each("folds")))),
        ("Mean of classes", shares(of_each("balanced_accuracy"))),
        *zip([f"  {excerpt(label)}" for label in labels[:_MOST_CLASSES_SHOWN]], map(shares, zip(*of_each("classes")))),
        ("Seconds of work", [f"{seconds:.2f}" for seconds in of_each("seconds")]),
    ]
    width, top = max(len(title) for title, _ in rows), max(of_each("accuracy"))
    leaders = ", ".join(TITLES[name] for name, each in scores.items() if each["accuracy"] == top)
    return [
        *(title.ljust(width) + "".join(cell.rjust(10) for cell in cells) for title, cells in rows),
        *(["The other classes are in comparison.csv."] if len(labels) > _MOST_CLASSES_SHOWN else []),
        f"Most accurate over all held-out rows: {leaders}.",
    ]
