"""The reference engine: libsvm-official trains every machine, one pair of classes at a time as it does itself."""

import ctypes
import re
import threading
from collections.abc import Sequence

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


def _options(problem: Problem, walk: Walk, step: Step, memory: int) -> str:
    kernel = walk.kernel
    options = (
        f"-s {_MODELS[walk.model]} -t {_KERNELS[kernel.kind]} -g {kernel.gamma} -d {kernel.degree} -r {kernel.coef0} "
        f"-c {step.cost} -p {step.epsilon} -n {walk.nu} -e {walk.tol} -m {max(memory / 2**20, 1)}"
    )
    if walk.model == "c-svc":
        for sign in (1, -1):
            options += f" -w{sign} {problem.weights[problem.target == sign][0]}"
    return options


def _train(addresses: np.ndarray, problem: Problem, options: str) -> tuple[np.ndarray, np.ndarray, float, bool]:
    """The support vectors' rows and coefficients, the offset, and whether it converged."""
    rows, target = addresses[problem.rows], np.ascontiguousarray(problem.target)
    task = svm.svm_problem.__new__(svm.svm_problem)  # its constructor would copy every row again
    task.l = len(rows)
    task.y = target.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
    task.x = rows.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(svm.svm_node)))
    parameters = svm.svm_parameter(options)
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
            _train(addresses, problem, _options(problem, walk, step, space.memory))
            for step in walk.steps
            for problem in problems
        ]
    support, coefficients, offsets, converged = zip(*fits)
    starts = np.cumsum([0, *map(len, support)])
    stacked = csr_array((np.concatenate(coefficients), np.concatenate(support), starts), (len(fits), len(addresses)))
    return Machines(stacked.sorted_indices(), np.array(offsets), np.array(converged))
