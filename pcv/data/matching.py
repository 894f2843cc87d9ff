"""Lines a test or prediction table up with the training table."""

from pcv.data.columns import build_features
from pcv.data.dataset import Column, Dataset, Schema
from pcv.data.numbered import in_form
from pcv.data.spelling import counted, listing, name_key
from pcv.data.table import TARGET_NAMES, Table
from pcv.data.targets import match_target
from pcv.errors import InputError


def table_like(table: Table, schema: Schema) -> Dataset:
    """The table's rows as a trained model needs them."""
    columns = schema.columns or tuple(map(Column, schema.feature_names()))
    by_name = table.has_header and schema.has_header
    names, targets = _by_name(table, schema) if by_name else _by_position(table, schema)
    features, notes = build_features(table, columns, names)
    target, target_notes = match_target(table, targets, schema) if targets else (None, ())
    notes = [*table.notes, *notes, *target_notes]
    return Dataset(in_form(table.source, features, schema), target, schema, notes=tuple(notes))


def _by_name(table: Table, schema: Schema) -> tuple[list[str], list[str]]:
    loose = {name_key(name): name for name in table.columns if name not in schema.file_columns}
    found = {name: name if name in table.columns else loose.get(name_key(name), "") for name in schema.file_columns}
    if missing := [column.name for column in schema.columns if not found[column.name]]:
        raise InputError(
            f"{table.source} lacks column {listing(missing)}, which the model needs. {table.describe_columns()}"
        )
    targets = [found[name] for name in schema.target]
    return [found[column.name] for column in schema.columns], targets if all(targets) else []


def _by_position(table: Table, schema: Schema) -> tuple[list[str], list[str]]:
    """The table holds all of the training table's columns, or the features alone; with the target, or without."""
    own = [name for name in table.columns if name not in table.spare]
    if table.has_header and own[0] == "Unnamed: 0" and own[0] not in schema.file_columns:
        own = own[1:]
    features = [column.name for column in schema.columns] or schema.feature_names()
    whole, target = list(schema.file_columns) or features, list(schema.target)
    layouts = [whole, features, [name for name in whole if name not in target]]
    layouts.append([name for name in whole if name in {*features, *target}])
    marked = list(table.target) or [name for name in own if table.has_header and name_key(name) in TARGET_NAMES][-1:]
    if marked and len(marked) == max(1, len(target)):
        rest = [name for name in own if name not in marked]
        for layout in layouts[1:3]:
            if len(layout) == len(rest):
                place = dict(zip(layout, rest))
                return [place[name] for name in features], marked
    fitting = [layout for layout in layouts if len(layout) == len(own)]
    if not fitting:
        counts = " or ".join(map(str, sorted({len(layout) for layout in layouts})))
        raise InputError(
            f"{table.source} has {counted(len(own), 'column')}, but the model needs {counts}: without a header in both"
            " files, columns are matched by position. Give it the training file's columns, with or without the target."
        )
    place = dict(zip(fitting[0], own))
    return [place[name] for name in features], [place[name] for name in target if name in place]
