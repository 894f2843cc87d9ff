"""Kernel matrices and decision values, in float64 and tile by tile."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from pcv.data.dataset import Matrix
from pcv.svm.formula import Formula, apply, as_formula
from pcv.svm.native.compiler import Entry, compiled
from pcv.svm.native.matrices import padded
from pcv.svm.native.structs import Doubles, Longs, Struct, aligned
from pcv.svm.native.vectors import WIDE, fma, load_wide, store
from pcv.svm.panels import Panel, Points, as_points, measure, new_panel, pack
from pcv.svm.problem import Kernel, Machines

TILE_VALUES = 1 << 15  # fits the second-level cache
SHORT_STRIP, LONG_STRIP = 64, 256
BURST = 1 << 31  # features measured before Python gets its turn: a twentieth of a second


class Sweep(Struct):
    """The kernel between some rows of `left` and some of the panel's points, to be stored or summed into machines."""

    formula: Formula
    left: Points
    rows: Longs
    row_count: int
    panel: Panel
    columns: Longs
    column_count: int
    strip: int  # columns at a time
    done: int  # columns so far
    tile: Doubles
    out: Doubles
    machines: int  # if 0, `out` takes the kernel's values
    starts: Longs  # the machines' coefficients as CSR, with columns that index `rows`
    places: Longs
    coefficients: Doubles
    cursors: Longs
    sums: Doubles  # a strip per machine


@compiled
def _add_to_machines(sweep: Sweep, first: int, last: int, strip: int) -> None:
    """Each machine adds up its support vectors in their order, so a sum doesn't depend on the tiling."""
    places, coefficients, cursors = sweep.places, sweep.coefficients, sweep.cursors
    for machine in range(sweep.machines):
        at, end = cursors[machine], sweep.starts[machine + 1]
        for j in range(0, strip if at < end and places[at] < last else 0, 2 * WIDE):
            sums, tile = sweep.sums + (machine * strip + j), sweep.tile + (j - first * strip)
            at, apart = cursors[machine], min(WIDE, strip - j - WIDE)
            a, b = load_wide(sums), load_wide(sums + apart)
            while at < end and places[at] < last:
                values, coefficient = tile + places[at] * strip, coefficients[at]
                a, b = fma(load_wide(values), coefficient, a), fma(load_wide(values + apart), coefficient, b)
                at += 1
            store(sums, a)
            store(sums + apart, b)
        cursors[machine] = at


@Entry
def sweep_on(sweep: Sweep) -> None:
    """Goes on for one burst."""
    panel, tile, effort = sweep.panel, sweep.tile, 0
    while sweep.done < sweep.column_count and effort < BURST:
        count = min(sweep.strip, sweep.column_count - sweep.done)
        strip = padded(count)
        for j in range(count):
            panel.members[j] = sweep.columns[sweep.done + j]
        pack(panel, count, sweep.left.count // max(sweep.row_count, 1))
        for machine in range(sweep.machines):
            sweep.cursors[machine] = sweep.starts[machine]
        for j in range(sweep.machines * strip):
            sweep.sums[j] = 0.0
        # A tile fits the nearest cache, unless the machines or the table would be read in scraps.
        scrappy = panel.tabled or 8 * sweep.starts[sweep.machines] < sweep.machines * sweep.row_count
        tallest = (TILE_VALUES if scrappy else TILE_VALUES // 8) // sweep.strip
        for first in range(0, sweep.row_count, tallest):
            height = min(tallest, sweep.row_count - first)
            measure(sweep.left, sweep.rows + first, height, panel, 0, strip, tile, strip)
            apply(sweep.formula, tile, height * strip)
            _add_to_machines(sweep, first, first + height, strip)
            for i in range(0 if sweep.machines else height):
                source, target = tile + i * strip, sweep.out + ((first + i) * sweep.column_count + sweep.done)
                for j in range(count):
                    target[j] = source[j]
        for j in range(count):
            for machine in range(sweep.machines):
                sweep.out[(sweep.done + j) * sweep.machines + machine] = sweep.sums[machine * strip + j]
        sweep.done += count
        effort += sweep.row_count * strip * (sweep.left.cost + 20)


def _sweep(
    formula: Formula, distances: bool, left: Points, rows: np.ndarray, right: Points, columns: np.ndarray, **fields: Any
) -> Iterator[None]:
    """Yields between bursts."""
    strip = SHORT_STRIP if "machines" in fields and not left.sparse else LONG_STRIP
    fields = {"starts": [0], **fields}
    panel = new_panel(right, columns, strip)
    panel.distances = distances
    sweep = Sweep(formula=formula, left=left, rows=rows, row_count=len(rows), panel=panel, strip=strip, **fields)
    sweep.assign(columns=columns, column_count=len(columns), tile=aligned(TILE_VALUES + 4 * strip))
    sweep.assign(cursors=np.zeros(sweep.machines, np.int64), sums=aligned(sweep.machines * strip))
    while sweep.done < len(columns):
        sweep_on(sweep)
        yield


def _alike(left: Matrix, right: Matrix) -> tuple[Points, Points]:
    if left.shape[1] != right.shape[1]:
        raise ValueError(f"Points with {left.shape[1]} and {right.shape[1]} features have no kernel.")
    if isinstance(left, np.ndarray) != isinstance(right, np.ndarray):
        left, right = csr_array(left), csr_array(right)
    return as_points(left), as_points(right)


def fill_table(points: Points, distances: bool, table: np.ndarray) -> Iterator[None]:
    """Writes the measures between all points, and yields between bursts."""
    rows = np.arange(points.count)
    return _sweep(as_formula(Kernel("linear")), distances, points, rows, points, rows, out=table)


def kernel_matrix(kernel: Kernel, left: Matrix, right: Matrix) -> np.ndarray:
    """K[i, j] between row i of `left` and row j of `right`."""
    ours, theirs = _alike(left, right)
    out = np.empty((ours.count, theirs.count))
    rows, columns = np.arange(ours.count), np.arange(theirs.count)
    list(_sweep(as_formula(kernel), kernel.kind == "rbf", ours, rows, theirs, columns, out=out))
    return out


def decide_rows(kernel: Kernel, support: Points, machines: Machines, points: Points, rows: np.ndarray) -> np.ndarray:
    """`decide`, for some rows of points that are ready for compiled code."""
    coefficients = machines.coefficients
    if coefficients.shape[1] > support.count or (len(rows) and not 0 <= rows.min() <= rows.max() < points.count):
        raise IndexError("The machines or the rows refer to points that aren't there.")
    if not coefficients.has_sorted_indices:
        coefficients = coefficients.sorted_indices()
    out, used = np.zeros((len(rows), coefficients.shape[0])), np.zeros(support.count, bool)
    indices = coefficients.indices.astype(np.int64, copy=False)
    used[indices] = True
    fields = {"machines": out.shape[1], "starts": coefficients.indptr, "coefficients": coefficients.data, "out": out}
    fields["places"] = (np.cumsum(used) - 1)[indices]
    list(_sweep(as_formula(kernel), kernel.kind == "rbf", support, np.flatnonzero(used), points, rows, **fields))
    out += machines.offsets
    return out


def decide(kernel: Kernel, support: Matrix, machines: Machines, points: Matrix) -> np.ndarray:
    """The decision value of each machine (columns) at each point (rows); the machines' columns index `support`."""
    vectors, new = _alike(support, points)
    return decide_rows(kernel, vectors, machines, new, np.arange(new.count))
