"""Measures between points: squared distances for the RBF kernel, and dot products for the others.

A panel is some points laid out feature by feature, so that one point is measured against many at once. Each measure
adds its features in order, so it is the same to the last bit in any panel, in any batch and in either direction.
"""

import numpy as np
from scipy.sparse import csr_array

from pcv.data.dataset import Matrix
from pcv.svm.native.compiler import compiled, inlined
from pcv.svm.native.matrices import TILE, padded
from pcv.svm.native.structs import Doubles, Ints, Longs, Struct, aligned
from pcv.svm.native.vectors import (
    LANES,
    WIDE,
    fma,
    load,
    load_wide,
    lowest_bit,
    mask_bits,
    store,
    wide_doubles,
)

COMMON = 4  # a sparse feature that one point in so many has is cheaper to store in full
CANCELLED = 1e-4  # below this share of ‖u‖² + ‖v‖², a distance from a dot product has lost too many digits
LOOKUP_FEATURES = 32  # reading a measure from a table costs as much as computing it from this many features


class Points(Struct):
    """A matrix, dense or CSR, and perhaps the table of the measures between all its rows."""

    count: int
    width: int
    sparse: int
    cost: int  # of one measure, in dense features
    values: Doubles
    starts: Longs
    features: Ints
    tabled: int
    table: Doubles


class Panel(Struct):
    points: Points
    distances: int  # whether it measures squared distances
    count: int
    members: Longs  # which points
    tabled: int  # whether it reads the table instead of `values`
    values: Doubles  # dense: WIDE members at a time, feature by feature; sparse: a list per feature
    norms: Doubles
    lists: int
    list_of: Ints  # per feature; list 0 is empty
    feature_of: Ints  # per list, like the next two
    starts: Longs
    lengths: Longs  # negative for a feature that is stored in full
    positions: Ints  # beside `values`: which member has the value


def sparse_cost(stored: int, count: int) -> int:
    """What a measure between sparse rows costs, in dense features."""
    return LOOKUP_FEATURES + 3 * stored // max(count, 1)


def as_points(matrix: Matrix) -> Points:
    count, width = matrix.shape
    if isinstance(matrix, np.ndarray):
        return Points(count=count, width=width, cost=width, values=matrix)
    if not matrix.has_canonical_format:
        matrix = csr_array(matrix, copy=True)
        matrix.sum_duplicates()
    cost = sparse_cost(matrix.nnz, count)
    arrays = {"values": matrix.data, "starts": matrix.indptr, "features": matrix.indices}
    return Points(count=count, width=width, sparse=1, cost=cost, **arrays)


def new_panel(points: Points, rows: np.ndarray, capacity: int) -> Panel:
    """Room for any `capacity` of these points, and for a vector's worth of repeats."""
    room = padded(capacity)
    panel = Panel(points=points, members=np.zeros(room, np.int64))
    if not points.sparse:
        panel.values = aligned(room * points.width)
        return panel
    lengths = np.sort(np.diff(points.starts)[rows])[-capacity:]
    stored = int(lengths.sum() + LANES * lengths.max(initial=0))
    lists = min(stored, points.width) + 1
    panel.assign(values=aligned(COMMON * stored), positions=np.zeros(COMMON * stored, np.int32), norms=aligned(room))
    panel.assign(list_of=np.zeros(points.width, np.int32), feature_of=np.zeros(lists, np.int32))
    panel.assign(starts=np.zeros(lists, np.int64), lengths=np.zeros(lists, np.int64))
    return panel


@compiled
def pack(panel: Panel, count: int, spacing: int) -> None:
    """Lays out the first `count` members, unless the table is cheaper to read at every `spacing`-th place."""
    points, members = panel.points, panel.members
    panel.count = count
    for position in range(count, padded(count)):
        members[position] = members[0]
    panel.tabled = points.tabled and points.cost > LOOKUP_FEATURES * min(spacing, 8)
    if panel.tabled:
        return
    if points.sparse:
        _pack_sparse(panel)
        return
    width = points.width
    for position in range(padded(count)):
        source = points.values + members[position] * width
        target = panel.values + ((position & -WIDE) * width + (position & (WIDE - 1)))
        for feature in range(width):
            target[feature * WIDE] = source[feature]


@inlined
def _norm(points: Points, row: int) -> float:
    norm = 0.0
    for at in range(points.starts[row], points.starts[row + 1]):
        norm = fma(points.values[at], points.values[at], norm)
    return norm


@compiled
def _pack_sparse(panel: Panel) -> None:
    points, list_of, starts, lengths = panel.points, panel.list_of, panel.starts, panel.lengths
    for number in range(1, panel.lists + 1):
        list_of[panel.feature_of[number]] = 0
    lists, room, used = 0, padded(panel.count), 0
    for position in range(panel.count):
        row = panel.members[position]
        panel.norms[position] = _norm(points, row)
        for at in range(points.starts[row], points.starts[row + 1]):
            feature = points.features[at]
            if list_of[feature] == 0:
                lists += 1
                list_of[feature], panel.feature_of[lists], lengths[lists] = lists, feature, 0
            lengths[list_of[feature]] += 1
    panel.lists = lists
    for number in range(1, lists + 1):
        full = lengths[number] * COMMON >= room
        starts[number] = used
        used += room if full else lengths[number]
        lengths[number] = -1 if full else 0
    for at in range(used):
        panel.values[at] = 0.0
    for position in range(panel.count):
        row = panel.members[position]
        for at in range(points.starts[row], points.starts[row + 1]):
            number = list_of[points.features[at]]
            place = starts[number] + (position if lengths[number] < 0 else lengths[number])
            panel.values[place], panel.positions[place] = points.values[at], position
            lengths[number] += lengths[number] >= 0


@compiled
def measure(
    points: Points, rows: Longs, count: int, panel: Panel, first: int, last: int, out: Doubles, stride: int
) -> None:
    """out[i, j] measures the point rows[i] against member first + j of the panel; `out` has room for whole tiles.

    `first` and `last` are padded, and span a sparse panel whole.
    """
    if panel.tabled:
        _look_up(points, rows, count, panel.members + first, last - first, out, stride)
    elif points.sparse:
        for i in range(count):
            _measure_sparse(points, rows[i], panel, out + i * stride)
    else:
        for i in range(0, count, TILE):
            _measure_dense(points, rows + i, count - i - 1, panel, first, last, out + i * stride, stride)


@inlined
def _look_up(points: Points, rows: Longs, count: int, columns: Longs, length: int, out: Doubles, stride: int) -> None:
    """The table is symmetric, so it is read along whichever list is longer."""
    table, size = points.table, points.count
    if count < length:
        for i in range(count):
            source, target = table + rows[i] * size, out + i * stride
            for j in range(0, length, LANES):
                for k in range(LANES):
                    target[j + k] = source[columns[j + k]]
        return
    for j in range(0, length, 8):
        for i in range(count):
            source, target = table + rows[i], out + (i * stride + j)
            for k in range(8):
                target[k] = source[columns[j + k] * size]


@inlined
def _measure_dense(
    points: Points, rows: Longs, more: int, panel: Panel, first: int, last: int, out: Doubles, stride: int
) -> None:
    """Distances come from differences, so a large offset in a feature costs no digits."""
    width = points.width
    for j in range(first, last, WIDE):
        strip = panel.values + j * width
        for i in range(0, min(TILE, more + 1), 2):  # the differences of more rows at once would spill the registers
            p, q = points.values + rows[i] * width, points.values + rows[min(i + 1, more)] * width
            a = b = wide_doubles(0.0)
            if panel.distances:
                for feature in range(width):
                    x = load_wide(strip + feature * WIDE)
                    u, v = x - p[feature], x - q[feature]
                    a, b = fma(u, u, a), fma(v, v, b)
            else:
                for feature in range(width):
                    x = load_wide(strip + feature * WIDE)
                    a, b = fma(x, p[feature], a), fma(x, q[feature], b)
            store(out + (i * stride + j - first), a)
            store(out + ((i + 1) * stride + j - first), b)


@compiled
def _measure_sparse(points: Points, row: int, panel: Panel, out: Doubles) -> None:
    room = padded(panel.count)
    for j in range(0, room, WIDE):
        store(out + j, wide_doubles(0.0))
    for at in range(points.starts[row], points.starts[row + 1]):
        value, number = points.values[at], panel.list_of[points.features[at]]
        values, positions = panel.values + panel.starts[number], panel.positions + panel.starts[number]
        if panel.lengths[number] < 0:
            for j in range(0, room, WIDE):
                store(out + j, fma(load_wide(values + j), value, load_wide(out + j)))
        for k in range(panel.lengths[number]):
            out[positions[k]] = fma(values[k], value, out[positions[k]])
    if not panel.distances:
        return
    norm = _norm(points, row)
    for j in range(0, room, LANES):
        norms = load(panel.norms + j) + norm
        distances = fma(load(out + j), -2.0, norms)
        store(out + j, distances)
        doubtful = mask_bits(distances < norms * CANCELLED)
        while doubtful:
            position = j + lowest_bit(doubtful)
            out[position] = _sparse_distance(points, row, panel.points, panel.members[position])
            doubtful &= doubtful - 1


@compiled
def _sparse_distance(left: Points, row: int, right: Points, other: int) -> float:
    i, i_end, j, j_end = left.starts[row], left.starts[row + 1], right.starts[other], right.starts[other + 1]
    distance = 0.0
    while i < i_end or j < j_end:
        ours = left.features[i] if i < i_end else left.width
        theirs = right.features[j] if j < j_end else left.width
        difference = (left.values[i] if ours <= theirs else 0.0) - (right.values[j] if theirs <= ours else 0.0)
        distance = fma(difference, difference, distance)
        i, j = i + (ours <= theirs), j + (theirs <= ours)
    return distance
