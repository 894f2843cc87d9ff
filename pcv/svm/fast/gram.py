"""The kernel matrix of one problem: computed in float64 when needed, rounded to float32 as LIBSVM rounds it, cached.

An entry is the same to the last bit wherever it comes from, so every choice in this file is about speed alone.
"""

import numpy as np

from pcv.svm.formula import Formula, apply
from pcv.svm.native.compiler import compiled
from pcv.svm.native.matrices import TILE, mirror, padded, stride_for
from pcv.svm.native.structs import Doubles, Longs, Singles, Struct, aligned
from pcv.svm.native.vectors import LANES, PADDING, load, magnitude, store, to_single, where
from pcv.svm.panels import Panel, Points, measure, new_panel, pack

BATCH = 32  # rows that are fetched together
STRIP = 256  # columns that are computed together
NEGLIGIBLE = 1e-30  # flushed to 0, as arithmetic near float32's underflow is slow
WHOLE = 1 << 34  # the most features to measure without a break


class Gram(Struct):
    formula: Formula
    panel: Panel  # the problem's points
    side: Panel  # a working set's points
    stride: int
    room: int  # in `cache`, whose first BATCH rows are scratch
    cache: Singles
    slots: int
    used: int
    hand: int  # the slot to evict next
    slot_of: Longs  # per row; 0 if it isn't cached
    row_of: Longs  # per slot
    whole: int  # whether every row is cached, in order
    fetched: Longs  # the slots of the last batch
    missing: Longs  # point numbers, and where their rows go
    targets: Longs
    buffer: Doubles
    measured: int  # entries computed


def new_gram(points: Points, rows: int, working_set: int, memory: int) -> Gram:
    """For problems of up to so many rows."""
    stride = stride_for(rows)
    room = (BATCH + min(max(memory, 0) // (4 * stride), padded(rows))) * stride
    gram = Gram(panel=new_panel(points, rows), side=new_panel(points, working_set), room=room)
    gram.assign(cache=aligned(room, np.float32), buffer=aligned(TILE * max(stride, STRIP)))
    gram.assign(**{name: np.zeros(stride + BATCH, np.int64) for name in ("slot_of", "row_of", "missing", "targets")})
    gram.fetched = np.zeros(BATCH, np.int64)
    return gram


@compiled
def open_problem(gram: Gram, count: int) -> None:
    """Starts on the first `count` members of the panel."""
    pack(gram.panel, count, gram.panel.points.count // count)
    gram.stride = stride_for(count)
    gram.slots = min(gram.room // gram.stride, BATCH + padded(count))
    gram.used, gram.hand, gram.whole = BATCH, BATCH, 0
    for row in range(count):
        gram.slot_of[row] = 0


@compiled
def _compute(gram: Gram, count: int, panel: Panel, out: Singles, stride: int, lower: bool) -> None:
    """Row targets[i] of `out` gets the kernel between the point missing[i] and the panel."""
    points, buffer, columns = panel.points, gram.buffer, padded(panel.count)
    strip = columns if points.sparse or panel.tabled else STRIP
    for first in range(0, columns, strip):
        for i in range(first if lower else 0, count, TILE):
            last, height = min(first + strip, padded(i + 1) if lower else columns, columns), min(TILE, count - i)
            length = columns if points.sparse else last - first
            measure(points, gram.missing + i, height, panel, first, last, buffer, length)
            for k in range(height):
                source, target = buffer + k * length, out + (gram.targets[i + k] * stride + first)
                apply(gram.formula, source, last - first)
                for j in range(0, last - first, LANES):
                    values = to_single(load(source + j))
                    store(target + j, where(magnitude(values) < NEGLIGIBLE, 0.0, values))
    gram.measured += count * columns


@compiled
def fits_whole(gram: Gram) -> bool:
    count = gram.panel.count
    return gram.slots >= BATCH + padded(count) and count * count * gram.panel.points.cost < WHOLE


@compiled
def fill_whole(gram: Gram) -> None:
    """Computes one triangle and mirrors it: less work than half of the rows, one by one."""
    count, matrix = gram.panel.count, gram.cache + BATCH * gram.stride
    for row in range(padded(count)):
        gram.missing[row], gram.targets[row], gram.slot_of[row] = gram.panel.members[row], row, BATCH + row
    _compute(gram, padded(count), gram.panel, matrix, gram.stride, True)
    mirror(matrix, gram.stride, padded(count))
    gram.used, gram.whole = BATCH + count, 1


@compiled
def fetch(gram: Gram, rows: Longs, count: int, rise: Doubles, fall: Doubles) -> None:
    """Puts the slots of up to BATCH rows in `fetched`.

    A full cache gives a slot only to a free row (rise = fall), which will be needed again, and takes it from another.
    """
    missing = 0
    for i in range(count):
        gram.fetched[i] = gram.slot_of[rows[i]]
    for i in range(count):
        row, slot = rows[i], i
        if gram.fetched[i]:
            continue
        if gram.used < gram.slots:
            slot = gram.used
            gram.used += 1
        elif rise[row] == fall[row]:
            for _ in range(min(8, gram.slots - BATCH)):
                gram.hand = gram.hand + 1 if gram.hand + 1 < gram.slots else BATCH
                tenant = gram.row_of[gram.hand]
                spare = rise[tenant] != fall[tenant]
                for other in range(count):
                    spare &= rows[other] != tenant
                if spare:
                    slot, gram.slot_of[tenant] = gram.hand, 0
                    break
        if slot >= BATCH:
            gram.slot_of[row], gram.row_of[slot] = slot, row
        gram.fetched[i], gram.missing[missing], gram.targets[missing] = slot, gram.panel.members[row], slot
        missing += 1
    if missing:
        _compute(gram, missing, gram.panel, gram.cache, gram.stride, False)


@compiled
def gather(gram: Gram, rows: Longs, count: int, columns: Longs, length: int, out: Singles, stride: int) -> None:
    """out[i, j] = K[rows[i], columns[j]]: picked from a cached row, unless computing it takes fewer cycles."""
    panel, missing = gram.panel, 0
    spacing = panel.count // length
    picking = panel.points.cost + PADDING // 2 > 4 * min(spacing, LANES)
    for i in range(count):
        slot = gram.slot_of[rows[i]]
        if slot and picking:
            source, target = gram.cache + slot * gram.stride, out + i * stride
            for j in range(length):
                target[j] = source[columns[j]]
            for j in range(length, padded(length)):
                target[j] = 0.0
        else:
            gram.missing[missing], gram.targets[missing] = panel.members[rows[i]], i
            missing += 1
    if missing:
        for j in range(length):
            gram.side.members[j] = panel.members[columns[j]]
        pack(gram.side, length, panel.points.count // length)
        _compute(gram, missing, gram.side, out, stride, False)
