"""Small dense linear algebra on padded, row-major matrices. Unlike BLAS, it always adds in the same order."""

from pcv.svm.native.compiler import compiled, inlined
from pcv.svm.native.structs import Doubles
from pcv.svm.native.vectors import LANES, PADDING, WIDE, fma, load_wide, store, transpose

TILE = 4  # rows that share each load


@inlined
def padded(count: int) -> int:
    return (count + PADDING - 1) & -PADDING


@inlined
def stride_for(count: int) -> int:
    """A padded row length that is no multiple of a large power of two, at which rows evict each other from cache."""
    return padded(count) | LANES


@compiled
def mirror(matrix: Doubles, stride: int, count: int) -> None:
    """Copies the lower triangle over the upper, but for the squares of LANES rows on the diagonal."""
    for band in range(0, count, 4 * LANES):
        for left in range(0, min(band + 4 * LANES, count), LANES):
            for top in range(max(band, left + LANES), min(band + 4 * LANES, count), LANES):
                transpose(matrix + (top * stride + left), matrix + (left * stride + top), stride)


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
