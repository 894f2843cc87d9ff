"""The reference engine: libsvm-official trains every machine, one pair of classes at a time as it does itself."""

import ctypes
import re
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from libsvm import svm
from scipy.sparse import csr_array
from threadpoolctl import ThreadpoolController

from pcv.data.dataset import Matrix
from pcv.svm.method import Unfittable
from pcv.svm.problem import Checkpoints, Machines, Problem, Step, Walk
from pcv.svm.space import Space

_MODELS = {"c-svc": 0, "nu-svc": 1, "epsilon-svr": 3, "nu-svr": 4}
_KERNELS = {"linear": 0, "poly": 1, "rbf": 2, "sigmoid": 3}
_NODE = np.dtype([("index", np.intc), ("value", np.double)], align=True)
_POOLS = ThreadpoolController()
_heard = threading.local()


@svm.PRINT_STRING_FUN
def _listen(text: bytes) -> None:
    """LIBSVM tells only in its log whether it ran into its cap on iterations."""
    if match := re.search(rb"#iter = (\d+)", text):
        _heard.iterations = int(match[1])


def _nodes(points: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """LIBSVM's rows, each closed by the index −1, and the address of each."""
    sparse = csr_array(points)
    rows = np.arange(sparse.shape[0])
    nodes = np.full(sparse.nnz + len(rows), -1, _NODE)
    places = np.arange(sparse.nnz) + np.repeat(rows, np.diff(sparse.indptr))
    nodes["index"][places], nodes["value"][places] = sparse.indices + 1, sparse.data
    return nodes, nodes.ctypes.data + _NODE.itemsize * (sparse.indptr[:-1] + rows).astype(np.intp)


def _structure(kind: Any, **fields: Any) -> Any:
    """One of LIBSVM's structures without its constructor, which would copy every row or reset the shared log."""
    structure = kind.__new__(kind)
    ctypes.Structure.__init__(structure, **fields)
    return structure


def _parameters(problem: Problem, walk: Walk, step: Step, memory: int) -> Any:
    signs = (1, -1) if walk.model == "c-svc" else ()
    return _structure(
        svm.svm_parameter,
        svm_type=_MODELS[walk.model],
        kernel_type=_KERNELS[walk.kernel.kind],
        degree=walk.kernel.degree,
        gamma=walk.kernel.gamma,
        coef0=walk.kernel.coef0,
        cache_size=max(memory / 2**20, 1),
        eps=walk.tol,
        C=step.cost,
        nr_weight=len(signs),
        weight_label=(ctypes.c_int * 2)(*signs),
        weight=(ctypes.c_double * 2)(*(problem.weights[problem.target == sign][0] for sign in signs)),
        nu=walk.nu,
        p=step.epsilon,
        shrinking=1,
    )


def _train(addresses: np.ndarray, problem: Problem, parameters: Any) -> tuple[np.ndarray, np.ndarray, float, bool]:
    """The support vectors' rows and coefficients, the offset, and whether it converged."""
    rows, target = addresses[problem.rows], np.ascontiguousarray(problem.target)
    task = _structure(
        svm.svm_problem,
        l=len(rows),
        y=target.ctypes.data_as(ctypes.POINTER(ctypes.c_double)),
        x=rows.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(svm.svm_node))),
    )
    if complaint := svm.libsvm.svm_check_parameter(task, parameters):
        if b"infeasible" in complaint:
            raise Unfittable("ν is infeasible: it can't exceed twice the smaller class's share of a pair of classes")
        raise Unfittable(complaint.decode())
    svm.libsvm.svm_set_print_string_function(_listen)
    model = svm.toPyModel(svm.libsvm.svm_train(task, parameters))
    sign = model.label[0] if model.label else 1
    coefficients = sign * np.array(model.sv_coef[0][: model.l])
    if not np.isfinite([model.rho[0], coefficients.sum()]).all():
        raise Unfittable("LIBSVM finds no margin: its coefficients are infinite")
    support = problem.rows[np.array(model.sv_indices[: model.l], np.int64) - 1]
    variables = len(rows) * (1 if model.label else 2)
    return support, coefficients, -sign * model.rho[0], _heard.iterations < max(10**7, 100 * variables)


def fit(space: Space, problems: Sequence[Problem], walk: Walk, checkpoints: Checkpoints) -> Machines:
    """Weights must be equal within a class, since LIBSVM has none per row."""
    _kept_alive, addresses = _nodes(space.points)
    with _POOLS.limit(limits=1, user_api="openmp"):
        fits = [
            _train(addresses, problem, _parameters(problem, walk, step, space.memory))
            for step in walk.steps
            for problem in problems
        ]
    support, coefficients, offsets, converged = zip(*fits)
    starts = np.cumsum([0, *map(len, support)])
    stacked = csr_array((np.concatenate(coefficients), np.concatenate(support), starts), (len(fits), len(addresses)))
    return Machines(stacked.sorted_indices(), np.array(offsets), np.array(converged))
