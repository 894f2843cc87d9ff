"""What a user can say about a file. Free of heavy imports, since `--help` loads it."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["classes", "quantity", "multilabel"]

# Columns that pcv adds to the tables that it writes; they are never features.
OWN_PREFIX = "pcv_"
GROUP_COLUMN = "pcv_group"


@dataclass(frozen=True)
class Dialect:
    """How a file is spelled; None leaves it to the reader."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    date_format: str | None = None


@dataclass(frozen=True)
class Roles:
    """What the columns are for. Each is a name, a number from 1, `first` or `last`."""

    target: tuple[str, ...] = ()  # several 0/1 columns make a multi-label target
    drop: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    kind: Literal["classes", "quantity"] | None = None  # None: judged from the target's values


@dataclass(frozen=True)
class PriceColumns:
    """The columns of a dated table, given as in `Roles`; None leaves one to the reader."""

    date: str | None = None
    open: str | None = None
    high: str | None = None
    low: str | None = None
    close: str | None = None
    others: tuple[str, ...] = ()  # further columns to read, under their own names
