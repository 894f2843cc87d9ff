"""Lempel–Ziv complexity (1976), in linear time.

A sequence is cut into phrases, each the shortest that has not occurred before; an earlier occurrence may overlap it.
A suffix automaton, grown a bit at a time, tells the longest suffix that has occurred before: it is the state that
the newest one links to. A phrase ends as soon as it is longer than that.
"""

from typing import Annotated

import numpy as np

from pcv.svm.native.compiler import Entry, Whole1

_LINK, _LENGTH = 2, 3  # a state is its moves on 0 and on 1, and then these
_NONE = -1


@Entry
def _count_phrases(
    sequences: Annotated[np.ndarray, np.bool_, 2], states: Annotated[np.ndarray, np.int32, 2], counts: Whole1
) -> None:
    for row in range(len(sequences)):
        states[0, 0] = states[0, 1] = states[0, _LINK] = _NONE
        states[0, _LENGTH] = 0
        last, size, phrase, count = 0, 1, 0, 0
        for place in range(sequences.shape[1]):
            bit, state, last, link = int(sequences[row, place]), last, size, 0
            size += 1
            states[last, 0] = states[last, 1] = _NONE
            states[last, _LENGTH] = place + 1
            while state != _NONE and states[state, bit] == _NONE:
                states[state, bit] = last
                state = states[state, _LINK]
            if state != _NONE:
                link = reached = states[state, bit]
                if states[reached, _LENGTH] != states[state, _LENGTH] + 1:  # its shorter strings part from the longer
                    link, size = size, size + 1
                    for field in range(_LENGTH):
                        states[link, field] = states[reached, field]
                    states[link, _LENGTH] = states[state, _LENGTH] + 1
                    states[reached, _LINK] = link
                    while state != _NONE and states[state, bit] == reached:
                        states[state, bit] = link
                        state = states[state, _LINK]
            states[last, _LINK] = link
            phrase += 1
            if phrase > states[link, _LENGTH]:
                count, phrase = count + 1, 0
        counts[row] = count + (phrase > 0)


def phrases(sequences: np.ndarray) -> np.ndarray:
    """How many each row of bits has."""
    counts = np.empty(len(sequences), np.int64)
    _count_phrases(np.ascontiguousarray(sequences, bool), np.empty((2 * sequences.shape[1] + 1, 4), np.int32), counts)
    return counts


def complexity(windows: np.ndarray) -> np.ndarray:
    """Of each row, cut at its median: near 1 for white noise, and near 0 for a steady tone."""
    size = windows.shape[1]
    middle = (size - 1) // 2  # no sample lies between it and the median
    return phrases(windows > np.partition(windows, middle)[:, middle, None]) * np.log2(size) / size


def warm_up() -> None:
    _count_phrases.load()


def is_compiled() -> bool:
    return _count_phrases.is_cached()
