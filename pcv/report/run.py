"""A run folder, read for its report."""

import csv
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from pcv.data.files import is_formula
from pcv.errors import InputError, Stopped
from pcv.run.folder import CONFIG, SUMMARY, read_json


@dataclass(frozen=True)
class Csv:
    """A table that pcv wrote. Nothing is guessed: the caller says which columns are numbers."""

    cells: dict[str, tuple[str, ...]]
    labels: Collection[str] = ()

    def __contains__(self, name: str) -> bool:
        return name in self.cells

    def __len__(self) -> int:
        return len(next(iter(self.cells.values())))

    @property
    def names(self) -> list[str]:
        return list(self.cells)

    def where(self, kept: np.ndarray) -> "Csv":
        return Csv({name: tuple(compress(cells, kept)) for name, cells in self.cells.items()}, self.labels)

    def text(self, name: str) -> np.ndarray:
        """Python strings, as the user wrote them."""
        spelled = {cell: cell if cell in self.labels else _unguarded(cell) for cell in set(self.cells[name])}
        return np.array(list(map(spelled.get, self.cells[name])), object)

    def numbers(self, name: str) -> np.ndarray:
        """NaN where a cell is empty."""
        cells = np.array(self.cells[name], object)
        return np.where(cells == "", np.nan, cells).astype(float)


def _unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and is_formula(cell[1:]) else cell


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.summary = self.json(SUMMARY)
        self.problems: list[str] = []
        self._tables: dict[str, Csv] = {}

    @contextmanager
    def leaving_out(self, part: str) -> Iterator[None]:
        """Whatever goes wrong with one part of a report, the others are still wanted."""
        try:
            yield
        except Stopped:
            raise
        except Exception as error:
            self.problems.append(f"{part} could not be drawn ({type(error).__name__}: {error}). The results are kept.")

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def json(self, name: str) -> dict[str, Any]:
        return read_json(self.folder, name)

    @cached_property
    def config(self) -> dict[str, Any]:
        """The resolved settings, by flag name."""
        return tomllib.loads((self.folder / CONFIG).read_text(encoding="utf-8"))

    def table(self, name: str) -> Csv:
        if name not in self._tables:
            if not self.has(name):
                raise InputError(f"{self.folder} has no {name}")
            with (self.folder / name).open(encoding="utf-8-sig", newline="") as file:
                columns = zip(*csv.reader(file), strict=True)
                cells = {_unguarded(column[0]): column[1:] for column in columns}
            self._tables[name] = Csv(cells, set(self.summary.get("labels") or ()))
        return self._tables[name]
