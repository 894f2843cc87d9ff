"""Sequential minimal optimisation on a working set, with LIBSVM's second-order choice of pairs.

Each step raises the βᵢ with the largest upᵢ and lowers the βⱼ with the largest (upᵢ − downⱼ)² / (Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ).
The working set's residuals are float32, relative to the present gap; the float64 ones never see their rounding.
"""

import numpy as np

from pcv.svm.fast.block import LARGEST_BLOCK, Block
from pcv.svm.fast.dual import FAR, Dual, move, slopes
from pcv.svm.native.compiler import compiled, inlined
from pcv.svm.native.matrices import padded
from pcv.svm.native.structs import Doubles, Singles, Struct, aligned
from pcv.svm.native.vectors import LANES, Vector, fma, ints, lane_numbers, largest, load, maximum, single_bits, store

OVERSHOOT = 1.3  # any factor under 2 still descends, and a longer step zigzags less
FLAT = 1e-12  # stands in for a curvature that isn't positive


class Smo(Struct):
    beta: Doubles
    edge: Doubles  # ∓ε: moved from rise and fall into the residual, so that a large ε costs no digits
    residual: Singles
    rise: Singles
    fall: Singles
    diagonal: Singles  # halved


def new_smo() -> Smo:
    arrays = {name: aligned(LARGEST_BLOCK, np.float32) for name in ("residual", "rise", "fall", "diagonal")}
    return Smo(beta=aligned(LARGEST_BLOCK), edge=aligned(LARGEST_BLOCK), **arrays)


@inlined
def step_work(count: int) -> int:
    return 150 + count // 2


@inlined
def _keys(values: Vector, places: Vector) -> Vector:
    """Positive floats order like their bits. With the place in the lowest bits, a maximum finds the argmax."""
    return (single_bits(values) & -LARGEST_BLOCK) | places


@inlined
def _place(smo: Smo, dual: Dual, row: int, place: int, beta: float) -> None:
    rise, fall = slopes(beta, dual.lower[row], dual.upper[row], dual.epsilon)
    smo.beta[place], smo.rise[place], smo.fall[place] = beta, rise - smo.edge[place], fall - smo.edge[place]


@compiled
def smo_round(smo: Smo, dual: Dual, block: Block, tol: float, limit: int) -> int:
    """Takes up to `limit` steps, until the gap among the block's rows is under `tol`; returns how many."""
    rows, count, matrix, stride = block.rows, block.size, block.matrix, block.stride
    residual, rise, fall, diagonal = smo.residual, smo.rise, smo.fall, smo.diagonal
    middle, i, top = (dual.top + dual.bottom) / 2, 0, -FAR
    for t in range(count):
        row = rows[t]
        smo.edge[t] = np.copysign(dual.epsilon, middle - dual.residual[row])
        residual[t], diagonal[t] = dual.residual[row] - middle + smo.edge[t], matrix[t * stride + t] / 2
        _place(smo, dual, row, t, dual.beta[row])
        if residual[t] + rise[t] > top:
            i, top = t, residual[t] + rise[t]
    for t in range(count, padded(count)):
        residual[t], diagonal[t], rise[t], fall[t] = 0.0, 0.0, -FAR, FAR
    steps = 0
    while steps < limit:
        top, half, first = residual[i] + rise[i], diagonal[i], matrix + i * stride
        best, gaps, places = ints(0), ints(0), lane_numbers()
        for t in range(0, count, LANES):
            gain = maximum(top - (load(residual + t) + load(fall + t)), 0.0)
            curvature = maximum(load(diagonal + t) + half - load(first + t), FLAT)
            best, gaps = maximum(best, _keys(gain * gain / curvature, places)), maximum(gaps, single_bits(gain))
            places = places + LANES
        j, gap = largest(best) & (LARGEST_BLOCK - 1), np.int32(largest(gaps)).view(np.float32)
        gain = top - (residual[j] + fall[j])
        if not (gap >= tol and gain > 0 and j < count):  # also if the kernel has overflowed
            break
        end_i = dual.upper[rows[i]] if smo.beta[i] >= 0 else 0.0
        end_j = dual.lower[rows[j]] if smo.beta[j] <= 0 else 0.0
        room_i, room_j = end_i - smo.beta[i], smo.beta[j] - end_j
        bend = max(2.0 * (np.float64(half) + diagonal[j] - first[j]), FLAT)
        step = min(OVERSHOOT * gain / bend, min(room_i, room_j))
        _place(smo, dual, rows[i], i, end_i if step == room_i else min(smo.beta[i] + step, end_i))
        _place(smo, dual, rows[j], j, end_j if step == room_j else max(smo.beta[j] - step, end_j))
        second, floor, best, places = matrix + j * stride, top - 2 * gap, ints(0), lane_numbers()
        for t in range(0, count, LANES):
            values = fma(load(second + t) - load(first + t), step, load(residual + t))
            store(residual + t, values)
            best = maximum(best, _keys(values + load(rise + t) - floor, places))
            places = places + LANES
        i, steps = min(largest(best) & (LARGEST_BLOCK - 1), count - 1), steps + 1
    for t in range(count):
        move(dual, rows[t], smo.beta[t])
    return steps
