"""Hides known labels, lets each rule ask for them batch by batch, and scores what it learns on test rows."""

from dataclasses import replace
from itertools import product

import numpy as np

from pcv.data.files import write_csv
from pcv.data.spelling import counted
from pcv.data.splits import Split, whole
from pcv.errors import InputError
from pcv.run.folder import Summary
from pcv.search import summary
from pcv.search.inputs import labelled_rows, read_training
from pcv.search.nested import tune_within
from pcv.search.plan import Plan
from pcv.search.session import Session
from pcv.studies.labelling.queries import ask, labelling_plan, stacked
from pcv.studies.labelling.settings import RULES, LabellingSettings

_TEST_SHARE = 0.3
_MOST_AT_START = 200
_BATCHES = 10
_SEEDS = 5


def simulate(settings: LabellingSettings, session: Session) -> Summary:
    plan = _plan(settings)
    settings, dataset, metric = plan.settings, plan.dataset, plan.metric
    assert plan.test and settings.start and settings.budget and settings.seeds and settings.rule
    experiment = plan.start(session)
    session.progress.say(summary.job_line(plan))
    seeds = range(settings.seed, settings.seed + settings.seeds)
    starts = {seed: replace(plan.splitter, seed=seed).sample(plan.rows, settings.start) for seed in seeds}
    tuned = tune_within(session, plan, [experiment] * len(seeds), list(map(whole, starts.values())), "search")
    cells = {seed: best.cell for seed, best in zip(seeds, tuned)}

    test = len(dataset) + labelled_rows(plan.test)
    experiment = replace(experiment, data=session.share(stacked(dataset, plan.test), [])[0])
    known = {(rule, seed): starts[seed] for rule, seed in product(RULES, seeds)}
    sizes = settings.start + np.append(np.arange(0, settings.budget, settings.count), settings.budget)
    sums = []
    for count in np.diff(sizes, append=sizes[-1]).tolist():
        questions = [
            (Split(rows, np.concatenate([test, np.setdiff1d(plan.rows, rows)])), cells[seed], rule, seed)
            for (rule, seed), rows in known.items()
        ]
        answers = ask(session, plan, experiment, questions, count, len(test))
        known = {chain: np.union1d(rows, answer["rows"]) for (chain, rows), answer in zip(known.items(), answers)}
        sums.append([answer["sums"] for answer in answers])

    metrics = metric.all_of(np.swapaxes(sums, 0, 1).reshape(len(RULES), len(seeds), len(sizes), -1))
    columns = dict(zip(("rule", "seed", "labels"), zip(*product(RULES, seeds, sizes.tolist()))))
    curves = {name: values.ravel() for name, values in ({"score": metrics[metric.name]} | metrics).items()}
    write_csv(session.folder.file("learning_curves.csv"), columns | curves)
    rules = {rule: _outcome(metrics, metric.name, number) for number, rule in enumerate(RULES)}
    own = {name: rules[settings.rule][name] for name in ("score", "metrics")}
    result = summary.of_search(plan, [], None) | {
        "cells": None,
        "best": summary.of_best(tuned[0]) | own,
        "test": own | {"rows": len(test)},
        "rule": settings.rule,
        "simulation": {
            "labels": sizes,
            "seeds": len(seeds),
            "cells": [c.given() for c in cells.values()],
            "rules": rules,
        },
    }
    return result | {"result": _result_lines(result)}


def _plan(settings: LabellingSettings) -> Plan[LabellingSettings]:
    if settings.pool or settings.nested:
        raise InputError("--simulate hides the labels of DATA, and takes no --pool or --nested. It scores on --test.")
    if not (settings.test or settings.test_size):
        settings = replace(settings, test_size=_TEST_SHARE)
    plan = labelling_plan(settings, read_training(settings))
    rows, labels = len(plan.rows), len(plan.dataset.schema.labels)
    start = settings.start or max(min(rows // 10, _MOST_AT_START), 2 * labels, 10)
    budget = settings.budget or max(min(_BATCHES * settings.count, (rows - start) // 2), 1)
    if start + budget > rows:
        raise InputError(
            f"--start {start} and --budget {budget} need {start + budget} labelled rows besides the test's, and there"
            f" are {rows}. Lower them."
        )
    resolved = replace(plan.settings, start=start, budget=budget, seeds=settings.seeds or _SEEDS)
    return replace(plan, settings=resolved)


def _outcome(metrics: dict[str, np.ndarray], name: str, rule: int) -> Summary:
    """A rule's means over the seeds, and its last score's gain on random choice from the same starts."""
    gains = metrics[name][rule, :, -1] - metrics[name][RULES.index("random"), :, -1]
    return {
        "score": float(metrics[name][rule, :, -1].mean()),
        "metrics": {each: values[rule, :, -1].mean() for each, values in metrics.items()},
        "curve": metrics[name][rule].mean(axis=0),
        "against_random": float(gains.mean()),
        "standard_error": float(gains.std(ddof=1) / len(gains) ** 0.5) if len(gains) > 1 else None,
    }


def _result_lines(result: Summary) -> list[str]:
    simulation = result["simulation"]
    (first, *_, last), rules = simulation["labels"], simulation["rules"]
    lines = [
        f"Test {result['metric']} on {counted(result['test']['rows'], 'row')}, the mean of "
        f"{counted(simulation['seeds'], 'seed')}: {rules['random']['curve'][0]:.4f} with {first} labels, "
        f"and with {last}:"
    ]
    for rule, outcome in rules.items():
        error = "" if outcome["standard_error"] is None else f" ± {outcome['standard_error']:.4f}"
        gain = "" if rule == "random" else f"  {outcome['against_random']:+.4f}{error} against random"
        lines.append(f"  {rule:13}  {outcome['score']:.4f}{gain}")
    return lines
