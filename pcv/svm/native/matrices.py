"""Small dense linear algebra on padded, row-major matrices. Unlike BLAS, it always adds in the same order."""

from pcv.svm.native.compiler import compiled, inlined
from pcv.svm.native.structs import Doubles
from pcv.svm.native.vectors import LANES, PADDING, WIDE, fma, load, load_wide, prefetch, store, transpose

TILE = 4  # rows that share each load


@inlined
def padded(count: int) -> int:
    return (count + PADDING - 1) & -PADDING


@inlined
def stride_for(count: int) -> int:
    """A padded row length that is no multiple of a large power of two, at which rows evict each other from cache."""
    return padded(count) | LANES


@compiled
def mirror(matrix: Doubles, stride: int, first: int, last: int) -> None:
    """Copies these rows of the lower triangle over the upper, but for the squares of LANES rows on the diagonal."""
    for band in range(first, last, 4 * LANES):
        end = min(band + 4 * LANES, last)
        for left in range(0, end, LANES):
            for top in range(max(band, left + LANES), end, LANES):
                for row in range(left + LANES, left + 2 * LANES):
                    prefetch(matrix + (row * stride + top))
                transpose(matrix + (top * stride + left), matrix + (left * stride + top), stride)


@compiled
def restride(matrix: Doubles, size: int, old: int, new: int) -> None:
    """Moves the rows of a square matrix apart or together, in place."""
    length = (size + LANES - 1) & -LANES
    for step in range(size if new != old else 0):
        i = size - 1 - step if new > old else step
        for along in range(0, length, LANES):
            j = length - LANES - along if new > old else along
            store(matrix + (i * new + j), load(matrix + (i * old + j)))


@compiled
def add_product(
    out: Doubles,
    left: Doubles,
    across: int,
    along: int,
    right: Doubles,
    stride: int,
    rows: int,
    depth: int,
    columns: int,
    lower: bool,
) -> None:
    """out[i, j] += Σₖ left[i·across + k·along] · right[k, j], in whole tiles; if `lower`, only what `mirror` reads."""
    for first in range(0, depth, 64):  # so that a strip of `right` stays in the nearest cache
        last = min(first + 64, depth)
        for j in range(0, columns, WIDE):
            for i in range(j & -LANES if lower else 0, rows, TILE):
                tile, factors = out + (i * stride + j), left + i * across
                a, b = load_wide(tile), load_wide(tile + stride)
                c, d = load_wide(tile + 2 * stride), load_wide(tile + 3 * stride)
                for k in range(first, last):
                    strip, factor = load_wide(right + (k * stride + j)), factors + k * along
                    a, b = fma(strip, factor[0], a), fma(strip, factor[across], b)
                    c, d = fma(strip, factor[2 * across], c), fma(strip, factor[3 * across], d)
                store(tile, a)
                store(tile + stride, b)
                store(tile + 2 * stride, c)
                store(tile + 3 * stride, d)
