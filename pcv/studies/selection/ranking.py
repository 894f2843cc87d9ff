"""Screens, ranks and keeps variables, from some training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pcv.data.shared import SharedData
from pcv.data.splits import whole
from pcv.search.plan import Plan
from pcv.search.session import Session
from pcv.studies.selection.ranker import effects
from pcv.studies.selection.screening import Screen
from pcv.studies.selection.settings import SelectionSettings
from pcv.studies.variables import features_of

_STRICTER = 10  # for the test of spread, so that it lets in few more variables by chance


@dataclass(frozen=True)
class Ranking:
    """Each array has a value per variable, but for the last two, which list variables, best first."""

    p_level: np.ndarray
    p_spread: np.ndarray
    passed: np.ndarray
    effect: np.ndarray  # NaN for a variable that the screen dropped
    order: np.ndarray
    kept: np.ndarray


def rank_variables(
    session: Session,
    plan: Plan[SelectionSettings],
    data: SharedData,
    trains: Sequence[np.ndarray],
    groups: Sequence[np.ndarray],
) -> list[Ranking]:
    """A ranking from each set of training rows. It keeps the top of each group of variables."""
    schema, top, level = plan.dataset.schema, plan.settings.top or 1, plan.settings.significance
    owner = schema.owners()
    sizes = np.bincount(owner)
    starts = np.cumsum(sizes) - sizes

    def by_variable(blocks: list[dict[str, np.ndarray]], test: str) -> np.ndarray:
        """Bonferroni's bound over a text column's categories."""
        smallest = np.minimum.reduceat(np.concatenate([block[test] for block in blocks]), starts)
        return np.minimum(smallest * sizes, 1)

    handles = session.share_splits([whole(rows) for rows in trains])
    screens = session.run_groups([Screen.covering(data, handle, schema.width) for handle in handles], "screen")
    p_values = [(by_variable(blocks, "level"), by_variable(blocks, "spread")) for blocks in screens]
    passes = [(p_level <= level) | (p_spread <= level / _STRICTER) for p_level, p_spread in p_values]
    # Where too few of a group pass, the machine ranks all of it.
    candidates = [
        features_of(schema, np.concatenate([each[ok[each]] if ok[each].sum() >= top else each for each in groups]))
        for ok in passes
    ]
    rankings = []
    for tests, passed, features, found in zip(p_values, passes, candidates, effects(session, plan, trains, candidates)):
        by_feature = np.full(schema.width, np.nan)
        by_feature[list(features)] = found
        effect = by_feature[np.lexsort((-np.abs(by_feature), owner))[starts]]  # of a variable's strongest feature
        order = np.lexsort((tests[0], -np.abs(effect), ~passed, np.isnan(effect)))
        leaders = np.concatenate([order[np.isin(order, group)][:top] for group in groups])
        rankings.append(Ranking(*tests, passed, effect, order, order[np.isin(order, leaders)]))
    return rankings
