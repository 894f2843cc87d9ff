"""A round improves β on a few rows, by SMO or by Newton's method. Counted work decides which, never the clock.

Work is in rough CPU cycles, and leaves out all that depends on a cache.
"""

import numpy as np

from pcv.svm.fast.block import Block, include, new_block
from pcv.svm.fast.dual import Dual, add_violators, free_rows, settle
from pcv.svm.fast.gram import Gram
from pcv.svm.fast.newton import LARGEST_BASIS, MOST_CANDIDATES, Newton, new_newton, newton_round, start_basis
from pcv.svm.fast.smo import Smo, new_smo, smo_round, step_work
from pcv.svm.native.compiler import compiled, inlined
from pcv.svm.native.matrices import padded
from pcv.svm.native.structs import Longs, Struct

LONGEST_ROUND = 100_000_000
STUCK = 1 << 60  # the work of a round that can't move


class Rounds(Struct):
    block: Block
    smo: Smo
    newton: Newton
    rows: Longs  # scratch
    pivoting: int  # whether it is Newton's turn
    on_trial: int  # whether the last round was Newton's, and its gain is still to be checked
    crawled: int  # SMO's work beyond one step for each row that it moved
    turn: int  # the first free row that the last block left out
    patience: int  # with SMO; doubles whenever Newton's method fails


def new_rounds(count: int, largest_block: int) -> Rounds:
    rows = np.zeros(2 * padded(count), np.int64)
    return Rounds(block=new_block(count, largest_block), smo=new_smo(), newton=new_newton(count), rows=rows)


@inlined
def start_afresh(rounds: Rounds) -> None:
    rounds.pivoting = rounds.on_trial = rounds.crawled = rounds.newton.tableau.size = rounds.block.size = 0
    rounds.patience, rounds.turn = 1, 0


@inlined
def end_round(rounds: Rounds, dual: Dual) -> None:
    """A Newton round that hasn't lowered the true objective hands back to SMO, which always does."""
    if not settle(dual) > 0 and rounds.on_trial:
        rounds.pivoting, rounds.crawled, rounds.patience = 0, 0, 2 * rounds.patience
    rounds.on_trial = 0


@inlined
def _newton(rounds: Rounds, dual: Dual, gram: Gram, cost: float, tol: float) -> int:
    newton, tableau = rounds.newton, rounds.newton.tableau
    if not tableau.size:
        start_basis(newton, dual)
    # Candidates share a round's passes over the tableau and the residuals, but each takes a product with the tableau.
    wanted = min(8 + tableau.size // 32 + dual.count // 512, MOST_CANDIDATES // 2)
    count = add_violators(dual, newton.rows + 1, tableau.size - 1, wanted)
    tableau.work, rounds.on_trial = 0, 1
    newton_round(newton, dual, gram, count, max(0.45 * tol, 0.02 * (dual.top - dual.bottom)), cost)
    return tableau.work


@inlined
def _working_set(rounds: Rounds, dual: Dual, free: int) -> int:
    """The free rows, which are listed already, and the worst violators; or all rows, if most are free.

    SMO crawls unless it sees the free rows together. Too many for a block take turns in one half of it.
    """
    rows, wanted = rounds.rows, 16 + min(free // 16, 128) + min(dual.count // 256, 128)
    if dual.count <= rounds.block.largest and 2 * free > dual.count:
        for row in range(dual.count):
            rows[row] = row
        return dual.count
    if free + 2 * wanted <= rounds.block.largest:
        return add_violators(dual, rows, free, wanted)
    seats, first = rounds.block.largest // 2, rounds.turn % free
    for k in range(seats):
        rows[free + k] = rows[(first + k) % free]
    for k in range(seats):
        rows[k] = rows[free + k]
    rounds.turn = first + seats
    return add_violators(dual, rows, seats, seats // 2)


@compiled
def take_round(rounds: Rounds, dual: Dual, gram: Gram, cost: float, tol: float) -> int:
    """Returns its work. SMO goes on until it has crawled for about as long as building a basis would take."""
    if rounds.pivoting and rounds.newton.tableau.size <= LARGEST_BASIS:
        return _newton(rounds, dual, gram, cost, tol)
    free, block, allowance = free_rows(dual, rounds.rows), rounds.block, LONGEST_ROUND
    if free <= LARGEST_BASIS:
        building = free * (free * (free + dual.count // 4) // 26 + 600) + 20_000
        allowance = min(allowance, building * rounds.patience - rounds.crawled)
    rounds.pivoting, rounds.newton.tableau.size = allowance < 0, 0
    if rounds.pivoting:
        return 0
    work = include(block, gram, rounds.rows, _working_set(rounds, dual, free), min(dual.count, block.largest))
    # Polishing is wasted while rows outside the block may still violate more.
    target = max(0.9 * tol, (1e-4 if block.size == dual.count else 0.1) * (dual.top - dual.bottom))
    each = step_work(block.size)
    steps = smo_round(rounds.smo, dual, block, target, allowance // each + block.size)
    rounds.crawled += max(steps - dual.moves, 0) * each
    return work + steps * each if dual.moves else STUCK
