"""Decides what each column of a training table is for, and turns columns into features."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from pcv.data.dataset import Column, Dataset, Schema
from pcv.data.dates import clock_column, has_date_name, holds_clock, holds_dates, read_dates
from pcv.data.limits import MAX_CATEGORIES, check_count, check_memory, check_shape
from pcv.data.options import GROUP_COLUMN, OWN_PREFIX, Roles
from pcv.data.spelling import WORD_GAPS, Words, counted, distinct_words, listing, match_words, name_key
from pcv.data.table import TARGET_NAMES, Table
from pcv.data.targets import Undecided, merge_notes, read_target
from pcv.errors import InputError

_INDEX_NAME = re.compile(r"id|index|idx|row[ _.]?(id|names?|number|no)|rownames|#|level_0|序号|编号")
_ID_NAME = re.compile(r"(?i:unnamed: \d+|(.*[\W_])?id|id[\W_].*|.*[编序]号)|.*[a-z](Id|ID)")
# These name real features too, so their values must also look like ids.
_LIKELY_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(no\.?|nr\.?|number|key|code)|row|serial|sample|obs|case|record|patient|subject)|.*[a-z](No|Number)"
)


def training_rows(table: Table, roles: Roles) -> Dataset:
    """Every row of the table, those without a target too."""
    dropped = table.select(roles.drop, "--drop")
    group, time, weight = (
        None if wanted is None else table.find(wanted, option)
        for wanted, option in (
            (roles.group, "--group"),
            (roles.time, "--time-column"),
            (roles.weight, "--weight-column"),
        )
    )
    targets = table.select(roles.target, "--target") or default_target(table, [*dropped, group, time, weight])
    if both := [name for name in targets if name in (*dropped, time, weight)]:
        raise InputError(f"{table.source}: column {listing(both)} is the target, so it can't have another role.")
    target = read_target(table, targets, roles.kind)
    notes = [*table.notes, *target.notes]

    if group is None and GROUP_COLUMN in table.columns and GROUP_COLUMN not in (*targets, *dropped):
        group = GROUP_COLUMN
        notes.append(f"Column {group} keeps its rows in one fold, and is no feature.")
    taken = {*targets, *dropped, group, weight}
    free = [name for name in table.columns if name not in taken and name not in table.spare]
    dated = [name for name in free if not name.startswith(OWN_PREFIX) and holds_dates(table, name)]
    if time is None and (time := _default_time(table, dated)):
        notes.append(f"Column {listing([time])} holds dates: it orders the rows in time, and is no feature.")
    taken |= {time, *(clock_column(table, name) for name in dated)}
    columns, column_notes = _feature_columns(table, [name for name in table.columns if name not in taken], dated)
    features, _ = build_features(table, columns, [column.name for column in columns])
    schema = Schema(
        target.kind, features.shape[1], columns, tuple(targets), target.labels, tuple(table.columns), table.has_header
    )
    return Dataset(
        features,
        target.values,
        schema,
        groups=_groups(table, group) if group else None,
        times=_times(table, time) if time else None,
        weights=_weights(table, weight) if weight else None,
        notes=(*notes, *column_notes),
    )


def default_target(table: Table, taken: list[str | None]) -> list[str]:
    if table.target:
        return list(table.target)
    named = [name for name in table.columns if name_key(name) in TARGET_NAMES and name not in taken]
    if len(named) > 1 and any(name_key(name) == "x" for name in table.columns):  # then y is a coordinate
        named = [name for name in named if name_key(name) != "y"]
    if len(named) != 1:
        problem = f"{listing(named)} could each be the target" if named else "no column is marked as the target"
        raise Undecided(
            f"{table.source}: {problem}. {table.describe_columns()} Give --target with a name, a number, first or last."
        )
    return named


def _default_time(table: Table, dated: list[str]) -> str | None:
    """Of the date columns that vary, one without gaps, and best of all one that is named so."""

    def merit(name: str) -> tuple[bool, bool]:
        return not _gaps(table, name).any(), has_date_name(name)

    varying = [name for name in dated if clock_column(table, name) or len(table.words(name).values) > 1]
    return max(varying, key=merit, default=None)


def _gaps(table: Table, name: str) -> np.ndarray:
    cells = table.columns[name]
    return cells.among(WORD_GAPS)[cells.codes] if isinstance(cells, Words) else np.isnan(cells)


def _feature_columns(table: Table, names: list[str], dated: list[str]) -> tuple[tuple[Column, ...], list[str]]:
    columns: list[Column] = []
    notes: list[str] = []
    left_out = defaultdict(list)
    for name in names:
        if name in dated or holds_clock(table, name):
            left_out["dates and times are no features"].append(name)
        elif name.startswith(OWN_PREFIX):
            left_out["pcv's own bookkeeping"].append(name)
        elif name in table.spare:
            left_out["not among the file's inputs"].append(name)
        elif _gaps(table, name).all():
            left_out["empty"].append(name)
        elif _is_row_id(table, name, is_alone=len(names) == 1):
            left_out["a row id"].append(name)
        elif table.is_numeric(name):
            columns.append(Column(name))
        elif len(table.words(name).values) == 1:
            left_out["the same text in every row"].append(name)
        elif _is_free_text(table, name):
            left_out["text that differs from row to row"].append(name)
        else:
            words = table.words(name)
            where = f"{table.source}, column {listing([name])}"
            check_count(where, len(words.values), MAX_CATEGORIES, "categories", "Leave it out with --drop.")
            categories, merged = distinct_words(words)
            columns.append(Column(name, categories))
            notes += merge_notes(name, merged)
    notes += [f"Left out column {listing(left)}: {reason}." for reason, left in left_out.items()]
    if not columns:
        raise InputError(" ".join([f"{table.source} has no column to learn from besides the target.", *notes]))
    if worded := [f"{column.name} ({len(column.categories)})" for column in columns if column.categories]:
        notes.append(f"Made a 0/1 feature of each category in column {listing(worded)}.")
    return tuple(columns), notes


def _is_row_id(table: Table, name: str, is_alone: bool) -> bool:
    cells = table.columns[name]
    is_first = name == next(iter(table.columns))
    is_index = bool(_INDEX_NAME.fullmatch(name_key(name)))
    is_named, is_likely = is_index or bool(_ID_NAME.fullmatch(name)), bool(_LIKELY_ID_NAME.fullmatch(name))
    if isinstance(cells, Words):
        return (is_named or is_likely) and len(cells.values) >= 0.9 * len(table) > 2
    if not (is_named or is_likely or is_first or cells[0] in (0, 1)) or (cells != np.round(cells)).any():
        return False
    values = np.unique(cells)
    share = len(values) / len(cells)
    if is_index or name.startswith("Unnamed: "):  # joined tables repeat their index
        return share >= 0.9 or (share > 0.1 and len(values) > 10)
    if is_named or is_likely:
        return share >= 0.9 and bool(is_named or values[0] >= 10_000 or np.ptp(values) < 1.25 * len(values))
    # Without a telling name, only a count of the rows is plain enough.
    if is_alone or len(cells) < 10 or (table.has_header and not is_first):
        return False
    ordered = np.sort(cells) if is_first and not table.has_header else cells
    return bool(ordered[0] in (0, 1) and (np.diff(ordered) == 1).all())


def _is_free_text(table: Table, name: str) -> bool:
    filled = table.words(name).codes[~_gaps(table, name)]
    count = np.count_nonzero(np.bincount(filled))
    never_repeats = count == len(filled) and (count > 4 or count < len(table))
    return name not in table.nominal and bool(never_repeats or count > max(12, len(filled) / 2))


def build_features(table: Table, columns: Sequence[Column], names: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The features of `columns`, which this table calls `names`; and notes on categories that are new."""
    width = sum(len(column.categories) or 1 for column in columns)
    check_shape(table.source, len(table), width)
    check_memory(table.source, 8 * len(table) * width)
    notes, sources = [], []
    for column, name in zip(columns, names):
        if not column.categories:
            sources.append(table.numbers(name))
            continue
        words = table.words(name)
        codes = match_words(words, column.categories)
        sources += [codes == code for code in range(len(column.categories))]
        if (new := codes == -1).any():
            notes.append(
                f"Column {listing([name])} has a category that the model doesn't know in"
                f" {counted(new.sum(), 'row')} ({listing(words.take(new).values)}), which counts as none."
            )
    features = np.empty((len(table), width))
    step = max(512, 2**17 // width)  # columns turn into rows much faster in blocks that fit the cache
    for start in range(0, len(table), step):
        features[start : start + step] = np.transpose([source[start : start + step] for source in sources])
    return features, notes


def _refuse(table: Table, name: str, wrong: np.ndarray, problem: str) -> None:
    if wrong.any():
        raise InputError(f"{table.where(wrong.argmax(), name)}: {problem}")


def _groups(table: Table, name: str) -> np.ndarray:
    _refuse(table, name, _gaps(table, name), "the group is missing. Fill it in, or remove the row.")
    words = table.words(name)
    return match_words(words, distinct_words(words)[0]).astype(np.int64)


def _times(table: Table, name: str) -> np.ndarray:
    if table.is_numeric(name) and not holds_dates(table, name):
        times = table.numbers(name)
    else:
        times = (read_dates(table, name) - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    _refuse(table, name, np.isnan(times), "the time is missing. Fill it in, or leave the column out with --drop.")
    return times


def _weights(table: Table, name: str) -> np.ndarray:
    weights = np.ascontiguousarray(table.numbers(name))
    _refuse(table, name, ~(weights >= 0), "a weight must be a number, and not negative. Correct it.")
    if not weights.any():
        raise InputError(f"{table.source}: every weight in column {listing([name])} is 0.")
    return weights
