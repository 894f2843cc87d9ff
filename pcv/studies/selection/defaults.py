"""What a selection chooses for the user, from the training rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from pcv.data.dataset import Matrix
from pcv.data.scaling import fit_scaler
from pcv.errors import InputError
from pcv.run.values import powers_of_two
from pcv.search.advice import is_uneven
from pcv.search.plan import Plan, make_plan
from pcv.studies.selection.settings import SelectionSettings
from pcv.studies.variables import variable_names

# The search runs a dozen times over, so it leaves out the slow corners of the usual grid.
_GRID = {"cost": powers_of_two("-3,7,2"), "gamma": powers_of_two("-9,1,2")}
_TOP = 10
_WILD = 20  # a variable's range against that of its middle 90%


def selection_plan(given: SelectionSettings) -> Plan[SelectionSettings]:
    first = make_plan(replace(given, scale="minmax"))
    dataset, rows, schema = first.dataset, first.train_rows, first.dataset.schema
    chosen: dict[str, Any] = {name: getattr(given, name) or _GRID[name] for name in _GRID}
    chosen = {name: values for name, values in chosen.items() if getattr(first.settings, name)}
    notes = []
    if given.scale == "auto":
        wild = _wild_features(dataset.features[rows])
        chosen["scale"] = "rank" if wild else "minmax"
        notes += [f"Scaling by rank, since wild outliers would flatten {wild} of the features."] * bool(wild)
    if schema.kind == "classes" and is_uneven(dataset.truth[rows]):
        chosen["metric"] = given.metric or "balanced_accuracy"
        if not given.class_weight and first.settings.cost and first.settings.engine == "fast":
            chosen["class_weight"] = "balanced"
            notes.append("The classes are very uneven, so their costs are balanced.")
    in_order = schema.kind == "quantity" or (schema.kind == "classes" and (len(schema.labels) == 2 or given.order))
    rank = given.rank or ("miv" if in_order else "influence")
    if given.order and (rank, schema.kind) != ("miv", "classes"):
        raise InputError("--order is for classes that are ranked by miv. Leave it out.")
    if (rank, schema.kind) == ("miv", "multilabel"):
        raise InputError("--rank miv needs one target. Use --rank influence for several labels.")
    count = len(variable_names(schema))
    top = given.top or (1 if given.variable_groups else min(_TOP, (count + 1) // 2))
    if top > count:
        raise InputError(f"--top {top} is more than the {count} variables of {first.name}. Ask for fewer.")
    plan = make_plan(replace(given, top=top, rank=rank, **chosen), dataset, first.test if given.test else None)
    return replace(plan, notes=(*plan.notes, *notes))


def _wild_features(features: Matrix) -> int:
    if not isinstance(features, np.ndarray):
        return 0
    low, start, end, high = np.quantile(fit_scaler(features, "none").apply(features), [0, 0.05, 0.95, 1], axis=0)
    return int(((end > start) & (high - low > _WILD * (end - start))).sum())
