"""Rows with the same point and the same target become one row, whose weight is the sum of theirs.

Any way of dealing its β back out within their bounds gives the same machine, and meets the same stopping rule.
"""

import numpy as np

from pcv.svm.native.compiler import compiled, inlined
from pcv.svm.native.matrices import padded
from pcv.svm.native.structs import Doubles, Longs, Struct, aligned
from pcv.svm.panels import Points


class Twins(Struct):
    prints: Longs  # per point: a hash, or 0 until it is needed
    table: Longs  # open addressing: a merged row plus 1
    # Per merged row.
    members: Longs
    targets: Doubles
    weights: Doubles
    # Per given row.
    merged: Longs
    before: Doubles  # the weight of its earlier twins


def new_twins(count: int) -> Twins:
    lists = {name: np.zeros(count, np.int64) for name in ("prints", "members", "merged")}
    arrays = {name: aligned(padded(count)) for name in ("targets", "weights", "before")}
    return Twins(table=np.zeros(4 * count, np.int64), **lists, **arrays)


@inlined
def _mix(mixed: int, value: float) -> int:
    mixed = (mixed ^ int(np.float64(value).view(np.int64))) * 0x2545F4914F6CDD1D
    return mixed ^ (mixed >> 32)


@inlined
def _span(points: Points, point: int) -> tuple[int, int]:
    if points.sparse:
        return points.starts[point], points.starts[point + 1] - points.starts[point]
    return point * points.width, points.width


@compiled
def _equal(points: Points, point: int, other: int) -> bool:
    (ours, length), (theirs, other_length) = _span(points, point), _span(points, other)
    equal = length == other_length
    for k in range(length if equal else 0):
        equal &= points.values[ours + k] == points.values[theirs + k]
        if points.sparse:
            equal &= points.features[ours + k] == points.features[theirs + k]
    return equal


@compiled
def merge(twins: Twins, points: Points, members: Longs, targets: Doubles, weights: Doubles, count: int) -> int:
    """Returns the number of merged rows, which are padded with rows of no weight."""
    prints, table, buckets, distinct = twins.prints, twins.table, 2, 0
    while buckets < 2 * count:
        buckets *= 2
    for at in range(buckets):
        table[at] = 0
    for row in range(count):
        point, target = members[row], targets[row]
        if not prints[point]:
            (start, length), mixed = _span(points, point), 0
            for k in range(start, start + length):
                mixed = _mix(mixed + (points.features[k] if points.sparse else 1), points.values[k] + 0.0)
            prints[point] = mixed
        at = _mix(_mix(prints[point], target + 0.0), 0.0) & (buckets - 1)
        while table[at]:
            other = twins.members[table[at] - 1]
            if (
                prints[other] == prints[point]
                and twins.targets[table[at] - 1] == target
                and _equal(points, point, other)
            ):
                break
            at = (at + 1) & (buckets - 1)
        if not table[at]:
            twins.members[distinct], twins.targets[distinct], twins.weights[distinct] = point, target, 0.0
            table[at] = distinct = distinct + 1
        twins.merged[row], twins.before[row] = table[at] - 1, twins.weights[table[at] - 1]
        twins.weights[table[at] - 1] += weights[row]
    for row in range(distinct, padded(distinct)):
        twins.targets[row] = twins.weights[row] = 0.0
    return distinct


@inlined
def deal(twins: Twins, beta: Doubles, row: int, weight: float, cost: float) -> float:
    """A given row's coefficient. Earlier twins are filled first, which keeps the support vectors few."""
    merged, box = twins.merged[row], cost * weight
    size = abs(beta[merged])
    share = box if size == cost * twins.weights[merged] else min(max(size - cost * twins.before[row], 0.0), box)
    return np.copysign(share, beta[merged])
