"""Takes every problem through every step, as a state machine that can stop after any round and go on from there."""

from pcv.svm.fast.dual import FAR, Dual, add_violators, catch_up, free_rows, settle, slopes, survey
from pcv.svm.fast.gram import BATCH, Gram, fill_whole, fits_whole, gather, open_problem
from pcv.svm.fast.newton import LARGEST_BASIS, MOST_CANDIDATES, Newton, newton_round, start_basis
from pcv.svm.fast.smo import LARGEST_SET, Smo, smo_round
from pcv.svm.native.compiler import Entry, compiled
from pcv.svm.native.matrices import padded, stride_for
from pcv.svm.native.structs import Doubles, Longs, Singles, Struct

BURST = 400_000_000


class Walker(Struct):
    gram: Gram
    dual: Dual
    smo: Smo
    newton: Newton
    rows: Longs
    block: Singles
    # The job.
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
    burst: int
    # Where it stands.
    problem: int
    step: int
    opened: int  # the problem that the Gram matrix is of, plus 1
    begun: int
    cost: float
    work: int
    smo_work: int
    pivoting: int
    patience: int
    # The answers.
    stored: int
    room: int
    columns: Longs
    coefficients: Doubles
    ends: Longs
    offsets: Doubles
    converged: Longs
    knobs: Doubles
    stats: Doubles


@compiled
def _begin_step(walker: Walker) -> None:
    dual, first = walker.dual, walker.starts[walker.problem]
    targets, weights, count = walker.targets + first, walker.weights + first, dual.count
    cost, epsilon = walker.costs[walker.step], walker.epsilons[walker.step]
    beta, residual, lower, upper = dual.beta, dual.residual, dual.lower, dual.upper
    warm = walker.step > 0 and cost >= walker.cost
    bound = support = 0
    for t in range(count):
        support += beta[t] != 0
        bound += (beta[t] != 0) & ((beta[t] == lower[t]) | (beta[t] == upper[t]))
    if not warm:
        walker.pivoting, walker.patience, walker.newton.tableau.size = 0, 1, 0
        for t in range(padded(count)):
            beta[t], residual[t], dual.rise[t], dual.fall[t] = 0.0, targets[t] if t < count else 0.0, -FAR, FAR
    elif bound > walker.knobs[1 if walker.pivoting else 0] * support:
        ratio = cost / walker.cost
        for t in range(count):
            box, value = cost * weights[t], beta[t]
            at_bound = (value != 0) & ((value == lower[t]) | (value == upper[t]))
            beta[t] = (box if value > 0 else -box) if at_bound else min(max(value * ratio, -box), box)
            residual[t] = targets[t] - ratio * (targets[t] - residual[t])
    for t in range(count):
        box = cost * weights[t]
        lower[t] = 0.0 if walker.classifies and targets[t] > 0 else -box
        upper[t] = 0.0 if walker.classifies and targets[t] < 0 else box
        dual.rise[t], dual.fall[t] = slopes(beta[t], lower[t], upper[t], epsilon)
    dual.epsilon, walker.cost, walker.begun, walker.work, walker.smo_work = epsilon, cost, 1, 0, 0


@compiled
def _end_step(walker: Walker, finite: bool, converged: bool) -> None:
    dual, members, stored = walker.dual, walker.gram.panel.members, walker.stored
    free, offset = free_rows(dual, walker.rows), 0.0
    for k in range(free):
        offset += dual.residual[walker.rows[k]] + dual.rise[walker.rows[k]]
    beta, columns, coefficients = dual.beta, walker.columns, walker.coefficients
    for t in range(dual.count if finite else 0):
        columns[stored], coefficients[stored] = members[t], beta[t]
        stored += beta[t] != 0
    machine = walker.problem * walker.steps + walker.step
    walker.offsets[machine] = (offset / free if free else (dual.top + dual.bottom) / 2) if finite else 0.0
    walker.stats[16 * walker.step] += free
    walker.stats[16 * walker.step + 1] += stored - walker.stored
    walker.ends[machine + 1], walker.converged[machine], walker.stored = stored, converged, stored
    walker.step, walker.begun = walker.step + 1, 0
    if walker.step == walker.steps:
        walker.problem, walker.step = walker.problem + 1, 0


@compiled
def _round(walker: Walker) -> int:
    dual, gram, newton, rows, knobs = walker.dual, walker.gram, walker.newton, walker.rows, walker.knobs
    stats = walker.stats + 16 * walker.step
    count, gap, tableau = dual.count, dual.top - dual.bottom, newton.tableau
    if walker.pivoting and tableau.size <= LARGEST_BASIS:
        if not tableau.size:
            start_basis(newton, dual)
        wanted = min(int(knobs[2] + knobs[3] * tableau.size), MOST_CANDIDATES // 2)
        size = add_violators(dual, newton.rows + 1, tableau.size - 1, wanted)
        stats[7] += size - tableau.size
        tableau.work = newton.pivots = 0
        newton_round(
            newton, dual, gram, walker.block, size, max(0.45 * walker.tol, knobs[4] * gap), walker.cost * knobs[10]
        )
        stats[2] += 1
        walker.pivoting = 2
        stats[3] += newton.pivots
        stats[8] += tableau.work
        return tableau.work + 1000
    walker.pivoting = 0
    free = free_rows(dual, rows)
    allowance = int(knobs[5] * free * (free * (free + count / 4) / 8 + 2000) + knobs[11]) * walker.patience
    if free <= LARGEST_BASIS and walker.smo_work > allowance:
        walker.pivoting, tableau.size = 1, 0
        return 0
    block, tol = walker.block, max(0.9 * walker.tol, knobs[6] * gap)
    wanted = int(knobs[7] + knobs[12] * free)
    if count <= LARGEST_SET and free + 2 * wanted > knobs[8] * count:
        size, stride, tol = count, gram.stride, max(0.9 * walker.tol, 1e-4 * gap)
        for t in range(count):
            rows[t] = t
        if fits_whole(gram):
            if not gram.whole:
                fill_whole(gram)
            block = gram.cache + BATCH * stride
        else:
            gather(gram, rows, size, rows, size, block, stride)
        work = 0
    else:
        size = (
            add_violators(dual, rows, free, wanted) if free + 2 * wanted <= 2048 else add_violators(dual, rows, 0, 512)
        )
        stride = stride_for(size)
        gather(gram, rows, size, rows, size, block, stride)
        work = size * size
    each = 150 + size // 2
    limit = max(allowance - walker.smo_work, 0) // each + size if free <= LARGEST_BASIS else BURST
    steps = smo_round(walker.smo, dual, rows, size, block, stride, tol, min(limit, BURST // each), knobs[9])
    stats[4] += 1
    if not dual.moves:  # the kernel has overflowed, or the steps are lost in rounding
        return 1 << 60
    stats[5] += steps
    stats[9] += steps * each
    stats[10] += work
    # Steps that take a row to a bound are progress that any method must make.
    walker.smo_work += max(steps - dual.moves, 0) * each
    return work + steps * each + 1000


@Entry
def walk_on(walker: Walker) -> None:
    """Goes on for one burst."""
    dual, gram, effort = walker.dual, walker.gram, 0
    while walker.problem < walker.problems and effort < walker.burst:
        first, measured, work = walker.starts[walker.problem], gram.measured, 0
        if walker.opened != walker.problem + 1:
            walker.opened, dual.count = walker.problem + 1, walker.starts[walker.problem + 1] - first
            for t in range(dual.count):
                gram.panel.members[t] = walker.members[first + t]
            open_problem(gram, dual.count)
        if walker.stored + dual.count > walker.room:
            return
        if not walker.begun:
            _begin_step(walker)
        if dual.applied < dual.moves:
            if not gram.whole and fits_whole(gram) and gram.used - BATCH > walker.knobs[13] * dual.count:
                fill_whole(gram)
            work = min(BATCH, dual.moves - dual.applied) * dual.count // 8
            walker.stats[16 * walker.step + 11] += work
            walker.stats[16 * walker.step + 6] += min(BATCH, dual.moves - dual.applied)
            catch_up(dual, gram)
        else:
            if not settle(dual) > 0 and walker.pivoting == 2:
                walker.stats[16 * walker.step + 13] += 1
                walker.pivoting, walker.smo_work, walker.patience = 0, 0, 2 * walker.patience
            walker.pivoting = min(walker.pivoting, 1)
            finite = survey(dual)
            converged = finite and dual.top - dual.bottom < walker.tol
            if converged or not finite or walker.work > max(10_000_000, 100 * dual.count) * (150 + dual.count // 2):
                _end_step(walker, finite, converged)
            else:
                work = _round(walker) + 2 * dual.count
        walker.work += work
        walker.stats[12] += (gram.measured - measured) * (16 + gram.panel.points.cost) // 16
        effort += work + dual.count + (gram.measured - measured) * (16 + gram.panel.points.cost) // 16
