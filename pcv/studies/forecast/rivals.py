"""Tunes the two models that every run compares: one on all columns, and one on the target alone."""

from dataclasses import dataclass, replace

from pcv.search.experiment import Experiment
from pcv.search.rounds import Search, run_searches
from pcv.search.scores import Score, best_of
from pcv.search.session import Session
from pcv.search.strategies import proposals
from pcv.studies.forecast.planning import Study

RIVALS = ("multivariate", "univariate")


@dataclass(frozen=True)
class Tuned:
    experiment: Experiment  # on the best window's features
    scores: list[Score]  # of every window
    best: Score


class Contest:
    """A search for each rival and window length, all on the same rows and folds."""

    def __init__(self, study: Study, experiment: Experiment) -> None:
        self._searches = {
            (rival, length): Search(
                replace(experiment, columns=study.windows.within(length, target_alone=rival == "univariate")),
                proposals(study.settings, length),
            )
            for rival in RIVALS
            for length in study.lengths
        }

    def scores(self, rival: str) -> list[Score]:
        """As far as the searches have got."""
        return [score for (name, _), search in self._searches.items() if name == rival for score in search.scores()]

    def run(self, session: Session) -> dict[str, Tuned]:
        run_searches(session, list(self._searches.values()))
        return {rival: self._tuned(rival) for rival in RIVALS}

    def _tuned(self, rival: str) -> Tuned:
        scores = self.scores(rival)
        best = best_of(scores)
        return Tuned(self._searches[rival, best.cell.window or 0].experiment, scores, best)
