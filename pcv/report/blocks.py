"""What a report is made of. All text is plain: the page escapes it, and figures never read it as mathematics."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple


class Block:
    macro: ClassVar[str]  # in blocks.html

    def figure(self) -> "Figure | None":
        """What `--figures` saves of it."""
        return None


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Text(Block):
    text: str
    macro = "text"


@dataclass(frozen=True)
class Notice(Block):
    """Something that the reader must not miss."""

    text: str
    macro = "notice"


@dataclass(frozen=True)
class Code(Block):
    text: str
    macro = "code"


class Fact(NamedTuple):
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Facts(Block):
    """Headline figures, as large tiles."""

    facts: Sequence[Fact]
    macro = "facts"


@dataclass(frozen=True)
class Table(Block):
    """Numbers are rounded and set right; None and NaN become a dash."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""
    highlight: Sequence[int] = ()  # rows
    macro = "table"


@dataclass(frozen=True)
class Row(Block):
    """Side by side, where the page is wide enough."""

    blocks: Sequence[Block]
    macro = "row"


@dataclass(frozen=True)
class Details(Block):
    """Folded away until the reader opens it."""

    title: str
    blocks: Sequence[Block]
    macro = "details"


@dataclass(frozen=True)
class Figure(Block):
    """A matplotlib figure. `draw` gets one Axes for each panel, row by row, and imports what it needs itself."""

    name: str  # of its file
    draw: Callable[..., object]
    caption: str = ""
    size: tuple[float, float] = (7.2, 3.2)  # inches; two of width 4.4 fit in a Row
    panels: tuple[int, int] = (1, 1)  # rows, columns
    fit: bool = False  # measure the margins, for long labels and colour bars; it doubles the time
    macro = "figure"

    def __post_init__(self) -> None:
        # A name may hold a user's label, which must not lead out of the folder.
        object.__setattr__(self, "name", re.sub(r"[^\w-]+", "-", self.name)[:60])

    def figure(self) -> "Figure":
        return self
