"""From measures to kernel values, in float64."""

import math

from pcv.svm.native.compiler import compiled, inlined
from pcv.svm.native.structs import Doubles, Struct
from pcv.svm.native.vectors import (
    WIDE,
    Vector,
    double_bits,
    fma,
    from_double_bits,
    load_wide,
    maximum,
    store,
    wide_doubles,
)
from pcv.svm.problem import Kernel

KINDS = ("linear", "poly", "rbf", "sigmoid")
LINEAR, POLY, RBF, SIGMOID = range(4)

# 2ˣ on [−½, ½] to within 7e-16, interpolated at Chebyshev's nodes; highest power first.
_POWER_OF_TWO = (
    7.070977866508139e-09,
    1.0205905413765595e-07,
    1.3215451633221434e-06,
    1.5252672924850737e-05,
    0.00015403530424776529,
    0.0013333558200794592,
    0.009618129107618665,
    0.05550410866465167,
    0.24022650695910075,
    0.6931471805599462,
    1.0,
)
# Added to a number, this rounds it to an integer and leaves that integer's float64 exponent in the lowest bits.
_ROUNDER = 2.0**52 + 1023


class Formula(Struct):
    kind: int
    gamma: float
    degree: int
    coef0: float


def as_formula(kernel: Kernel) -> Formula:
    return Formula(kind=KINDS.index(kernel.kind), gamma=kernel.gamma, degree=kernel.degree, coef0=kernel.coef0)


@inlined
def _exp2(x: Vector) -> Vector:
    """2ˣ for x ≤ 0, as 2ᵏ · 2ˣ⁻ᵏ with k the nearest integer; 0 where it would underflow."""
    x = maximum(x, -1023.0)
    rounded = x + _ROUNDER
    rest = x - (rounded - _ROUNDER)
    square, even, odd = rest * rest, wide_doubles(_POWER_OF_TWO[0]), wide_doubles(_POWER_OF_TWO[1])
    for k in range(2, len(_POWER_OF_TWO) - 1, 2):  # two chains, as one would wait on itself
        even, odd = fma(even, square, _POWER_OF_TWO[k]), fma(odd, square, _POWER_OF_TWO[k + 1])
    power = fma(fma(even, rest, odd), rest, 1.0)
    return power * from_double_bits(double_bits(rounded) << 52)


@compiled
def apply(formula: Formula, values: Doubles, count: int) -> None:
    """Turns a padded run of measures into kernel values, in place."""
    gamma, coef0 = formula.gamma, formula.coef0
    if formula.kind == RBF:
        rate = -gamma / math.log(2.0)
        for at in range(0, count, WIDE):
            store(values + at, _exp2(load_wide(values + at) * rate))
    elif formula.kind == POLY:
        for at in range(0, count, WIDE):
            base, power, degree = fma(load_wide(values + at), gamma, coef0), wide_doubles(1.0), formula.degree
            while degree > 0:
                if degree & 1:
                    power = power * base
                base, degree = base * base, degree >> 1
            store(values + at, power)
    elif formula.kind == SIGMOID:
        for at in range(count):
            values[at] = math.tanh(gamma * values[at] + coef0)
