"""The whole job of `pcv suggest-labels`: tune on the labelled rows, then rate the pool."""

from dataclasses import replace

import numpy as np

from pcv.data.files import write_csv
from pcv.data.shared import fingerprint
from pcv.data.spelling import counted, listing
from pcv.data.splits import Split
from pcv.errors import InputError
from pcv.run.folder import Summary
from pcv.search import summary
from pcv.search.nested import nested_score, outer_folds
from pcv.search.outputs import spelled
from pcv.search.predict import with_kept
from pcv.search.session import Session
from pcv.search.tune import tune
from pcv.studies.labelling.pool import read_pool
from pcv.studies.labelling.queries import ask, labelling_plan, stacked
from pcv.studies.labelling.rules import most_urgent
from pcv.studies.labelling.settings import LabellingSettings
from pcv.studies.labelling.simulation import simulate

SUGGESTIONS = "suggestions.csv"
_ROWS_PER_TASK = 4096
_POOL_PER_FIT = 4  # each task fits anew, so its share of the pool must outweigh the labelled rows


def run(settings: LabellingSettings, session: Session) -> Summary:
    if settings.simulate:
        return simulate(settings, session)
    if settings.start or settings.budget or settings.seeds:
        raise InputError("--start, --budget and --seeds describe a simulation. Add --simulate, or leave them out.")
    labelled, pool = read_pool(settings)
    plan = labelling_plan(settings, labelled)
    experiment = plan.start(session, inputs={"pool": fingerprint(pool.candidates)})
    result: Summary = tune(session, plan, experiment) | {"advice": []}
    if outer := outer_folds(plan):
        result["nested"] = nested_score(session, plan, [experiment] * len(outer), outer)

    both, _ = session.share(stacked(labelled, pool.candidates), [])
    places = len(labelled) + np.arange(len(pool.rows))
    parts = np.array_split(places, -(-len(places) // max(_ROWS_PER_TASK, _POOL_PER_FIT * len(labelled))))
    cell, rule = summary.best_cell(result), str(plan.settings.rule)
    questions = [(Split(plan.train_rows, part), cell, rule, settings.seed) for part in parts]
    answers = ask(session, plan, replace(experiment, data=both), questions, settings.count)
    found = {name: np.concatenate([answer[name] for answer in answers]) for name in answers[0]}
    best = most_urgent(rule, found["values"], settings.count)
    rows = pool.rows[found["rows"][best] - len(labelled)]

    own = {
        "prediction": spelled(labelled.schema, found["predictions"][best]),
        rule.replace("-", "_"): found["values"][best],
    }
    place = {"row": rows + 1, "line": pool.lines[rows]}
    columns = with_kept(pool.as_written(rows, settings.dialect), place | own)
    path = session.folder.file(SUGGESTIONS)
    write_csv(path, place | columns)
    lines = [
        f"Label next, by {rule}, {len(rows):,} of {counted(len(pool.rows), 'row')} in {pool.path.name}: "
        f"row {listing((rows + 1).tolist(), 50)}",
        f"They are in {path.name}, the most urgent first.",
        f"With the {counted(len(plan.train_rows), 'label')} so far:",
        *summary.result_lines(result),
    ]
    return result | {"rule": rule, "pool_rows": len(pool.rows), "suggested": rows + 1, "result": lines}
