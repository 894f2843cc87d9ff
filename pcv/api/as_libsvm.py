"""LIBSVM's parameters as pcv's method and cell, for the fronts that promise LIBSVM's own numbers."""

from pcv.svm.method import Cell, Method


def in_effect(model: str, kernel: str, cell: Cell) -> Cell:
    """Without the parameters that change nothing, so that cells which differ in those share one fit."""
    return Cell(
        C=None if model == "nu-svc" else cell.C,
        gamma=None if kernel == "linear" else cell.gamma,
        epsilon=cell.epsilon if model == "epsilon-svr" else None,
        degree=cell.degree if kernel == "poly" else None,
        coef0=cell.coef0 if kernel in ("poly", "sigmoid") else None,
        nu=cell.nu if model.startswith("nu-") else None,
    )


def engine_for(model: str, kernel: str, coef0: float) -> str:
    """An indefinite kernel has many solutions, and only LIBSVM's own path leads to LIBSVM's."""
    indefinite = kernel == "sigmoid" or (kernel == "poly" and coef0 < 0)
    return "libsvm" if indefinite or model.startswith("nu-") else "fast"


def unscaled(model: str, kernel: str, coef0: float, tol: float, class_weight: tuple[float, ...] | None) -> Method:
    engine = engine_for(model, kernel, coef0)
    return Method(model, kernel, engine, tol, scale="none", scale_target=False, class_weight=class_weight)
