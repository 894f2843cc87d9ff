"""The kernel matrix: computed in float64 when needed, rounded to float32 as LIBSVM rounds it, and cached by rows.

It spans one problem's points or, if it is shared by problems and folds, all points. An entry is the same to the last
bit wherever it comes from, so every choice in this file is about speed alone.
"""

import numpy as np

from pcv.svm.formula import Formula, apply
from pcv.svm.native.compiler import compiled, inlined
from pcv.svm.native.matrices import TILE, mirror, padded, stride_for
from pcv.svm.native.structs import Doubles, Longs, Singles, Struct, aligned
from pcv.svm.native.vectors import (
    LANES,
    WIDE,
    fma,
    load,
    load_wide,
    magnitude,
    prefetch,
    store,
    to_double,
    to_single,
    where,
)
from pcv.svm.panels import Panel, Points, measure, new_panel, pack

BATCH = 32  # rows that are fetched together
STRIP = 256  # columns that are computed together
AHEAD = 64  # columns between a prefetch and its load
NEGLIGIBLE = 1e-30  # flushed to 0, as arithmetic near float32's underflow is slow
# With so few features, computing an entry costs no more than reading it from main memory, or writing and reading it.
TRIVIAL, CHEAP = 8, 32
LAST_CACHE = 32 << 20  # bytes in the CPU's largest cache, roughly
LONGEST_FILL = 1 << 32  # features measured without a break: a tenth of a second


class Gram(Struct):
    formula: Formula
    panel: Panel  # the points that it spans
    side: Panel  # a working set's points
    shared: int
    ready: int  # whether a shared cache is of this kernel already
    place_of: Longs  # per row of the problem, in the panel
    stride: int
    room: int  # in `cache`, whose first BATCH rows are scratch
    cache: Singles
    slots: int
    used: int
    hand: int  # the slot to evict next
    slot_of: Longs  # per place; 0 if its row isn't cached
    place_in: Longs  # per slot
    frugal: int  # whether only free rows are worth keeping
    crowded: int  # whether the last problem needed about half of its rows or more
    measured: int  # entries computed so far
    # Scratch.
    fetched: Longs
    missing: Longs
    targets: Longs
    places: Longs
    buffer: Doubles
    sums: Doubles


def new_gram(points: Points, working_set: int) -> Gram:
    """All but the cache."""
    room = max(stride_for(points.count) + BATCH, STRIP)
    lists = ("place_of", "slot_of", "place_in", "fetched", "missing", "targets", "places")
    rows = np.arange(points.count)
    gram = Gram(panel=new_panel(points, rows, len(rows)), side=new_panel(points, rows, working_set), sums=aligned(room))
    gram.assign(buffer=aligned(TILE * room), **{name: np.zeros(room, np.int64) for name in lists})
    return gram


def add_cache(gram: Gram, memory: int) -> None:
    count = gram.panel.points.count
    rows = min(max(memory // (4 * stride_for(count)), BATCH), BATCH + padded(count))
    gram.assign(room=rows * stride_for(count), cache=aligned(rows * stride_for(count), np.float32))


def plan_cache(gram: Gram, sizes: np.ndarray, recurs: bool) -> None:
    """For problems of these sizes, given whether their kernel `recurs` in other problems."""
    count, cost = gram.panel.points.count, gram.panel.points.cost
    fits = gram.room >= (BATCH + padded(count)) * stride_for(count)
    gram.shared = recurs and fits and 2 * sizes.min() >= count and (cost > TRIVIAL or 4 * count**2 <= LAST_CACHE)
    gram.frugal = not gram.shared and cost <= CHEAP and 4 * sizes.max() ** 2 > LAST_CACHE


@compiled
def open_problem(gram: Gram, points: Longs, count: int) -> None:
    panel = gram.panel
    for row in range(count):
        gram.place_of[row] = points[row] if gram.shared else row
    if gram.ready:
        return
    places = panel.points.count if gram.shared else count
    for place in range(places):
        panel.members[place], gram.slot_of[place] = place if gram.shared else points[place], 0
    pack(panel, places, panel.points.count // places)
    gram.stride = stride_for(places)
    gram.slots = min(gram.room // gram.stride, BATCH + padded(places))
    gram.used, gram.hand, gram.ready, cost = BATCH, BATCH, gram.shared, panel.points.cost
    roomy = gram.slots >= BATCH + padded(places) and not gram.frugal
    if gram.crowded and roomy and places * places * cost < LONGEST_FILL:
        _fill(gram)


@compiled
def _compute(gram: Gram, count: int, panel: Panel, columns: int, out: Singles, stride: int) -> None:
    """Row targets[i] of `out` gets the kernel between the point missing[i] and the panel's first `columns`."""
    points, buffer, targets = panel.points, gram.buffer, gram.targets
    strip = padded(panel.count) if points.sparse or panel.tabled else STRIP
    for first in range(0, columns, strip):
        length = min(strip, padded(columns) - first)
        for i in range(0, count, TILE):
            height = min(TILE, count - i)
            measure(points, gram.missing + i, height, panel, first, first + length, buffer, strip)
            for k in range(height):
                source, target = buffer + k * strip, out + (targets[i + k] * stride + first)
                later = out + (targets[min(i + k + TILE, count - 1)] * stride + first)
                apply(gram.formula, source, length)
                for j in range(0, length, LANES):
                    prefetch(later + j)
                    values = to_single(load(source + j))
                    store(target + j, where(magnitude(values) < NEGLIGIBLE, 0.0, values))
    gram.measured += count * columns


@compiled
def _fill(gram: Gram) -> None:
    """Computes one triangle of the matrix, and mirrors it."""
    panel, count, matrix = gram.panel, padded(gram.panel.count), gram.cache + BATCH * gram.stride
    for first in range(0, count, 2 * BATCH):
        last = min(first + 2 * BATCH, count)
        for place in range(first, last):
            gram.missing[place - first], gram.targets[place - first] = panel.members[place], place
            gram.slot_of[place] = BATCH + place
        _compute(gram, last - first, panel, last, matrix, gram.stride)
        mirror(matrix, gram.stride, first, last)


@compiled
def _evict(gram: Gram, rows: Longs, count: int, rise: Doubles, fall: Doubles) -> int:
    """A slot whose row is neither free (rise = fall) nor among the given rows, or 0. Never for a shared cache."""
    for _ in range(min(8, gram.used - BATCH)):
        gram.hand = gram.hand + 1 if gram.hand + 1 < gram.used else BATCH
        tenant = gram.place_in[gram.hand]
        spare = rise[tenant] != fall[tenant]
        for i in range(count):
            spare &= rows[i] != tenant
        if spare:
            gram.slot_of[tenant] = 0
            return gram.hand
    return 0


@compiled
def _fetch(gram: Gram, rows: Longs, count: int, rise: Doubles, fall: Doubles) -> None:
    """Puts the rows' slots in `fetched`. A full or frugal cache makes room only for a free row, which will be back."""
    missing = 0
    for i in range(count):
        place = gram.place_of[rows[i]]
        slot = gram.slot_of[place]
        if not slot:
            spacious, free = gram.used < gram.slots and not gram.frugal, rise[rows[i]] == fall[rows[i]]
            if free and not spacious:
                slot = _evict(gram, rows, count, rise, fall)
            if not slot and gram.used < gram.slots and (free or spacious):
                slot = gram.used
                gram.used += 1
            gram.slot_of[place], gram.place_in[slot], slot = slot, place, slot if slot else i
            gram.missing[missing], gram.targets[missing] = gram.panel.members[place], slot
            missing += 1
        gram.fetched[i] = slot
    if missing:
        _compute(gram, missing, gram.panel, gram.panel.count, gram.cache, gram.stride)


@inlined
def _subtract_fetched(gram: Gram, factors: Doubles, count: int, sums: Doubles) -> None:
    """A strip of sums stays in registers while all the rows go by."""
    cache, stride, fetched, columns = gram.cache, gram.stride, gram.fetched, padded(gram.panel.count)
    for t in range(0, columns, 2 * WIDE):
        apart = min(WIDE, columns - t - WIDE)
        a, b = load_wide(sums + t), load_wide(sums + (t + apart))
        for i in range(count):
            entries, factor = cache + (fetched[i] * stride + t), -factors[i]
            for later in range(AHEAD, AHEAD + 2 * WIDE, LANES):
                prefetch(entries + later)
            a, b = fma(to_double(load_wide(entries)), factor, a), fma(to_double(load_wide(entries + apart)), factor, b)
        store(sums + t, a)
        store(sums + (t + apart), b)


@compiled
def subtract_rows(
    gram: Gram, rows: Longs, factors: Doubles, count: int, out: Doubles, length: int, rise: Doubles, fall: Doubles
) -> None:
    """out −= Σ factors[i] · K[rows[i]], in that order."""
    sums, place_of = gram.sums if gram.shared else out, gram.place_of
    for row in range(length if gram.shared else 0):
        sums[place_of[row]] = out[row]
    for first in range(0, count, BATCH):
        batch = min(BATCH, count - first)
        _fetch(gram, rows + first, batch, rise, fall)
        _subtract_fetched(gram, factors + first, batch, sums)
    for row in range(length if gram.shared else 0):
        out[row] = sums[place_of[row]]


@compiled
def gather(gram: Gram, rows: Longs, count: int, columns: Longs, length: int, out: Singles, stride: int) -> None:
    """out[i, j] = K[rows[i], columns[j]]: picked from a cached row, or else computed for these columns alone."""
    panel, places, missing = gram.panel, gram.places, 0
    spacing = (panel.count + length - 1) // length
    for j in range(padded(length)):
        places[j] = gram.place_of[columns[j if j < length else 0]]
    for i in range(count):
        place = gram.place_of[rows[i]]
        if gram.slot_of[place]:
            source, target = gram.cache + gram.slot_of[place] * gram.stride, out + i * stride
            later = gram.cache + gram.slot_of[gram.place_of[rows[min(i + 1, count - 1)]]] * gram.stride
            for j in range(0, length, LANES):
                for k in range(spacing if spacing < LANES else 0):
                    prefetch(later + (j * spacing + k * LANES))
                for k in range(LANES):
                    target[j + k] = source[places[j + k]]
        else:
            gram.missing[missing], gram.targets[missing] = panel.members[place], i
            missing += 1
    if missing:
        for j in range(length):
            gram.side.members[j] = panel.members[places[j]]
        pack(gram.side, length, panel.points.count // length)
        _compute(gram, missing, gram.side, length, out, stride)
