"""A walk between two bursts, as arrays: all that its arithmetic depends on, and nothing that is cached."""

import numpy as np

from pcv.svm.fast.walk import Walker
from pcv.svm.native.matrices import padded
from pcv.svm.native.structs import Struct
from pcv.svm.problem import State

_NUMBERS = {
    "walker": ("problem", "step", "begun", "work", "stored"),
    "rounds": ("pivoting", "on_trial", "crawled", "turn", "patience"),
    "dual": ("count", "epsilon", "moves", "applied", "gain"),
    "block": ("size",),
    "newton": ("shift", "scale"),
    "tableau": ("size", "stride", "delayed"),
}


def _parts(walker: Walker) -> dict[str, Struct]:
    rounds = walker.rounds
    return dict(zip(_NUMBERS, (walker, rounds, walker.dual, rounds.block, rounds.newton, rounds.newton.tableau)))


def _arrays(walker: Walker) -> State:
    """Views of what is in use."""
    dual, newton, tableau = walker.dual, walker.rounds.newton, walker.rounds.newton.tableau
    spans = [
        (walker, ("columns", "coefficients"), walker.stored),
        (walker, ("ends", "offsets", "converged"), None),
        (dual, ("beta", "residual", "lower", "upper", "rise", "fall"), padded(dual.count)),
        (dual, ("moved", "changes"), dual.moves),
        (walker.rounds.block, ("rows",), walker.rounds.block.size),
        (newton, ("rows", "sides"), tableau.size),
        (tableau, ("diagonal",), tableau.size),
        (tableau, ("matrix",), tableau.size * tableau.stride),
    ]
    return {
        f"{type(part).__name__}_{name}": getattr(part, name)[:length] for part, names, length in spans for name in names
    }


def snapshot(walker: Walker) -> State:
    parts = _parts(walker)
    numbers = {
        f"{part}_{name}": np.array([getattr(parts[part], name)]) for part, names in _NUMBERS.items() for name in names
    }
    return numbers | {name: values.copy() for name, values in _arrays(walker).items()}


def restore(walker: Walker, state: State) -> None:
    """Onto a walker that has been given the same job."""
    for name, part in _parts(walker).items():
        part.assign(**{number: state[f"{name}_{number}"].item() for number in _NUMBERS[name]})
    make_room(walker, walker.stored)
    for name, values in _arrays(walker).items():
        values[:] = state[name]


def make_room(walker: Walker, coefficients: int) -> None:
    if coefficients > walker.room:
        room = 2 * coefficients
        walker.assign(columns=np.resize(walker.columns, room), coefficients=np.resize(walker.coefficients, room))
        walker.room = room
