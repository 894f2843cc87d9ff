"""Takes every problem through every step, as a state machine that can stop after any round and go on from there."""

from pcv.svm.fast.dual import Dual, bound_share, catch_up, free_rows, rebound, survey
from pcv.svm.fast.gram import BATCH, Gram, open_problem
from pcv.svm.fast.rounds import Rounds, end_round, start_afresh, take_round
from pcv.svm.fast.smo import step_work
from pcv.svm.fast.twins import Twins, deal, merge
from pcv.svm.native.compiler import Entry, compiled, inlined
from pcv.svm.native.structs import Doubles, Longs, Struct

MANY_BOUND = 0.15  # with this share of the support vectors at a bound, β grows with C


class Walker(Struct):
    twins: Twins
    gram: Gram
    dual: Dual
    rounds: Rounds
    # The job: the problems' rows lie end to end.
    problems: int
    starts: Longs
    members: Longs
    targets: Doubles
    weights: Doubles
    steps: int
    costs: Doubles
    epsilons: Doubles
    classifies: int
    tol: float
    burst: int  # cycles
    # Where it stands.
    problem: int
    step: int
    opened: int  # whether the twins and the Gram matrix are this problem's
    begun: int  # whether the bounds are this step's
    work: int  # in this step
    # The machines so far, as CSR.
    stored: int
    room: int
    columns: Longs
    coefficients: Doubles
    ends: Longs
    offsets: Doubles
    converged: Longs


@inlined
def _begin_step(walker: Walker) -> None:
    dual, step, ratio = walker.dual, walker.step, 1.0
    if step == 0 or walker.costs[step] < walker.costs[step - 1]:
        start_afresh(walker.rounds)
        ratio = 0.0
    elif bound_share(dual) > MANY_BOUND:
        ratio = walker.costs[step] / walker.costs[step - 1]
    dual.epsilon, walker.begun, walker.work = walker.epsilons[step], 1, 0
    rebound(dual, walker.twins.targets, walker.twins.weights, walker.classifies, walker.costs[step], ratio)


@compiled
def _end_step(walker: Walker, finite: bool, converged: bool) -> None:
    """Stores the machine, with LIBSVM's offset. One that has overflowed is stored as 0."""
    dual, twins, rows, stored = walker.dual, walker.twins, walker.rounds.rows, walker.stored
    free, offset, first, cost = free_rows(dual, rows), 0.0, walker.starts[walker.problem], walker.costs[walker.step]
    for k in range(free):
        offset += dual.residual[rows[k]] + dual.rise[rows[k]]
    beta, merged, columns, coefficients = dual.beta, twins.merged, walker.columns, walker.coefficients
    for row in range(walker.starts[walker.problem + 1] - first if finite else 0):
        columns[stored] = row
        stored += beta[merged[row]] != 0
    listed, stored = stored, walker.stored
    for k in range(stored, listed):
        value = deal(twins, beta, columns[k], walker.weights[first + columns[k]], cost)
        columns[stored], coefficients[stored] = walker.members[first + columns[k]], value
        stored += value != 0
    if walker.step == 0:
        walker.gram.crowded = 2.2 * (stored - walker.stored) > dual.count
    machine = walker.problem * walker.steps + walker.step
    walker.offsets[machine] = (offset / free if free else (dual.top + dual.bottom) / 2) if finite else 0.0
    walker.ends[machine + 1], walker.converged[machine], walker.stored = stored, converged, stored
    walker.step, walker.begun = walker.step + 1, 0
    if walker.step == walker.steps:
        walker.problem, walker.step, walker.opened = walker.problem + 1, 0, 0


@inlined
def _go_on(walker: Walker) -> int:
    """Brings the residuals up to date, takes a round or ends the step; returns the work."""
    dual, gram = walker.dual, walker.gram
    if dual.applied < dual.moves:
        affordable = 4 * walker.burst // (dual.count * (16 + gram.panel.points.cost))
        rows = min(max(affordable, BATCH), dual.moves - dual.applied)
        catch_up(dual, gram, rows)
        return rows * (dual.count // 8)
    end_round(walker.rounds, dual)
    finite = survey(dual)
    converged = finite and dual.top - dual.bottom < walker.tol
    # The cap is the work of LIBSVM's own limit on steps.
    if converged or not finite or walker.work > max(10_000_000, 100 * dual.count) * step_work(dual.count):
        _end_step(walker, finite, converged)
        return 0
    return take_round(walker.rounds, dual, gram, walker.costs[walker.step], walker.tol) + 3 * dual.count + 2000


@Entry
def walk_on(walker: Walker) -> None:
    """Goes on for one burst, or until the machines need more room."""
    gram, points, effort = walker.gram, walker.gram.panel.points, 0
    while walker.problem < walker.problems and effort < walker.burst:
        first, measured = walker.starts[walker.problem], gram.measured
        given = walker.starts[walker.problem + 1] - first
        if walker.stored + given > walker.room:
            return
        if not walker.opened:
            members, targets, weights = walker.members + first, walker.targets + first, walker.weights + first
            walker.dual.count, walker.opened = merge(walker.twins, points, members, targets, weights, given), 1
            open_problem(gram, walker.twins.members, walker.dual.count)
        if not walker.begun:
            _begin_step(walker)
        work = _go_on(walker)
        walker.work += work
        effort += work + given + (gram.measured - measured) * (16 + points.cost) // 12
