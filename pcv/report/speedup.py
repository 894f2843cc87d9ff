"""The report of `pcv speedup`. Every table and plot says what was measured, replayed or projected."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from pcv.data.spelling import counted
from pcv.report import common
from pcv.report.blocks import Block, Details, Fact, Figure, Section, Table, Text
from pcv.report.run import Run
from pcv.report.style import BLUE, GREEN, GREY, INK, ORANGE, number, percent
from pcv.report.timeline import timeline
from pcv.resources import spell_bytes
from pcv.studies.speedup.tables import KINDS, SHARES, SPEEDUP, TIMELINE, Row

_TEXT_COLUMNS = ("scheme", "engine", "kind", "cpus")
_SCHEMES = {
    ("paper", "libsvm"): ("published scheme", ORANGE),
    ("pcv", "libsvm"): ("pcv on LIBSVM", GREEN),
    ("pcv", "fast"): ("pcv, fast engine", BLUE),
}
_LOOKS: dict[str, dict[str, Any]] = {
    "measured": {"linestyle": "-", "marker": "o"},
    "replayed": {"linestyle": "--", "marker": "s", "markerfacecolor": "white"},
    "projected": {"linestyle": ":", "marker": ""},
}
_MEANINGS = {
    "measured": "Measured: really computed, on no more ranks than there are cores.",
    "replayed": "Replayed: the baseline's task times, slept through by the real master and workers over MPI.",
    "projected": "Projected: the same task times and scheduling rule on a simulated clock.",
}


def sections(run: Run) -> list[Section]:
    return common.attempt(run, _answer, _scaling, _whole_command, _where_time_goes, _timelines, _every_figure)


def _rows(run: Run, file: str = SPEEDUP) -> list[Row]:
    table = run.table(file)
    columns = {name: (table.text if name in _TEXT_COLUMNS else table.numbers)(name).tolist() for name in table.names}
    columns |= {name: list(map(int, columns[name])) for name in ("rows", "ranks", "baseline_ranks") if name in table}
    return [dict(zip(columns, values)) for values in zip(*columns.values())]


def _name(row: Row) -> str:
    return _SCHEMES[row["scheme"], row["engine"]][0]


def _largest(run: Run) -> list[Row]:
    return [row for row in _rows(run) if row["rows"] == max(run.summary["sizes"])]


def _answer(run: Run) -> list[Section]:
    summary, rows = run.summary, _largest(run)
    own = [row for row in rows if _name(row) == _name(min(rows, key=itemgetter("engine", "seconds")))]
    facts = [
        Fact(f"Speedup, {row['kind']}", f"{row['speedup']:.2f}×", f"{_name(row)}, {counted(row['ranks'], 'rank')}")
        for row in {row["kind"]: row for row in own}.values()
    ]
    method = (
        f"A search of {counted(summary['cells'], 'cell')} and {summary['folds']} folds, timed "
        f"{counted(summary['repeats'], 'time')} on {summary['cpus']} with {counted(summary['cores'], 'core')}. "
        f"Each rank had {counted(summary['threads'], 'thread')} and {spell_bytes(summary['mem_per_rank'])}. "
        f"Speedup is over {counted(rows[0]['baseline_ranks'], 'rank')} of the same scheme."
    )
    kinds = [_MEANINGS[kind] for kind in KINDS if any(row["kind"] == kind for row in rows)]
    if len(kinds) > 1:
        kinds.append("Only measurement sees ranks compete for memory, or prepare the same fold twice.")
    return [common.answer(run, *facts), Section("Method", [Text(method), Text(" ".join(kinds))])]


def _scaling(run: Run) -> list[Section]:
    rows, sizes = _rows(run), run.summary["sizes"]
    caption = "Medians. Bars span the repeats, and the grey line is ideal."
    size, panels = (
        (min(7.2, 4.4 * len(sizes)), 2.4 * -(-len(sizes) // 3) + 0.9),
        (-(-len(sizes) // 3), min(3, len(sizes))),
    )
    blocks = [
        Figure("speedup", partial(_by_size, rows, sizes, "speedup"), caption, size, panels, fit=True),
        Figure("seconds", partial(_by_size, rows, sizes, "seconds"), "The search's time.", size, panels, fit=True),
        Figure(
            "efficiency",
            partial(_efficiency, _largest(run)),
            f"On {counted(max(sizes), 'row')}. A serial fraction that grows with the ranks points to overhead or "
            "uneven shares, rather than to serial work.",
            panels=(1, 2),
            fit=True,
        ),
    ]
    return [Section("The search", blocks)]


def _by_size(rows: list[Row], sizes: Sequence[int], column: str, *panels: Any) -> None:
    for size, axes in zip(sizes, panels):
        _lines(axes, [row for row in rows if row["rows"] == size], column)
        axes.set(title=counted(size, "row"), yscale="log")
        axes.yaxis.set_minor_formatter("")
        if column == "speedup":
            least, most = rows[0]["baseline_ranks"], max(row["ranks"] for row in rows)
            top = min(most / least, 2 * max(row["speedup_high"] for row in rows))
            axes.plot([least, top * least], [1, top], color=GREY, linewidth=0.8, zorder=1)
            axes.set_yscale("log", base=2)
        if axes is not panels[0]:
            axes.sharey(panels[0])
    for axes in panels[len(sizes) :]:
        axes.remove()
    panels[0].set_ylabel(column)
    _key(panels[0], rows)


def _efficiency(rows: list[Row], left: Any, right: Any) -> None:
    _lines(left, rows, "efficiency")
    _lines(right, rows, "serial_fraction")
    left.set(title="Efficiency", ylim=(0, None))
    right.set(title="Karp–Flatt serial fraction")
    _key(left, rows)


def _lines(axes: Any, rows: list[Row], column: str) -> None:
    for (scheme, engine, kind), group in groupby(rows, itemgetter("scheme", "engine", "kind")):
        points = list(group)
        ranks, middle = (np.array([row[name] for row in points]) for name in ("ranks", column))
        look = _LOOKS[kind] | {"color": _SCHEMES[scheme, engine][1]}
        if f"{column}_low" in points[0] and kind != "projected":
            low, high = (np.array([row[f"{column}_{end}"] for row in points]) for end in ("low", "high"))
            axes.errorbar(ranks, middle, np.abs([middle - low, high - middle]), elinewidth=1, capsize=2, **look)
        else:
            axes.plot(ranks, middle, **look | ({} if len(points) > 1 or kind != "projected" else {"marker": "x"}))
    axes.set_xscale("log", base=2)
    axes.set_xlabel("ranks")


def _key(axes: Any, rows: list[Row]) -> None:
    looks = {name: {"color": shade} for name, shade in _SCHEMES.values() if name in map(_name, rows)}
    looks |= {kind: _LOOKS[kind] | {"color": INK} for kind in KINDS if any(row["kind"] == kind for row in rows)}
    lines = [axes.plot([], [], **look)[0] for look in looks.values()]
    axes.figure.legend(lines, looks, loc="outside upper center", ncols=6, columnspacing=1, fontsize=8)


def _ranged(row: Row, column: str) -> str:
    middle, low, high = (number(row[column + end], 3) for end in ("", "_low", "_high"))
    return middle if low == high else f"{middle} ({low}…{high})"


def _table(rows: list[Row], columns: dict[str, Callable[[Row], Any]], caption: str = "") -> Table:
    columns = {"scheme": _name, **{name: itemgetter(name) for name in ("kind", "rows", "ranks")}, **columns}
    return Table(list(columns), [[cell(row) for cell in columns.values()] for row in rows], caption)


def _whole_command(run: Run) -> list[Section]:
    names = {
        "seconds": "search, s",
        "speedup": "speedup",
        "command_seconds": "command, s",
        "command_speedup": "speedup ",
    }
    columns: dict[str, Callable[[Row], Any]] = {title: partial(_ranged, column=name) for name, title in names.items()}
    columns[f"best {run.summary['metric']}"] = itemgetter("score")
    caption = "The command also starts the ranks, loads Python and the solver, refits the best cell and draws a report."
    measured = [row for row in _rows(run) if row["kind"] == "measured"]
    return [Section("The search and the whole command", [_table(measured, columns, caption)])]


def _where_time_goes(run: Run) -> list[Section]:
    rows = [row for row in _largest(run) if row["kind"] != "projected"]
    caption = (
        f"On {counted(rows[0]['rows'], 'row')}. A rank waits once its round has no task left for it; communication is "
        "whatever else keeps it from computing."
    )
    figure = Figure("time-split", partial(_split, rows), caption, (7.2, 0.9 + 0.2 * len(rows)), fit=True)
    return [Section("Where the ranks' time goes", [figure])]


def _split(rows: list[Row], axes: Any) -> None:
    left = np.zeros(len(rows))
    for share, shade in zip(SHARES, (BLUE, ORANGE, GREY)):
        widths = 100 * np.array([row[share] for row in rows])
        axes.barh(range(len(rows)), widths, 0.75, left, color=shade, label=share)
        left += widths
    axes.set_yticks(range(len(rows)), [f"{_name(row)}, {row['ranks']} {row['kind']}" for row in rows])
    axes.set(xlim=(0, 100), ylim=(len(rows) - 0.5, -0.5), xlabel="% of the ranks' time")
    axes.grid(False, axis="y")
    axes.figure.legend(loc="outside upper center", ncols=3)


def _timelines(run: Run) -> list[Section]:
    blocks: list[Block] = []
    for (scheme, engine, kind), group in groupby(_rows(run, TIMELINE), itemgetter("scheme", "engine", "kind")):
        tasks = list(group)
        title = (
            f"{_name(tasks[0])}: {counted(tasks[0]['ranks'], 'rank')}, {kind}, on {counted(tasks[0]['rows'], 'row')}"
        )
        blocks.append(timeline(f"ranks-{scheme}-{engine}-{kind}", tasks, title))
    return [Section("Timelines", blocks)]


def _every_figure(run: Run) -> list[Section]:
    columns: dict[str, Callable[[Row], Any]] = {name: partial(_ranged, column=name) for name in ("seconds", "speedup")}
    columns["serial fraction"] = lambda row: number(row["serial_fraction"], 2)
    columns |= {name: partial(_share, name) for name in ("efficiency", *SHARES)}
    return [Section("All figures", [Details(f"As in {SPEEDUP}", [_table(_rows(run), columns)])])]


def _share(column: str, row: Row) -> str:
    return percent(row[column])
