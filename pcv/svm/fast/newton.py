"""An active-set Newton method, for when SMO crawls.

The rows of a basis B are kept stationary: rᵢ ∓ ε equals the offset b on all of them. With M = [[0, 1ᵀ], [1, K_BB]]
swept, column j of the tableau says how b, the basic β and the other rows' r − b all fall as βⱼ rises. A violator is
driven along its column until it is stationary and joins the basis, or reaches its bound; a basic row that reaches a
bound on the way leaves. So a row joins only where the kernel curves enough to stop it, and M stays invertible however
singular K is.

Each round starts from the true residuals, so rounding errors in the tableau cost speed, never accuracy.
"""

import numpy as np

from pcv.svm.fast.dual import FAR, Dual, move, slopes
from pcv.svm.fast.gram import Gram, gather
from pcv.svm.fast.tableau import Tableau, copy_place, extend, flush, new_tableau, read_column, reserve, sweep
from pcv.svm.native.compiler import compiled, inlined
from pcv.svm.native.matrices import padded
from pcv.svm.native.structs import Doubles, Longs, Singles, Struct, aligned
from pcv.svm.native.vectors import (
    LANES,
    doubles,
    fma,
    largest,
    load,
    lowest_bit,
    magnitude,
    mask_bits,
    maximum,
    minimum,
    smallest,
    store,
    to_double,
    where,
)

LARGEST_BASIS = 2048
MOST_CANDIDATES = 256


class Newton(Struct):
    """Place 0 is the offset's. Between rounds, all further places are the basis."""

    tableau: Tableau
    rows: Longs  # per place
    sides: Doubles  # of 0 that a basic β keeps to: ±1; 0 outside the basis
    shift: float  # the tableau holds (K − shift)·scale, which has the same solutions and more digits to spare
    scale: float
    basics: int
    beta: Doubles
    excess: Doubles  # r − b, outside the basis
    rise: Doubles  # ∓∞ in the basis
    fall: Doubles
    floor: Doubles  # ∓∞ outside the basis
    ceiling: Doubles
    column: Doubles
    scores: Doubles
    block: Singles  # the candidates' kernel rows


def new_newton(rows: int) -> Newton:
    size = min(rows, LARGEST_BASIS + MOST_CANDIDATES) + 2
    names = ("sides", "beta", "excess", "rise", "fall", "floor", "ceiling", "column", "scores")
    newton = Newton(**{name: aligned(padded(size)) for name in names})
    newton.assign(tableau=new_tableau(size, MOST_CANDIDATES + 1), rows=np.zeros(padded(rows) + size, np.int64))
    newton.block = aligned((MOST_CANDIDATES + 1) * len(newton.tableau.diagonal), np.float32)
    return newton


@compiled
def start_basis(newton: Newton, dual: Dual) -> None:
    """The smallest basis: the row that most wants to rise."""
    row, tableau = 0, newton.tableau
    while dual.residual[row] + dual.rise[row] < dual.top:
        row += 1
    newton.rows[1], newton.sides[1], newton.scale = row, 1.0 if dual.beta[row] >= 0 else -1.0, 0.0
    tableau.size, tableau.stride, tableau.delayed = 0, 0, 0
    reserve(tableau, 2)
    tableau.matrix[1] = tableau.matrix[tableau.stride] = -1.0
    tableau.matrix[0] = tableau.matrix[tableau.stride + 1] = tableau.diagonal[0] = tableau.diagonal[1] = 0.0
    tableau.size = 2


@compiled
def _set_place(newton: Newton, dual: Dual, place: int, side: float) -> None:
    row = newton.rows[place]
    newton.sides[place] = side
    if side:
        newton.floor[place] = 0.0 if side > 0 else dual.lower[row]
        newton.ceiling[place] = dual.upper[row] if side > 0 else 0.0
        newton.rise[place], newton.fall[place] = -FAR, FAR
    else:
        newton.floor[place], newton.ceiling[place] = -FAR, FAR
        rise, fall = slopes(newton.beta[place], dual.lower[row], dual.upper[row], dual.epsilon)
        newton.rise[place], newton.fall[place] = rise, fall


@inlined
def _set_idle(newton: Newton, place: int) -> None:
    newton.beta[place] = newton.excess[place] = newton.sides[place] = 0.0
    newton.floor[place] = newton.rise[place] = -FAR
    newton.ceiling[place] = newton.fall[place] = FAR


@compiled
def _open(newton: Newton, dual: Dual, gram: Gram, places: int) -> None:
    """Adds the candidates, and a last place that makes the basis stationary as it is driven from 0 to 1."""
    tableau, rows = newton.tableau, newton.rows
    size = tableau.size
    reserve(tableau, places + 1)
    stride, border, block, added = tableau.stride, tableau.border, newton.block, places - size
    if newton.scale == 0:
        gather(gram, rows + 1, places - 1, rows + 1, places - 1, block, stride)
        newton.shift, spread = block[0], 0.0
        for i in range(places - 1):
            spread = max(spread, abs(block[i * stride] - newton.shift), abs(block[i * stride + i] - newton.shift))
        newton.scale = 1.0 / spread if spread > 0 else 1.0
    gather(gram, rows + size, added, rows + 1, places - 1, block, stride)
    for i in range(added):
        source, target = block + i * stride, border + i * stride
        for j in range(0, places - 1, LANES):
            store(target + (j + 1), (to_double(load(source + j)) - newton.shift) * newton.scale)
        target[0], target[places] = 1.0, 0.0
    offset, last = dual.residual[rows[1]] - newton.sides[1] * dual.epsilon, border + added * stride
    for place in range(1, places):
        side = newton.sides[place] if place < size else 0.0
        newton.beta[place], newton.excess[place] = dual.beta[rows[place]], dual.residual[rows[place]] - offset
        last[place] = (side * dual.epsilon - newton.excess[place]) * newton.scale if side else 0.0
        _set_place(newton, dual, place, side)
    last[0] = last[places] = 0.0
    _set_idle(newton, 0)
    for place in range(places, padded(places + 1)):
        _set_idle(newton, place)
    extend(tableau, added + 1)
    newton.basics = size - 1


@inlined
def _find(scores: Doubles, score: float) -> int:
    at = 0
    while not mask_bits(load(scores + at) == score):
        at += LANES
    return at + lowest_bit(mask_bits(load(scores + at) == score))


@compiled
def _choose(newton: Newton, tol: float, reach: float) -> int:
    """The violator that would gain most in a step of at most 1/reach if no basic row stopped it, or 0."""
    best, diagonal = doubles(0.0), newton.tableau.diagonal
    for at in range(0, newton.tableau.size, LANES):
        excess = load(newton.excess + at)
        violation = maximum(excess + load(newton.rise + at), 0.0 - (excess + load(newton.fall + at)))
        scores = where(violation > tol, violation * violation / maximum(load(diagonal + at), violation * reach), 0.0)
        store(newton.scores + at, scores)
        best = maximum(scores, best)
    return _find(newton.scores, largest(best)) if largest(best) > 0 else 0


@compiled
def _advance(newton: Newton, direction: float, length: float) -> tuple[float, int]:
    """Moves along the column for up to `length`; returns how far, and the basic place that stopped it or 0."""
    size, column, beta, excess = newton.tableau.size, newton.column, newton.beta, newton.excess
    nearest, blocker = doubles(FAR), 0
    for at in range(0, size, LANES):
        rate, now = load(column + at) * direction, load(beta + at)
        room = where(rate > 0.0, now - load(newton.floor + at), load(newton.ceiling + at) - now)
        lengths = maximum(room, 0.0) / magnitude(rate)
        store(newton.scores + at, lengths)
        nearest = minimum(lengths, nearest)
    if smallest(nearest) < length:
        length = smallest(nearest)
        blocker = _find(newton.scores, length)
    step, scaled = -direction * length, -direction * length / newton.scale
    for at in range(0, size, LANES):
        rate, outside = load(column + at), load(newton.sides + at) == 0.0
        store(beta + at, fma(where(outside, 0.0, rate), step, load(beta + at)))
        store(excess + at, fma(rate, scaled, load(excess + at)))
    return length, blocker


@compiled
def _leave(newton: Newton, dual: Dual, place: int, direction: float, driver: int) -> None:
    newton.beta[place] = newton.floor[place] if newton.column[place] * direction > 0 else newton.ceiling[place]
    newton.excess[place] = newton.sides[place] * dual.epsilon
    _set_place(newton, dual, place, 0.0)
    newton.basics -= 1
    if newton.basics:
        sweep(newton.tableau, place, -1.0, newton.column, driver)
        newton.column[driver] = newton.tableau.diagonal[driver]


@compiled
def _drive(newton: Newton, dual: Dual, place: int) -> None:
    tableau, row, beta = newton.tableau, newton.rows[place], newton.beta
    rising = newton.excess[place] + newton.rise[place] > 0
    direction, slope = (1.0, newton.rise[place]) if rising else (-1.0, newton.fall[place])
    side = direction if beta[place] == 0 else (1.0 if beta[place] > 0 else -1.0)
    end = 0.0 if side != direction else (dual.upper[row] if rising else dual.lower[row])
    read_column(tableau, place, newton.column)
    while newton.basics:
        room, curvature = abs(end - beta[place]), tableau.diagonal[place] / newton.scale
        violation = max((newton.excess[place] + slope) * direction, 0.0)
        stops = violation < curvature * room
        length, blocker = _advance(newton, direction, violation / curvature if stops else room)
        beta[place] = beta[place] + direction * length if stops or blocker else end
        if not blocker:
            _set_place(newton, dual, place, side if stops else 0.0)
            if stops:
                sweep(tableau, place, 1.0, newton.column, place)
                newton.basics += 1
            return
        _leave(newton, dual, blocker, direction, place)


@compiled
def newton_round(newton: Newton, dual: Dual, gram: Gram, count: int, tol: float, cost: float) -> None:
    """Optimises the first `count` of `rows[1:]`, the basis and then candidates, to within `tol` of the offset."""
    tableau, places, left = newton.tableau, count + 1, 1.0
    added = places - tableau.size
    _open(newton, dual, gram, places)
    read_column(tableau, places, newton.column)
    while newton.basics > 1:
        length, blocker = _advance(newton, 1.0, left)
        if not blocker:
            break
        left -= length
        _leave(newton, dual, blocker, 1.0, places)
    for _ in range(4 * added + 16):
        place = _choose(newton, tol, newton.scale / cost) if newton.basics else 0
        if not place:
            break
        _drive(newton, dual, place)
    _close(newton, dual, places)


@compiled
def _close(newton: Newton, dual: Dual, places: int) -> None:
    """Hands β back with its sum exactly as it was, and keeps only the basis in the tableau."""
    tableau, rows, beta = newton.tableau, newton.rows, newton.beta
    drift, roomiest, most = 0.0, 1, -1.0
    for place in range(1, places):
        lower, upper = dual.lower[rows[place]], dual.upper[rows[place]]
        beta[place] = min(max(beta[place], newton.floor[place], lower), newton.ceiling[place], upper)
        drift += beta[place] - dual.beta[rows[place]]
        room = min(beta[place] - lower, upper - beta[place], abs(beta[place]))
        if room > most:
            roomiest, most = place, room
    if abs(drift) < most:
        beta[roomiest] -= drift
    elif not abs(drift) <= 1e-12 * (dual.upper[rows[1]] - dual.lower[rows[1]]):
        return  # rounding has ruined the tableau: a round that gains nothing hands over to SMO
    for place in range(1, places):
        move(dual, rows[place], beta[place])
    size, last = newton.basics + 1, places - 1
    for place in range(1, size):
        if not newton.sides[place]:
            while not newton.sides[last]:
                last -= 1
            copy_place(tableau, last, place)
            rows[place], newton.sides[place], newton.sides[last] = rows[last], newton.sides[last], 0.0
    flush(tableau, size)
    tableau.size = size if newton.basics else 0
