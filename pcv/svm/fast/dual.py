"""One problem's coefficients β and float64 residuals r = y − Kβ, and how far they are from optimal.

Raising βᵢ gains upᵢ = rᵢ + riseᵢ per unit, and lowering it costs downᵢ = rᵢ + fallᵢ, where rise and fall are ∓ε on
either side of 0, and ∓∞ at a bound. A row is free if rise = fall. LIBSVM's stopping rule is  max up − min down < tol.
"""

import numpy as np

from pcv.svm.fast.gram import Gram, subtract_rows
from pcv.svm.native.compiler import compiled, inlined
from pcv.svm.native.matrices import padded
from pcv.svm.native.structs import Doubles, Ints, Longs, Struct, aligned
from pcv.svm.native.vectors import (
    LANES,
    doubles,
    fma,
    ints,
    largest,
    load,
    lowest_bit,
    mask_bits,
    maximum,
    minimum,
    single_bits,
    smallest,
    store,
    to_single,
    total,
    where,
)

FAR = np.inf


class Dual(Struct):
    count: int
    epsilon: float
    beta: Doubles
    residual: Doubles
    lower: Doubles
    upper: Doubles
    rise: Doubles
    fall: Doubles
    top: float  # max up
    bottom: float  # min down
    moves: int  # changes of β, of which the residuals have seen the first `applied`
    applied: int
    moved: Longs
    changes: Doubles
    gain: float  # how far the moves lower the objective; `settle` completes it
    urgency: Ints  # scratch: two per row


def new_dual(rows: int) -> Dual:
    room = padded(rows)
    arrays = {name: aligned(room) for name in ("beta", "residual", "lower", "upper", "rise", "fall", "changes")}
    return Dual(moved=np.zeros(room, np.int64), urgency=aligned(2 * room, np.int32), **arrays)


@inlined
def slopes(beta: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    """rise and fall."""
    rise = -FAR if beta >= upper else (-epsilon if beta >= 0 else epsilon)
    fall = FAR if beta <= lower else (-epsilon if beta > 0 else epsilon)
    return rise, fall


@inlined
def move(dual: Dual, row: int, beta: float) -> None:
    """Sets a coefficient, and leaves the residuals to `catch_up`."""
    if beta != dual.beta[row]:
        dual.moved[dual.moves], dual.changes[dual.moves] = row, beta - dual.beta[row]
        dual.gain += (beta - dual.beta[row]) * dual.residual[row] / 2 - dual.epsilon * (abs(beta) - abs(dual.beta[row]))
        dual.moves += 1
        dual.beta[row] = beta
        dual.rise[row], dual.fall[row] = slopes(beta, dual.lower[row], dual.upper[row], dual.epsilon)


@compiled
def bound_share(dual: Dual) -> float:
    """Of the support vectors, the share at a bound."""
    bound, support = doubles(0.0), doubles(0.0)
    for t in range(0, dual.count, LANES):
        counted = where(load(dual.beta + t) == 0.0, 0.0, doubles(1.0))
        bound, support = bound + where(load(dual.rise + t) == load(dual.fall + t), 0.0, counted), support + counted
    return total(bound) / max(total(support), 1.0)


@compiled
def rebound(dual: Dual, targets: Doubles, weights: Doubles, one_sided: int, cost: float, ratio: float) -> None:
    """Sets the bounds for a cost and multiplies β by a ratio: 0, 1, or the bounds' own, so that bound rows stay so."""
    epsilon, zero = dual.epsilon, doubles(0.0)
    for t in range(0, padded(dual.count), LANES):
        y, box = load(targets + t), load(weights + t) * cost
        lower, upper = where(y * one_sided > 0.0, 0.0, 0.0 - box), where(y * one_sided < 0.0, 0.0, box)
        beta, residual = (load(dual.beta + t), load(dual.residual + t)) if ratio else (zero, y)
        if ratio > 1:
            scaled = where(beta == load(dual.upper + t), upper, minimum(maximum(beta * ratio, lower), upper))
            beta = where(beta == 0.0, zero, where(beta == load(dual.lower + t), lower, scaled))
            residual = fma(residual - y, ratio, y)
        store(dual.beta + t, beta)
        store(dual.residual + t, residual)
        store(dual.lower + t, lower)
        store(dual.upper + t, upper)
        store(dual.rise + t, where(beta < upper, where(beta < 0.0, epsilon, zero - epsilon), -FAR))
        store(dual.fall + t, where(beta > lower, where(beta > 0.0, zero - epsilon, epsilon), FAR))


@inlined
def catch_up(dual: Dual, gram: Gram, count: int) -> None:
    """Applies so many more of the moves to the residuals."""
    rows, changes = dual.moved + dual.applied, dual.changes + dual.applied
    subtract_rows(gram, rows, changes, count, dual.residual, dual.count, dual.rise, dual.fall)
    dual.applied += count


@compiled
def settle(dual: Dual) -> float:
    """Forgets the moves that have been applied, and returns their gain."""
    gain = dual.gain
    for k in range(dual.moves):
        gain += dual.changes[k] * dual.residual[dual.moved[k]] / 2
    dual.moves, dual.applied, dual.gain = 0, 0, 0.0
    return gain


@compiled
def survey(dual: Dual) -> bool:
    """Finds top and bottom; returns whether the residuals are finite."""
    top, bottom, check = doubles(-FAR), doubles(FAR), doubles(0.0)
    for t in range(0, dual.count, LANES):
        residual = load(dual.residual + t)
        top, bottom = maximum(residual + load(dual.rise + t), top), minimum(residual + load(dual.fall + t), bottom)
        check = fma(residual, 0.0, check)
    dual.top, dual.bottom = largest(top), smallest(bottom)
    return total(check) == 0


@inlined
def _append(out: Longs, count: int, first: int, lanes: int) -> int:
    while lanes:
        out[count] = first + lowest_bit(lanes)
        count, lanes = count + 1, lanes & (lanes - 1)
    return count


@compiled
def free_rows(dual: Dual, out: Longs) -> int:
    """Lists the support vectors that aren't at a bound."""
    count, beta, rise, fall = 0, dual.beta, dual.rise, dual.fall
    for t in range(0, dual.count, LANES):
        count = _append(out, count, t, mask_bits(load(rise + t) == load(fall + t)) & ~mask_bits(load(beta + t) == 0.0))
    return count


@compiled
def _count_above(urgency: Ints, count: int, level: int) -> int:
    above = ints(0)
    for t in range(0, count, LANES):
        above = above + where(load(urgency + t) > level, 1, ints(0))
    return total(above)


@compiled
def add_violators(dual: Dual, rows: Longs, count: int, wanted: int) -> int:
    """Extends a list of rows by up to `wanted` others that most want to rise, and as many that most want to fall.

    Positive floats order like their bits, so a few counting passes over integers find the level that enough exceed.
    """
    room, top, bottom = padded(dual.count), dual.top, dual.bottom
    rising, falling, scale = dual.urgency, dual.urgency + room, 1.0 / (top - bottom)
    for t in range(0, dual.count, LANES):
        residual = load(dual.residual + t)
        store(rising + t, single_bits(to_single((residual + load(dual.rise + t) - bottom) * scale)))
        store(falling + t, single_bits(to_single((top - (residual + load(dual.fall + t))) * scale)))
    listed = 0
    for urgency in (rising, falling):
        for k in range(listed, count):
            rising[rows[k]] = falling[rows[k]] = 0
        listed, low, high = count, 0, 0x3F800001  # just above 1.0
        above = _count_above(urgency, dual.count, low)
        while above > wanted and high - low > 1:
            level = max((low + high) >> 1, high - (1 << 23))  # halving the urgency at most
            found = _count_above(urgency, dual.count, level)
            if 4 * found >= 3 * wanted:
                low, above = level, found
            else:
                high = level
        if above > wanted:  # ties: first those above them
            for t in range(0, dual.count, LANES):
                count = _append(rows, count, t, mask_bits(load(urgency + t) > high))
        for t in range(0, dual.count, LANES):
            values = load(urgency + t)
            count = _append(rows, count, t, mask_bits(values == high if above > wanted else values > low))
        count = min(count, listed + wanted)
    return count
