"""SMO's working set and its square of the kernel matrix, which grows from round to round until too much is idle."""

import numpy as np

from pcv.svm.fast.gram import CHEAP, Gram, gather
from pcv.svm.native.compiler import compiled
from pcv.svm.native.matrices import mirror, padded, restride, stride_for
from pcv.svm.native.structs import Longs, Singles, Struct, aligned
from pcv.svm.native.vectors import LANES
from pcv.svm.panels import Points

LARGEST_BLOCK = 8192
SLACK = 1.5  # idle rows stay until the block is this much larger than it need be


class Block(Struct):
    largest: int
    size: int
    rows: Longs
    filled: int  # how many rows `matrix` holds
    stride: int
    matrix: Singles
    kept: Longs  # scratch
    listed: Longs  # per row of the problem; 0 between calls


def largest_block(points: Points) -> int:
    """Rows that take turns in a block are fetched again and again, so the larger one pays where they are dear."""
    return LARGEST_BLOCK if points.cost >= CHEAP else LARGEST_BLOCK // 2


def new_block(count: int, largest: int) -> Block:
    room = padded(count)
    side = min(room, largest)
    block = Block(largest=largest, matrix=aligned(side * stride_for(side), np.float32), listed=np.zeros(room, np.int64))
    block.assign(rows=np.zeros(side + 1, np.int64), kept=np.zeros(side, np.int64))
    return block


@compiled
def _drop_idle(block: Block) -> None:
    """Closes up the rows that are listed."""
    rows, kept, matrix, stride, size = block.rows, block.kept, block.matrix, block.stride, 0
    for k in range(block.size):
        rows[size], kept[size] = rows[k], k
        size += block.listed[rows[k]]
    block.size, block.filled = size, min(block.filled, size) & -LANES
    for i in range(block.filled):
        source, target = matrix + kept[i] * stride, matrix + i * stride
        for j in range(0, block.filled, LANES):
            for k in range(LANES):
                target[j + k] = source[kept[j + k]]


@compiled
def include(block: Block, gram: Gram, needed: Longs, count: int, most: int) -> int:
    """Makes the block hold the needed rows, and never more than `most`; returns the work that takes."""
    rows, listed, new, work = block.rows, block.listed, count, 0
    block.filled = min(block.filled, block.size)
    for k in range(count):
        listed[needed[k]] = 1
    for k in range(block.size):
        new -= listed[rows[k]]
    if block.size + new > min(SLACK * count, most):
        _drop_idle(block)
        work = block.size * block.size // 2
    for k in range(block.size):
        listed[rows[k]] = 0
    size = block.size
    for k in range(count):
        rows[size] = needed[k]
        size, listed[needed[k]] = size + listed[needed[k]], 0
    if padded(size) > block.stride or 2 * size < block.stride:  # close rows stay in cache
        stride = stride_for(min(size + size // 2, most))
        restride(block.matrix, block.filled, block.stride, stride)
        block.stride = stride
    if block.filled < size:
        first, last = block.filled & -LANES, (size + LANES - 1) & -LANES
        for k in range(size, last):
            rows[k] = rows[0]
        gather(gram, rows + first, last - first, rows, last, block.matrix + first * block.stride, block.stride)
        mirror(block.matrix, block.stride, first, last if first else 0)
    block.size = block.filled = size
    return work + new * size
