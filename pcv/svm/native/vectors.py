"""Explicit SIMD vectors for compiled code, since numba's own vectorising fails at one stray branch.

Arithmetic and comparisons work lane by lane, and a number beside a vector counts for every lane. LLVM splits a vector
into as many registers as the CPU needs, so the same code runs on AVX-512, AVX2 and NEON.
"""

from typing import Any, TypeAlias

from pcv.svm.native.machine_code import FEATURES

Vector: TypeAlias = Any

LANES = 16
# Four wide vectors of doubles fill half of the registers. No result depends on their width.
WIDE = 32 if "+avx512f" in FEATURES else 8
PADDING = 32  # arrays are padded to this, a multiple of both


class Operation:
    """Stands for its code in intrinsics.py, which needs numba and so is loaded only to compile."""

    def __call__(self, *operands: Any) -> Any:
        raise TypeError("Only compiled code has vectors.")


load, load_wide, store, prefetch = Operation(), Operation(), Operation(), Operation()
transpose = Operation()  # copies a square of LANES rows, transposed, within a matrix

doubles, wide_doubles, ints = Operation(), Operation(), Operation()  # a number in every lane
lane_numbers = Operation()
to_double, to_single = Operation(), Operation()
single_bits, double_bits, from_double_bits = Operation(), Operation(), Operation()

fma = Operation()  # x·y + z, also of three doubles
magnitude, where = Operation(), Operation()
maximum, minimum = Operation(), Operation()  # the second argument, if either is NaN
largest, smallest, total = Operation(), Operation(), Operation()  # over the lanes
mask_bits = Operation()  # a comparison's lanes as a number's bits
lowest_bit = Operation()
