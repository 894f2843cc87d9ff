"""The whole job of `pcv fuse`: every sensor, one SVM on all columns and the fusion, side by side."""

from collections.abc import Sequence
from dataclasses import astuple, replace

import numpy as np

from pcv.data.files import write_csv
from pcv.data.spelling import counted, excerpt, listing
from pcv.run.folder import FORMAT, Summary, write_json
from pcv.search import advice, summary
from pcv.search.outputs import spelled
from pcv.search.plan import Plan
from pcv.search.session import Session
from pcv.studies.fusion.evidence import Fused, Rule
from pcv.studies.fusion.folds import fusion_plan
from pcv.studies.fusion.predict import FUSION, model_name
from pcv.studies.fusion.sensors import Readings, read_sensors
from pcv.studies.fusion.settings import FusionSettings
from pcv.studies.fusion.trials import Trial, commonest_class, run_trials
from pcv.svm.method import Cell
from pcv.svm.schemes import Scheme


def run(settings: FusionSettings, session: Session) -> Summary:
    readings = read_sensors(settings)
    plan, sensors = fusion_plan(settings, readings), readings.sensors
    base = plan.start(session, readings.name)
    session.note(*advice.uneven_classes(plan))
    session.progress.say(summary.job_line(plan))
    rule = Rule(Scheme("ovo", len(plan.dataset.schema.labels)), by_votes=settings.preset == "paper")
    by_fold, final, models = run_trials(session, plan, sensors, base, rule)

    for number, (sensor, model) in enumerate(zip(sensors, models)):
        own = replace(model, schema=sensor.schema, columns=np.array(sensor.in_file))
        own.save(session.folder.file(model_name(number)))
    trust = [{"name": sensor.name, "reliability": share} for sensor, share in zip(sensors, final.reliabilities)]
    how = {
        "by_votes": rule.by_votes,
        "one_file": bool(settings.sensors),
        "commonest": commonest_class(plan, plan.train_rows),
    }
    write_json(session.folder.file(FUSION), {"format": FORMAT, **how, "sensors": trust})
    _write_predictions(session, "held_out.csv", readings, by_fold, numbered=True)

    *alone, together = (best.cell.given() | scores for best, scores in zip(final.chosen, _scores(plan, by_fold)))
    fusion = _fusion_scores(plan, by_fold)
    result = summary.of_search(plan, [], None) | {
        "data": readings.name,
        "cells": None,
        "best": summary.of_cell(Cell()) | {name: fusion[name] for name in ("score", "metrics")},
        "fusion": fusion,
        "sensors": [sensor | scores for sensor, scores in zip(trust, alone)],
        "all_columns": together,
    }
    if len(final.rows):
        _write_predictions(session, "test_predictions.csv", readings, [final], numbered=False)
        *tested, tested_together = (each["score"] for each in _scores(plan, [final]))
        result["test"] = _fusion_scores(plan, [final]) | {"sensors": tested, "all_columns": tested_together}
    _write_comparison(session, result)
    return result | {"result": _result_lines(result)}


def _score(plan: Plan, by_fold: Sequence[np.ndarray]) -> Summary:
    metrics = plan.metric.all_of(np.sum(by_fold, axis=0))
    return {"score": float(metrics[plan.metric.name]), "metrics": metrics, "folds": plan.metric.of(np.array(by_fold))}


def _scores(plan: Plan, trials: Sequence[Trial]) -> list[Summary]:
    return [_score(plan, by_fold) for by_fold in zip(*(trial.sums for trial in trials))]


def _joined(trials: Sequence[Trial]) -> tuple[np.ndarray, Fused]:
    rows, *fused = map(np.concatenate, zip(*((trial.rows, *astuple(trial.fused)) for trial in trials)))
    return rows, Fused(*fused)


def _fusion_scores(plan: Plan, trials: Sequence[Trial]) -> Summary:
    rows, fused = _joined(trials)
    right = (fused.likeliest == plan.dataset.truth[rows])[~fused.is_uncertain]
    return _score(plan, [trial.fused_sums for trial in trials]) | {
        "rows": len(rows),
        "uncertain": float(fused.is_uncertain.mean()),
        "accuracy_when_sure": float(right.mean()) if len(right) else None,
    }


def _write_predictions(session: Session, name: str, readings: Readings, trials: list[Trial], numbered: bool) -> None:
    (rows, fused), dataset = _joined(trials), readings.dataset
    folds = np.repeat(np.arange(len(trials)) + 1, [len(trial.rows) for trial in trials])
    columns = {
        "row": readings.cases[rows] + 1,
        **({"fold": folds} if numbered else {}),
        "actual": spelled(dataset.schema, dataset.truth[rows]),
        **fused.columns(dataset.schema.labels),
    }
    order = np.argsort(rows, kind="stable")
    write_csv(session.folder.file(name), {name: values[order] for name, values in columns.items()})


def _entries(result: Summary) -> list[Summary]:
    return [*result["sensors"], result["all_columns"] | {"name": "all columns"}, result["fusion"] | {"name": "fusion"}]


def _write_comparison(session: Session, result: Summary) -> None:
    entries = _entries(result)
    columns = {name: [each.get(name) for each in entries] for name in ("C", "gamma", "epsilon", "score", "name")}
    columns["reliability"] = [each.get("reliability") for each in entries]
    columns |= {name: [float(each["metrics"][name]) for each in entries] for name in result["fusion"]["metrics"]}
    columns |= {f"fold_{n + 1}": [float(each["folds"][n]) for each in entries] for n in range(result["folds"])}
    write_csv(session.folder.file("results.csv"), columns)


def _result_lines(result: Summary) -> list[str]:
    entries, fusion, metric = _entries(result), result["fusion"], result["metric"]
    names = [excerpt(each["name"]) for each in entries]
    lines = [f"Cross-validated {metric}, on folds that the tuning never saw:"]
    for name, each in zip(names, entries):
        trust = f"  reliability {each['reliability']:.2f}" if "reliability" in each else ""
        lines.append(f"  {name:{max(map(len, names))}}  {each['score']:.4f}{trust}")
    if fusion["accuracy_when_sure"] is None:
        lines.append("The fusion is uncertain of every row, and scored by the likeliest classes.")
    elif fusion["uncertain"]:
        lines.append(
            f"The fusion is uncertain of {fusion['uncertain']:.1%} of the rows, which are scored by their likeliest "
            f"class. It gets {fusion['accuracy_when_sure']:.1%} of the others right."
        )
    if better := [name for name, each in zip(names, entries) if each["score"] > fusion["score"]]:
        lines.append(f"The fusion scores below {listing(better)}.")
    if test := result["test"]:
        lines.append(f"Test {metric} of the fusion: {test['score']:.6g}, on {counted(test['rows'], 'row')}")
    return lines
