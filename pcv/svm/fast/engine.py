"""The fast engine: C-SVC and ε-SVR with the RBF, linear and polynomial kernels. docs/solver.md explains it."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from pcv.svm.fast.dual import new_dual
from pcv.svm.fast.gram import new_gram
from pcv.svm.fast.newton import new_newton
from pcv.svm.fast.smo import LARGEST_SET, new_smo
from pcv.svm.fast.snapshots import make_room, restore, snapshot
from pcv.svm.fast.walk import BURST, Walker, walk_on
from pcv.svm.formula import as_formula
from pcv.svm.kernels import sweep_on
from pcv.svm.native.matrices import padded, stride_for
from pcv.svm.native.structs import aligned
from pcv.svm.problem import Checkpoints, Machines, Problem, Walk
from pcv.svm.space import Space

KNOBS = np.zeros(32)
KNOBS[:14] = [0.05, 0.05, 16, 0.05, 0.02, 0.3, 0.1, 64, 0.5, 1.0, 1.0, 20000, 0.0, 0.2]
STATS = np.zeros(16 * 4096)


def _workspace(space: Space, walk: Walk, rows: int) -> Walker:
    if space.workspace is None or len(space.workspace.rows) < 2 * rows:
        space.workspace = None
        rows = min(padded(rows + rows // 64), padded(space.points.shape[0]))
        largest = min(rows, LARGEST_SET)
        gram = new_gram(space.native(walk.kernel), rows, largest, space.memory - space.table_bytes)
        space.workspace = Walker(gram=gram, dual=new_dual(rows), smo=new_smo(), newton=new_newton(rows))
        space.workspace.assign(
            rows=np.zeros(2 * rows, np.int64), block=aligned(largest * stride_for(largest + 40), np.float32)
        )
    return space.workspace


def fit(space: Space, problems: Sequence[Problem], walk: Walk, checkpoints: Checkpoints) -> Machines:
    """Fits every problem at every step of the walk."""
    sizes = np.array([len(problem.rows) for problem in problems])
    walker, machines = _workspace(space, walk, int(sizes.max())), len(problems) * len(walk.steps)
    rows, targets, weights = (
        np.concatenate([getattr(problem, name) for problem in problems]) for name in ("rows", "target", "weights")
    )
    order = np.argsort(np.repeat(np.arange(len(problems)) * space.points.shape[0], sizes) + rows, kind="stable")
    walker.assign(problems=len(problems), starts=np.append(0, np.cumsum(sizes)), members=rows[order])
    walker.assign(targets=targets[order], weights=weights[order], classifies=walk.model == "c-svc", tol=walk.tol)
    costs, epsilons = zip(*walk.steps)
    walker.assign(steps=len(costs), costs=costs, epsilons=np.multiply(epsilons, walk.model != "c-svc"))
    walker.assign(problem=0, step=0, opened=0, begun=0, stored=0, burst=BURST, knobs=KNOBS, stats=STATS)
    room = min(len(rows) * (len(costs) + 1), 1 << 20)
    walker.assign(room=room, columns=np.empty(room, np.int64), coefficients=np.empty(room))
    walker.assign(
        ends=np.zeros(machines + 1, np.int64), offsets=np.zeros(machines), converged=np.zeros(machines, np.int64)
    )
    walker.gram.assign(formula=as_formula(walk.kernel), measured=0)
    walker.gram.panel.distances = walker.gram.side.distances = walk.kernel.kind == "rbf"
    walker.dual.assign(count=0, moves=0, applied=0, gain=0.0)
    walker.newton.tableau.size = 0
    if checkpoints.resumed:
        restore(walker, checkpoints.resumed)
    for _ in space.tabulate(walk.kernel):
        checkpoints.checkpoint(lambda: snapshot(walker))
    space.native(walk.kernel)
    while walker.problem < walker.problems:
        make_room(walker, walker.stored + sizes.max())
        walk_on(walker)
        checkpoints.checkpoint(lambda: snapshot(walker))
    space.measured += walker.gram.measured
    stored = walker.stored
    coefficients = csr_array(
        (walker.coefficients[:stored], walker.columns[:stored], walker.ends), (machines, space.points.shape[0])
    )
    order = np.arange(machines).reshape(len(problems), -1).T.ravel()
    if len(problems) > 1:
        coefficients = coefficients[order]
    return Machines(coefficients, walker.offsets[order], walker.converged[order] > 0)


def warm_up() -> None:
    """Compiles the engine, or loads it from the cache on disk."""
    sweep_on.load()
    walk_on.load()


def is_compiled() -> bool:
    """Whether `warm_up` will find everything on disk."""
    return sweep_on.is_cached() and walk_on.is_cached()
