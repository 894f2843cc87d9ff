"""LAPACK's long factorisations, in place and without the GIL, which scipy's wrappers would hold."""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address

from pcv.svm.method import Unfittable

_BLOCK = 64


def _call(name: str, *arguments: np.ndarray | int | bytes) -> None:
    status = np.zeros(1, np.intc)
    arrays = [np.array(value, np.intc) if isinstance(value, int) else np.asarray(value) for value in arguments]
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * (len(arrays) + 1))(address)(
        *(array.ctypes.data for array in (*arrays, status))
    )
    if status[0]:
        raise Unfittable("the kernel matrix is too near singular to factorise")


def inverse_diagonal(matrix: np.ndarray) -> np.ndarray:
    """Of a positive definite matrix, which is overwritten."""
    size = len(matrix)
    _call("dpotrf", b"L", size, matrix, size)
    _call("dtrtri", b"L", b"N", size, matrix, size)
    for row in range(1, size):  # LAPACK's lower triangle is numpy's upper one
        matrix[row, :row] = 0
    return np.einsum("ij,ij->i", matrix, matrix)


def solve_shifted(matrix: np.ndarray, right: np.ndarray, shifts: list[float]) -> np.ndarray:
    """(A + shift·I)⁻¹ b by shift and by b, a row of `right`. The positive semi-definite A is overwritten.

    One reduction A = QTQᵀ, with T tridiagonal, serves every shift: it is the first half of an
    eigendecomposition, and all that is needed of it. For a single shift, Cholesky is quicker.
    """
    size, count = len(matrix), len(right)
    solved = np.array(right, order="C")
    if len(shifts) == 1:
        matrix[np.diag_indices(size)] += shifts[0]
        _call("dposv", b"L", size, count, matrix, size, solved, size)
        return solved[None]
    diagonal, beside, reflectors = np.empty(size), np.empty(size), np.empty(size)
    work = np.empty(_BLOCK * (size + count * len(shifts) + 2 * _BLOCK))
    _call("dsytrd", b"L", size, matrix, size, diagonal, beside, reflectors, work, len(work))
    _call("dormtr", b"L", b"L", b"T", size, count, matrix, size, reflectors, solved, size, work, len(work))
    solved = np.tile(solved, (len(shifts), 1, 1))
    for block, shift in zip(solved, shifts):
        _call("dgtsv", size, count, beside.copy(), diagonal + shift, beside.copy(), block, size)
    count *= len(shifts)
    _call("dormtr", b"L", b"L", b"N", size, count, matrix, size, reflectors, solved, size, work, len(work))
    return solved
