"""Figures, drawn by matplotlib in one style. It is imported only when a report has a figure to draw."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import matplotlib
from matplotlib import figure as canvas
from matplotlib import font_manager, ticker
from matplotlib.rcsetup import cycler

from pcv.report.blocks import Figure
from pcv.report.style import COLOURS, INK, MUTED, RULE, number

_CHINESE_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei"),
    *("WenQuanYi Micro Hei", "Droid Sans Fallback", "Microsoft YaHei", "PingFang SC", "SimHei"),
)
_STYLE: dict[str, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "text.color": INK,
    "text.parse_math": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.edgecolor": "#b8c0cc",
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place saves measuring
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 5,
    "ytick.major.pad": 5,
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
    "legend.frameon": False,
    "image.cmap": "Blues",
    "svg.fonttype": "none",
    "svg.hashsalt": "pcv",
    "pdf.fonttype": 42,  # journals refuse Type 3
}
_LEFT, _RIGHT, _BELOW, _ABOVE = 0.75, 0.15, 0.5, 0.3  # inches around each panel
_UNDATED: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}


def find_new_fonts() -> None:
    """matplotlib lists the fonts once, and would never see one that the user installs on our advice."""
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in font_manager.fontManager.ttflist}:
        with suppress(Exception):  # as matplotlib does: some font files can't be drawn with
            font_manager.fontManager.addfont(path)


@contextmanager
def _styled() -> Iterator[None]:
    """Whatever the user's matplotlibrc says."""
    installed = set(font_manager.get_font_names())
    fonts = ["DejaVu Sans", *[name for name in _CHINESE_FONTS if name in installed][:1], "sans-serif"]
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE | {"font.family": fonts})  # type: ignore[arg-type]
        yield


def _drawn(figure: Figure) -> canvas.Figure:
    (width, height), (rows, columns) = figure.size, figure.panels
    sheet = canvas.Figure(figure.size, layout="constrained" if figure.fit else None)
    across, down = _LEFT + _RIGHT, _BELOW + _ABOVE
    margins = {
        "left": _LEFT / width,
        "right": 1 - _RIGHT / width,
        "bottom": _BELOW / height,
        "top": 1 - _ABOVE / height,
        "wspace": across / (width / columns - across),
        "hspace": down / (height / rows - down),
    }
    figure.draw(*sheet.subplots(rows, columns, squeeze=False, gridspec_kw={} if figure.fit else margins).flat)
    for axis in (axis for axes in sheet.axes for axis in (axes.xaxis, axes.yaxis)):
        # matplotlib's own logarithmic labels are mathtext, which is off so that a user's $ stays a $.
        if isinstance(axis.get_major_formatter(), ticker.LogFormatter):
            axis.set_major_formatter(lambda value, _: number(value))
        if isinstance(axis.get_minor_formatter(), ticker.LogFormatter):
            axis.set_minor_formatter(ticker.LogFormatter())
    return sheet


def render(figure: Figure, kind: str, dpi: int) -> tuple[bytes, bool]:
    """The file's contents, and whether some character had no font here."""
    content = io.BytesIO()
    with _styled(), warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        _drawn(figure).savefig(content, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return content.getvalue(), any("missing from" in str(warning.message) for warning in heard)
