"""The whole job of `pcv select-features`. Each fold selects for itself, so no score has seen its held-out rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from pcv.data.files import write_csv
from pcv.data.spelling import counted, listing
from pcv.run.folder import Summary
from pcv.search import advice, summary
from pcv.search.experiment import Experiment
from pcv.search.nested import nested_score
from pcv.search.session import Session
from pcv.search.task import Answer, Fit
from pcv.search.tune import tune
from pcv.studies.selection.defaults import selection_plan
from pcv.studies.selection.ranker import class_places
from pcv.studies.selection.ranking import Ranking, rank_variables
from pcv.studies.selection.settings import MEASURE_NAMES, SelectionSettings
from pcv.studies.variables import features_of, find_groups, variable_names
from pcv.svm.method import Cell


@dataclass(frozen=True)
class _SelectedByFold(Experiment):
    """Scores each fold on the features that it selected itself, and refits on `columns`."""

    by_fold: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # by the split's fingerprint

    def tasks(self, walk: tuple[Cell, ...], answer: Answer = "sums", only_last: bool = False) -> list[Fit]:
        tasks = super().tasks(walk, answer, only_last)
        return [replace(task, columns=self.by_fold[task.split.fingerprint]) for task in tasks]


def run(settings: SelectionSettings, session: Session) -> Summary:
    plan = selection_plan(settings)
    settings, schema = plan.settings, plan.dataset.schema
    names = np.array(variable_names(schema), object)
    groups = find_groups(schema, plan.name, settings.variable_groups, "--variable-groups")
    class_places(plan)  # refuses a wrong --order before any work
    base = plan.start(session)
    splits = [*plan.splits, *advice.blocks_if_neighbours_are_copies(plan)]
    trains = [plan.rows, *(split.train for split in splits)]
    final, *others = rank_variables(session, plan, base.data, trains, list(groups.values()) or [np.arange(len(names))])
    by_fold = others[: len(plan.splits)]
    times_kept = np.bincount(np.concatenate([ranking.kept for ranking in by_fold]), minlength=len(names))
    _write_ranking(session, names, groups, final, times_kept / len(by_fold))
    if len(weak := final.kept[~final.passed[final.kept]]):
        session.note(f"Too few variables passed the screen, so some that failed it are kept: {listing(names[weak])}.")

    columns = [features_of(schema, ranking.kept) for ranking in others]
    own_columns = {handle.fingerprint: own for handle, own in zip(session.share_splits(splits), columns)}
    experiment = _SelectedByFold(
        base.data, base.splits, base.method, base.metric, features_of(schema, final.kept), own_columns
    )
    result = tune(session, plan, experiment)
    nested = nested_score(session, plan, [replace(base, columns=own) for own in columns[: len(by_fold)]], plan.splits)
    result |= {
        "best": result["best"] | _fair(nested) | {"search_score": result["best"]["score"]},
        "nested": nested,
        "all_variables": nested_score(session, plan, [base] * len(by_fold), plan.splits),
        "selected": names[final.kept],
        "selected_by_fold": [names[ranking.kept] for ranking in by_fold],
        "rank": settings.rank,
        "variables": len(names),
        "passed_screen": int(final.passed.sum()),
    }
    return result | {"result": _result_lines(result, times_kept[final.kept])}


def _fair(nested: Summary) -> Summary:
    return {name: nested[name] for name in ("score", "metrics")}


def _write_ranking(
    session: Session, names: np.ndarray, groups: dict[str, np.ndarray], ranking: Ranking, share_of_folds: np.ndarray
) -> None:
    group_of = np.full(len(names), "", object)
    for name, members in groups.items():
        group_of[members] = name
    by_variable = {
        "variable": names,
        **({"group": group_of} if groups else {}),
        "selected": np.isin(np.arange(len(names)), ranking.kept).astype(np.int64),
        "effect": ranking.effect,
        "share_of_folds": share_of_folds,
        "passed_screen": ranking.passed.astype(np.int64),
        "p_level": ranking.p_level,
        "p_spread": ranking.p_spread,
    }
    in_order = {name: values[ranking.order] for name, values in by_variable.items()}
    write_csv(session.folder.file("ranking.csv"), {"rank": np.arange(len(names)) + 1} | in_order)


def _result_lines(result: Summary, times_kept: np.ndarray) -> list[str]:
    metric, folds, selected = result["metric"], result["folds"], result["selected"]
    return [
        f"Selected {len(selected)} of {counted(result['variables'], 'variable')} by {MEASURE_NAMES[result['rank']]} "
        f"({result['passed_screen']} passed the screen):",
        *(f"  {listing([name])} (kept by {times} of {folds} folds)" for name, times in zip(selected, times_kept)),
        f"Best cell: {summary.best_cell(result)}",
        f"Cross-validated {metric}: {result['nested']['score']:.6g}, on folds that the selection and tuning never saw",
        f"With all variables: {result['all_variables']['score']:.6g}",
        *summary.result_lines(result | {"nested": None})[2:],
    ]
