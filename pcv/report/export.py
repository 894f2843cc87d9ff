"""A report's figures as files, for papers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

from pcv.data.files import replacing
from pcv.errors import PcvError
from pcv.report import drawing
from pcv.report.blocks import Block, Details, Figure, Row, Section
from pcv.report.run import Run

FIGURES = "figures"
_DPI = 300
NO_FONT = (
    "Some characters have no font on this machine, and show as boxes. "
    "Install one (for Chinese, Noto Sans CJK), or use --figures svg."
)


def _figures(blocks: Iterable[Block]) -> Iterator[Figure]:
    for block in blocks:
        if isinstance(block, Row | Details):
            yield from _figures(block.blocks)
        elif figure := block.figure():
            yield figure


def write_figures(run: Run, sections: Sequence[Section], kinds: Sequence[str]) -> tuple[list[Path], list[str]]:
    """The files, and notes for the user. A figure that fails is listed in `run.problems`."""
    folder, paths, lacking = run.folder / FIGURES, [], False
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise PcvError(f"Can't make {folder}: {error.strerror}.") from None
    drawing.find_new_fonts()
    for figure, kind in product(_figures(block for section in sections for block in section.blocks), kinds):
        with run.leaving_out(f"The figure {figure.name}"):
            content, lacks = drawing.render(figure, kind, _DPI)
            with replacing(path := folder / f"{figure.name}.{kind}") as draft:
                draft.write_bytes(content)
            paths.append(path)
            lacking |= lacks and kind != "svg"  # which holds text as text, for its viewer's fonts
    return paths, [NO_FONT] * lacking
