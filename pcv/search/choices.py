"""The choices that pcv makes for the user once it has seen the data, and the combinations that it refuses."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from pcv.data.dataset import Dataset
from pcv.data.limits import MAX_CELLS, check_count
from pcv.errors import InputError
from pcv.run.settings import flag
from pcv.run.tune_settings import TuneSettings
from pcv.run.values import powers_of_two, suggestion
from pcv.search.metrics import Metric
from pcv.search.strategies.axes import Axes
from pcv.svm.method import Method
from pcv.svm.tree import leaves

S = TypeVar("S", bound=TuneSettings)

CLASS_GRID = {
    "cost": powers_of_two("-5,15,2"),
    "gamma": powers_of_two("-15,3,2"),
    "nu": (0.05, 0.1, 0.2, 0.3, 0.5, 0.7),
}
QUANTITY_GRID = {
    "cost": powers_of_two("-3,9,2"),
    "gamma": powers_of_two("-9,1,2"),
    "epsilon": powers_of_two("-7,-1,3"),
    "nu": (0.5,),
}


def class_number(labels: tuple[str, ...], label: str, option: str) -> int:
    """Finds a class however the user spells it: 1 for +1, or in another letter case."""

    def loosely(text: str) -> float | str:
        try:
            return float(text)
        except ValueError:
            return text.strip().casefold()

    matches = (
        [labels.index(label)] if label in labels else [n for n, s in enumerate(labels) if loosely(s) == loosely(label)]
    )
    if len(matches) != 1:
        raise InputError(f"{option}: there is no class {label!r}. {suggestion(label, labels)}")
    return matches[0]


def resolve(settings: S, dataset: Dataset) -> S:
    """The settings with every choice made, so that config.toml repeats the job whatever later defaults are."""
    kind = dataset.schema.kind
    model = settings.model or ("epsilon-svr" if kind == "quantity" else "c-svc")
    if model.endswith("svr") != (kind == "quantity"):
        raise InputError(f"--model {model} can't learn this target, which holds {kind}")
    needs_libsvm = model.startswith("nu-") or settings.kernel == "sigmoid"
    multiclass = settings.multiclass or ("tree" if settings.tree else "ovr" if model == "ls-svc" else "ovo")
    split = "forward" if dataset.times is not None else "stratified" if kind == "classes" else "shuffled"
    resolved = replace(
        settings,
        model=model,
        engine=settings.engine or ("libsvm" if needs_libsvm else "fast"),
        folds=None if settings.fold_file else settings.folds or 5,
        split=settings.split or split,
        metric=Metric.named(kind, settings.metric).name,
        multiclass=multiclass if kind == "classes" else settings.multiclass,
        **_grid(settings, model),
    )
    check_count("The grid", Axes.of(resolved).size, MAX_CELLS, "cells", "Take larger steps, or use --search refine.")
    for applies, reason in _refusals(resolved, dataset):
        if applies:
            raise InputError(reason)
    return resolved


def _grid(settings: TuneSettings, model: str) -> dict[str, Any]:
    defaults = {"degree": (3,), "coef0": (0.0,)} | (QUANTITY_GRID if model.endswith("svr") else CLASS_GRID)
    kernel, by_kernel = settings.kernel, f"the {settings.kernel} kernel"
    owners = {
        "cost": (model != "nu-svc", model),
        "epsilon": (model == "epsilon-svr", model),
        "nu": (model.startswith("nu-"), model),
        "gamma": (kernel != "linear", by_kernel),
        "degree": (kernel == "poly", by_kernel),
        "coef0": (kernel in ("poly", "sigmoid"), by_kernel),
    }
    for name, (used, owner) in owners.items():
        if not used and getattr(settings, name):
            raise InputError(f"{owner} has no {name}. Leave out {flag(name)}, or choose another --model or --kernel.")
    return {name: getattr(settings, name) or defaults[name] for name, (used, _) in owners.items() if used}


def _refusals(s: TuneSettings, dataset: Dataset) -> list[tuple[Any, str]]:
    kind, classes = dataset.schema.kind, len(dataset.schema.labels)
    least_squares, nu = str(s.model).startswith("ls-"), str(s.model).startswith("nu-")
    by_row, in_order = s.membership or dataset.weights is not None, s.split in ("blocked", "forward")
    mixed_sides = kind == "classes" and classes > 2 and s.multiclass in ("ovr", "tree")
    return [
        (least_squares and s.kernel == "sigmoid", "a least-squares model can't use the sigmoid kernel. Use rbf."),
        (
            least_squares and s.engine == "libsvm",
            "LIBSVM has no least-squares model. Leave out --engine.",
        ),
        (s.engine == "fast" and nu, f"the fast engine has no {s.model}. Leave out --engine."),
        (s.engine == "fast" and s.kernel == "sigmoid", "the fast engine has no sigmoid kernel. Leave out --engine."),
        (
            s.engine == "libsvm" and by_row,
            "LIBSVM has no weights per row. Use a --model and --kernel of the fast engine.",
        ),
        (nu and s.class_weight, f"{s.model} has no C for --class-weight to multiply. Use --model c-svc."),
        (
            s.engine == "libsvm" and s.class_weight and mixed_sides,
            f"LIBSVM can't weigh the classes on one side of a {s.multiclass} machine apart. Use the fast engine.",
        ),
        *(
            (kind == "quantity" and getattr(s, name), f"{flag(name)} is for classes, and the target is a quantity")
            for name in ("multiclass", "tree", "class_weight", "probability", "positive")
        ),
        (kind == "multilabel" and s.membership, "--membership needs one class per row. Add --multiclass ovo."),
        (
            kind == "multilabel" and s.class_weight not in (None, "balanced"),
            "several labels take only balanced weights",
        ),
        (kind != "classes" and s.split == "stratified", "--split stratified needs one class per row. Use shuffled."),
        (s.tree and s.multiclass != "tree", f"--tree and --multiclass {s.multiclass} exclude each other"),
        (s.probability and mixed_sides, "--probability couples pairs of classes. Use --multiclass ovo or dag."),
        (dataset.schema.sparse and s.scale == "rank", "--scale rank would make sparse data dense. Use minmax."),
        (s.gap and not in_order, "--gap needs --split blocked or forward"),
        (s.repeats > 1 and (in_order or s.fold_file), "--repeats needs shuffled folds: these would all be the same"),
        (s.generations and s.search in ("grid", "refine"), "--generations needs --search genetic or immune"),
        (
            s.metric == "mape" and not dataset.truth.all(),
            "--metric mape divides by the target, which has zeros. Use mae.",
        ),
    ]


def method_of(settings: TuneSettings, dataset: Dataset) -> Method:
    labels, class_weight = dataset.schema.labels, settings.class_weight
    weights: Any = class_weight
    if isinstance(class_weight, tuple):
        given = {class_number(labels, label, "--class-weight"): weight for label, weight in class_weight}
        weights = tuple(given.get(number, 1.0) for number in range(len(labels)))
    return Method(
        model=str(settings.model),
        kernel=settings.kernel,
        engine=str(settings.engine),
        tol=settings.tol,
        scale=settings.scale,
        scale_target=settings.scale != "none",
        multiclass=settings.multiclass or "ovo",
        tree=settings.tree and _numbered_tree(settings.tree, labels),
        class_weight=weights,
        membership=settings.membership,
    )


def _numbered_tree(tree: Any, labels: tuple[str, ...]) -> Any:
    def numbered(node: Any) -> Any:
        return tuple(map(numbered, node)) if isinstance(node, tuple) else class_number(labels, node, "--tree")

    result = numbered(tree)
    for label, count in zip(labels, np.bincount(leaves(result), minlength=len(labels))):
        if count != 1:
            raise InputError(f"--tree must name every class once, and names {label!r} {count} times")
    return result


def metric_of(settings: TuneSettings, dataset: Dataset) -> Metric:
    """Of two classes, the positive one is 1 or else the rarer one. More classes are averaged."""
    kind, labels, positive = dataset.schema.kind, dataset.schema.labels, None
    if kind == "classes" and settings.positive is not None:
        positive = class_number(labels, settings.positive, "--positive")
    elif kind == "classes" and len(labels) == 2:
        try:
            positive = class_number(labels, "1", "")
        except InputError:
            positive = int(dataset.truth.mean() <= 0.5)
    return Metric.named(kind, settings.metric, positive)
