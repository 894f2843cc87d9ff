"""What pcv makes of a file, as lines for a terminal and as a cleaned table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pcv.data.dataset import Dataset, dense
from pcv.data.dates import holds_dates, read_dates, shortest_dates
from pcv.data.limits import check_memory
from pcv.data.load import read_rows, to_dataset
from pcv.data.options import Dialect, Roles
from pcv.data.prices import Prices
from pcv.data.spelling import WORD_GAPS, Words, counted, distinct_words, excerpt, listing, match_words
from pcv.data.table import Table
from pcv.data.targets import Undecided

Columns = dict[str, Any]
_SHOWN = 40  # columns or classes
_BYTES_PER_CELL = 100  # of a table on its way to CSV


@dataclass(frozen=True)
class Overview:
    summary: Callable[[], list[str]]
    cleaned: Callable[[], Columns]
    notes: Sequence[str]


def of_prices(path: Path, prices: Prices) -> Overview:
    what = "prices" if prices.is_price_file else "a dated table"
    title = f"{path}: {what}, {counted(len(prices.dates), 'row')} from {prices.dates[0]} to {prices.dates[-1]}"
    rows = [(name, _describe_numbers(values)) for name, values in prices.columns.items()]
    return Overview(lambda: [title, *_aligned(rows)], lambda: {"date": prices.dates, **prices.columns}, prices.notes)


def of_file(path: Path, roles: Roles, dialect: Dialect) -> Overview:
    """A table is shown even while its target is unknown."""
    rows = read_rows(path, roles, dialect)
    if not isinstance(rows, Table):
        dataset = to_dataset(rows, roles)
        return Overview(
            lambda: [f"{path}:", *_describe_dataset(dataset)], lambda: _dataset_columns(path, dataset), dataset.notes
        )
    try:
        learned = to_dataset(rows, roles)
        facts, notes = _describe_dataset(learned), learned.notes
    except Undecided as question:
        facts, notes = [], (*rows.notes, f"Before tuning: {str(question).removeprefix(f'{path}: ')}")
    dropped = rows.select(roles.drop, "--drop")
    names = [name for name in rows.columns if name not in dropped]
    if not facts:  # nothing has looked for stray words yet
        for name in filter(rows.is_numeric, names):
            rows.numbers(name)
    header = "with a header" if rows.has_header else "without a header"
    prefix = "" if rows.has_header or rows.target else "column "  # bare numbers would read as one more row
    title = f"{path}: {counted(len(rows), 'row')}, {counted(len(rows.columns), 'column')}, {header}"
    return Overview(
        lambda: [title, *_aligned([(name, _describe_column(rows, name)) for name in names]), *facts],
        lambda: {prefix + name: _cleaned_column(rows, name) for name in names},
        notes,
    )


def _aligned(rows: list[tuple[str, str]]) -> list[str]:
    shown = [(excerpt(name), text) for name, text in rows]
    if len(rows) > _SHOWN:
        shown[_SHOWN - 10 : -9] = [("...", f"{len(rows) - _SHOWN + 1:,} more")]
    width = max(len(name) for name, _ in shown)
    return [f"  {name:<{width}}  {text}" for name, text in shown]


def _cleaned_column(table: Table, name: str) -> np.ndarray | list[str]:
    if holds_dates(table, name):
        return shortest_dates(read_dates(table, name))
    if table.is_numeric(name):
        return table.numbers(name)
    words = table.words(name)
    known = [*distinct_words(words)[0], ""]
    return Words(known, np.nan_to_num(match_words(words, known), nan=-1).astype(int)).tolist()


def _describe_column(table: Table, name: str) -> str:
    if holds_dates(table, name):
        return "dates"
    if not table.is_numeric(name):
        words = table.words(name)
        values = np.array(words.values, object)[~words.among(WORD_GAPS)].tolist()
        return f"text, {counted(len(values), 'value')}: {listing(values, 4)}"
    cells = table.columns[name]
    return "numbers, some of them unreadable" if isinstance(cells, Words) else _describe_numbers(cells)


def _describe_numbers(values: np.ndarray) -> str:
    known = values[~np.isnan(values)]
    if not len(known):
        return "empty"
    gaps = f", {counted(len(values) - len(known), 'gap')}" if len(known) < len(values) else ""
    return f"numbers from {known.min():.7g} to {known.max():.7g}{gaps}"


def _describe_dataset(dataset: Dataset) -> list[str]:
    schema = dataset.schema
    form = "sparse" if schema.sparse else "dense"
    size = f"To learn from: {counted(len(dataset), 'row')}, {counted(schema.width, 'feature')}, {form}"
    if schema.kind == "quantity":
        return [size, f"  target  {_describe_numbers(dataset.truth)}"]
    counts = dataset.truth.sum(axis=0) if schema.kind == "multilabel" else np.bincount(dataset.truth.astype(int))
    return [size, *_aligned([(label, counted(int(count), "row")) for label, count in zip(schema.labels, counts)])]


def _dataset_columns(path: Path, dataset: Dataset) -> Columns:
    schema, features = dataset.schema, dataset.features
    check_memory(path, _BYTES_PER_CELL * len(dataset) * schema.width)
    if schema.kind == "multilabel":
        names = schema.target or [f"label {label}" for label in schema.labels]
        target: Columns = dict(zip(names, dataset.truth.T))
    else:
        spelled = Words(list(schema.labels), dataset.truth.astype(int)).tolist() if schema.labels else dataset.truth
        target = {(schema.target or ["label"])[0]: spelled}
    return target | dict(zip(schema.feature_names(), dense(features).T))
