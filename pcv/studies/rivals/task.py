"""The rivals' one task: learn from a fold's training rows, and classify its held-out rows."""

from dataclasses import dataclass

import numpy as np

from pcv.cluster.work import Context
from pcv.data.dataset import dense
from pcv.data.digest import KeyedByFields
from pcv.data.scaling import fit_scaler
from pcv.data.shared import SharedData, SharedSplit
from pcv.run.journal import Arrays
from pcv.search import held
from pcv.studies.rivals.backprop import Backprop, descend
from pcv.studies.rivals.c_means import CMeans
from pcv.studies.rivals.kalman import Kalman, filter_rows
from pcv.studies.rivals.network import with_bias
from pcv.svm.problem import Checkpoints

Rival = Kalman | Backprop | CMeans


def train(
    trainer: Kalman | Backprop, rows: np.ndarray, classes: np.ndarray, random: np.random.Generator, saves: Checkpoints
) -> np.ndarray:
    """The network's weights. Each epoch takes the rows in a new order, in bursts between which the job can stop."""
    state = trainer.start(random.uniform(-1, 1, trainer.network.size)) | {"done": np.zeros(1, np.int64)}
    state |= {name: values.copy() for name, values in (saves.resumed or {}).items()}
    order = random.permuted(np.tile(np.arange(len(rows)), (trainer.epochs, 1)), axis=1).ravel()
    inputs, targets = with_bias(rows), trainer.network.codes(classes)
    for done in range(state["done"][0], len(order), trainer.burst):
        state["done"][0] = done
        saves.checkpoint(lambda: {name: values.copy() for name, values in state.items()})
        trainer.learn(state, inputs, targets, order[done : done + trainer.burst], done)
    return state["weights"]


@dataclass(frozen=True)
class Classify(KeyedByFields):
    data: SharedData
    split: SharedSplit
    rival: Rival
    scale: str
    seed: int
    affinity = None

    @property
    def cost(self) -> float:
        rival, rows = self.rival, self.split.train_size
        return rival.seconds(rows) if isinstance(rival, CMeans) else rows * rival.epochs * rival.seconds_a_row

    def run(self, context: Context) -> Arrays:
        dataset, split = held.dataset(context, self.data), held.split(context, self.split)
        scaler = fit_scaler(dataset.features[split.train], self.scale)
        rows, new = (dense(scaler.apply(dataset.features[rows])) for rows in split)
        classes = dataset.truth[split.train].astype(np.int64)
        random = np.random.default_rng([self.seed, int(self.split.fingerprint, 16)])
        if isinstance(self.rival, CMeans):
            predictions = self.rival.classify(rows, classes, new, random, context)
        else:
            weights = train(self.rival, rows, classes, random, context)
            predictions = self.rival.network.classify(weights, new, np.unique(classes))
        return {"predictions": predictions[:, None]}  # one cell, as a search's task gives them


def warm_up() -> None:
    filter_rows.load()
    descend.load()


def is_compiled() -> bool:
    return filter_rows.is_cached() and descend.is_cached()
