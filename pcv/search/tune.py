"""The whole job of `pcv tune`: search, refit the best cell, score the test, and write the run folder."""

from dataclasses import replace

import numpy as np

from pcv.data.files import write_csv
from pcv.data.splits import whole
from pcv.run.folder import Summary
from pcv.run.journal import Arrays
from pcv.run.tune_settings import TuneSettings
from pcv.search import advice, dry_run, outputs, summary
from pcv.search.experiment import Experiment
from pcv.search.held_out import HeldOut, held_out_tasks
from pcv.search.nested import nested_score, outer_folds
from pcv.search.plan import Plan, check_matrix_fits, make_plan
from pcv.search.rounds import Search, run_searches
from pcv.search.scores import Score, best_of, pool, ranked, write_results
from pcv.search.session import Session
from pcv.search.strategies import proposals
from pcv.search.task import check_fitted
from pcv.svm.method import Cell
from pcv.svm.model import Model
from pcv.svm.probability import fit_sigmoids
from pcv.svm.schemes import Scheme


def run(settings: TuneSettings, session: Session) -> Summary:
    return run_plan(make_plan(settings), session)


def run_plan(plan: Plan, session: Session) -> Summary:
    if plan.settings.dry_run:
        check_matrix_fits(plan, session.executor.memory)
        session.note(*plan.notes)
        return {
            "result": [
                summary.job_line(plan),
                *dry_run.describe(plan, session.executor.workers, session.executor.memory),
            ]
        }
    outer = outer_folds(plan)
    experiment = plan.start(session)
    result = tune(session, plan, experiment)
    if outer:
        result["nested"] = nested_score(session, plan, [experiment] * len(outer), outer)
    return result | {"result": summary.result_lines(result)}


def tune(session: Session, plan: Plan, experiment: Experiment) -> Summary:
    """Searches and finishes, in a folder that is already open."""
    session.note(*advice.uneven_classes(plan))
    session.progress.say(summary.job_line(plan))
    scores = search(session, plan, experiment)
    best = best_of(scores)
    result = summary.of_search(plan, scores, best) | finish(session, plan, experiment, best)
    result["advice"] = advice.no_support(best) + advice.edges(plan.settings, best, session.folder.path)
    return result


def search(session: Session, plan: Plan, experiment: Experiment) -> list[Score]:
    """Scores the cells into results.csv, as far as it gets."""
    cells = Search(experiment, proposals(plan.settings))

    def so_far() -> Summary:
        if scores := cells.scores():
            write_results(session.folder.file("results.csv"), scores)
        return summary.of_search(plan, scores, next(iter(ranked(scores)), None))

    session.on_stop = so_far
    [scores] = run_searches(session, [cells])
    write_results(session.folder.file("results.csv"), scores)
    session.note(*advice.unfit_cells(scores))
    return scores


def finish(session: Session, plan: Plan, experiment: Experiment, best: Score) -> Summary:
    """The last round: the best cell's held-out predictions, its blocked score if that is called for, and its refit."""
    settings, schema, truth = plan.settings, plan.dataset.schema, plan.dataset.truth
    blocks = advice.blocks_if_neighbours_are_copies(plan)
    everything, *block_handles = session.share_splits([whole(plan.train_rows), *blocks])
    folds, blocked, refit = session.run_groups(
        [
            held_out_tasks(experiment, best, decisions=settings.probability),
            replace(experiment, splits=tuple(block_handles)).tasks((best.cell,)),
            [] if settings.no_refit else [experiment.refit(best.cell, everything)],
        ],
        "refit",
    )
    held_out, chances = HeldOut.gather(plan.splits, folds), None
    scheme = Scheme("labels" if schema.kind == "multilabel" else "ovo", len(schema.labels))
    if settings.probability:
        chances = held_out.probabilities(scheme, truth)
    write_csv(
        session.folder.file("held_out.csv"),
        {"row": held_out.rows + 1, "fold": held_out.folds + 1, "actual": outputs.spelled(schema, truth[held_out.rows])}
        | outputs.prediction_columns(schema, held_out.predictions, chances),
    )
    result: Summary = {"blocked": {"score": pool(plan.metric, (best.cell,), blocked)[0].value}} if blocked else {}
    if refit:
        model = refitted(session, best.cell, refit[0])
        if settings.probability:
            model = replace(model, sigmoids=fit_sigmoids(scheme, held_out.decisions, truth[held_out.rows]))
        session.note(*outputs.save_model(session.folder, model))
        result |= summary.of_model(model, held_out.predictions)
        if plan.test:
            result["test"] = outputs.score_test(session, model, plan.metric, plan.test, plan.test_rows)
    return result


def refitted(session: Session, cell: Cell, result: Arrays) -> Model:
    """The model from the result of `Experiment.refit`."""
    check_fitted(result, "the final model", cell)
    if not np.all(result["converged"]):
        session.note(f"The refit at {cell} reached the cap on work without converging. Try a smaller C.")
    return Model.from_arrays(result)
