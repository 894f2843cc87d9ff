"""The rivals of a job, sized for its data. Nothing here looks at a score."""

from dataclasses import replace

from pcv.errors import InputError
from pcv.resources import spell_bytes
from pcv.search.plan import Plan
from pcv.studies.rivals.backprop import Backprop
from pcv.studies.rivals.c_means import CMeans
from pcv.studies.rivals.kalman import Kalman
from pcv.studies.rivals.network import Network, bits_for, usual_hidden
from pcv.studies.rivals.settings import ComparisonSettings
from pcv.studies.rivals.task import Rival

# The usual epochs, and the updates beyond which more rows mean fewer of them.
_KALMAN_BUDGET = 10, 10_000
_BACKPROP_BUDGET = 1000, 1_000_000


def resolved(plan: Plan[ComparisonSettings]) -> ComparisonSettings:
    settings, schema = plan.settings, plan.dataset.schema
    rows = max(len(split.train) for split in plan.splits)

    def epochs(usual: int, updates: int) -> int:
        return min(usual, -(-updates // rows))

    return replace(
        settings,
        hidden=settings.hidden or usual_hidden(schema.width, len(schema.labels)),
        kalman_epochs=settings.kalman_epochs or epochs(*_KALMAN_BUDGET),
        backprop_epochs=settings.backprop_epochs or epochs(*_BACKPROP_BUDGET),
        clusters=settings.clusters or len(schema.labels),
    )


def rivals_of(plan: Plan[ComparisonSettings]) -> dict[str, Rival]:
    """From resolved settings."""
    settings, schema = plan.settings, plan.dataset.schema
    assert settings.hidden and settings.kalman_epochs and settings.backprop_epochs and settings.clusters
    network = Network(schema.width, settings.hidden, bits_for(len(schema.labels)))
    rivals: dict[str, Rival] = {
        "kalman": Kalman(network, settings.kalman_epochs),
        "backprop": Backprop(network, settings.backprop_epochs, settings.learning_rate),
        "c-means": CMeans(settings.clusters, settings.fuzzifier),
    }
    return {name: rival for name, rival in rivals.items() if name in settings.classifiers}


def check_room(plan: Plan, rivals: dict[str, Rival], memory: int) -> None:
    needs = [(24 * len(plan.rows) * plan.dataset.schema.width, "the rivals' dense rows take", "Use --subsample")]
    if isinstance(kalman := rivals.get("kalman"), Kalman):
        what = f"the Kalman filter's covariance of {kalman.network.size:,} weights takes"
        needs.append((kalman.memory, what, "Use fewer --hidden units or features, leave it out of --classifiers"))
    for needed, what, fix in needs:
        if rivals and needed > memory:
            raise InputError(
                f"{what} {spell_bytes(needed)}, and a worker has {spell_bytes(memory)}. {fix}, or raise --mem-per-rank."
            )
