"""The fast engine: C-SVC and ε-SVR with the RBF, linear and polynomial kernels. docs/solver.md explains it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from pcv.svm.fast.block import largest_block
from pcv.svm.fast.dual import new_dual
from pcv.svm.fast.gram import add_cache, new_gram, plan_cache
from pcv.svm.fast.rounds import new_rounds
from pcv.svm.fast.snapshots import make_room, restore, snapshot
from pcv.svm.fast.soundness import sound
from pcv.svm.fast.twins import new_twins
from pcv.svm.fast.walk import Walker, walk_on
from pcv.svm.formula import as_formula
from pcv.svm.kernels import sweep_on
from pcv.svm.native.matrices import padded
from pcv.svm.problem import Checkpoints, Kernel, Machines, Problem, Walk
from pcv.svm.space import Space

BURST = 100_000_000  # cycles between checkpoints


@dataclass
class _Workspace:
    """What a Space keeps for the engine."""

    walker: Walker
    kernel: Kernel | None = None  # of the last fit
    repeats: bool = False  # whether two fits in a row have had the same kernel, as the folds of unscaled data do


def _new_walker(space: Space, kernel: Kernel) -> Walker:
    points = space.native(kernel)
    count = points.count
    walker = Walker(twins=new_twins(count), dual=new_dual(count), rounds=new_rounds(count, largest_block(points)))
    walker.gram = new_gram(points, min(padded(count), largest_block(points)))
    add_cache(walker.gram, space.memory - space.table_bytes - walker.nbytes(without=points))
    return walker


def _walker_for(space: Space, kernel: Kernel, sizes: np.ndarray) -> Walker:
    workspace = space.workspace = space.workspace or _Workspace(_new_walker(space, kernel))
    gram, points = workspace.walker.gram, space.native(kernel)
    if gram.panel.points is not points:  # inherited from another Space
        gram.panel.points = gram.side.points = points
        workspace.kernel, workspace.walker.twins.prints[:] = None, 0
    same = workspace.kernel == kernel
    workspace.kernel, workspace.repeats = kernel, workspace.repeats or same
    plan_cache(gram, sizes, workspace.repeats or len(sizes) > 1)
    gram.assign(formula=as_formula(kernel), ready=gram.shared and same and gram.ready, measured=0)
    gram.panel.distances = gram.side.distances = kernel.kind == "rbf"
    return workspace.walker


def _start(walker: Walker, problems: Sequence[Problem], sizes: np.ndarray, walk: Walk) -> None:
    rows, targets, weights = map(np.concatenate, zip(*(problem.rising for problem in problems)))  # as CSR wants them
    count = walker.gram.panel.points.count
    if not 0 < sizes.min() <= sizes.max() <= count:
        raise ValueError("A problem needs distinct rows.")
    if not 0 <= rows.min() <= rows.max() < count:
        raise IndexError("A problem refers to points that aren't there.")
    walker.assign(problems=len(problems), starts=np.append(0, np.cumsum(sizes)), members=rows)
    walker.assign(targets=targets, weights=weights, classifies=walk.model == "c-svc", tol=walk.tol)
    costs, epsilons = zip(*walk.steps)
    walker.assign(steps=len(costs), costs=costs, epsilons=np.multiply(epsilons, not walker.classifies), burst=BURST)
    machines, room = len(problems) * len(costs), min(len(rows) * (len(costs) + 1), 1 << 20)
    walker.assign(room=room, columns=np.empty(room, np.int64), coefficients=np.empty(room), offsets=np.zeros(machines))
    walker.assign(ends=np.zeros(machines + 1, np.int64), converged=np.zeros(machines, np.int64))
    walker.assign(problem=0, step=0, opened=0, begun=0, stored=0)
    walker.dual.assign(count=0, moves=0, applied=0, gain=0.0)
    walker.rounds.newton.tableau.size = walker.rounds.block.size = walker.rounds.block.filled = 0


def _machines(walker: Walker) -> Machines:
    """The walker goes problem by problem, and the answer step by step."""
    shape = (walker.problems * walker.steps, walker.gram.panel.points.count)
    coefficients = csr_array(
        (walker.coefficients[: walker.stored], walker.columns[: walker.stored], walker.ends), shape
    )
    order = np.arange(shape[0]).reshape(walker.problems, walker.steps).T.ravel()
    if walker.problems > 1:
        coefficients = coefficients[order]
    return Machines(coefficients, walker.offsets[order], walker.converged[order] > 0)


def fit(space: Space, problems: Sequence[Problem], walk: Walk, checkpoints: Checkpoints) -> Machines:
    """Fits every problem at every step of the walk."""
    if not (problems and walk.steps):
        return Machines(csr_array((0, space.points.shape[0])), np.zeros(0), np.zeros(0, bool))
    sizes = np.array([len(problem.rows) for problem in problems])
    walker = _walker_for(space, walk.kernel, sizes)
    _start(walker, problems, sizes, walk)
    if state := checkpoints.resumed:
        restore(walker, state)
    for _ in space.tabulate(walk.kernel):
        checkpoints.checkpoint(lambda: snapshot(walker))
    space.native(walk.kernel)
    while walker.problem < walker.problems:
        make_room(walker, walker.stored + sizes.max())
        walk_on(walker)
        checkpoints.checkpoint(lambda: snapshot(walker))
    space.measured += walker.gram.measured
    machines = _machines(walker)
    return replace(machines, converged=machines.converged & sound(space, problems, walk, machines))


def warm_up() -> None:
    """Compiles the engine, or loads it from the cache on disk."""
    sweep_on.load()
    walk_on.load()


def is_compiled() -> bool:
    """Whether `warm_up` will find everything on disk."""
    return sweep_on.is_cached() and walk_on.is_cached()
