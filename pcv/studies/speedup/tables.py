"""From timings to the study's tables, and to the sentences that sum them up."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean, median
from typing import Any

from pcv.data.files import write_csv
from pcv.data.spelling import counted
from pcv.run.folder import Folder
from pcv.studies.speedup.design import Case
from pcv.studies.speedup.timing import Timing

SPEEDUP, TIMINGS, TIMELINE = "speedup.csv", "timings.csv", "timeline.csv"
KINDS = ("measured", "replayed", "projected")
SHARES = ("computing", "communication", "waiting")
_BRIEF_SECONDS = 0.2

Row = dict[str, Any]


def serial_fraction(speedup: float, ranks: int, baseline: int) -> float | None:
    """The serial share with which Amdahl's law gives this speedup. From one rank it is Karp and Flatt's."""
    divisor = speedup * (1 - 1 / ranks) - (1 - 1 / baseline)
    return (1 / baseline - speedup / ranks) / divisor if ranks > baseline and divisor > 0 else None


def _label(timing: Timing) -> Row:
    scheme, engine, rows = timing.case
    return {"scheme": scheme, "engine": engine, "kind": timing.kind, "rows": rows, "ranks": timing.ranks}


def _spread(prefix: str, seconds: Sequence[float], baseline: Sequence[float]) -> Row:
    """Medians, and the extremes of the repeats. Each repeat's speedup is over the same repeat's baseline."""
    ratios = [base / each for base, each in zip(baseline, seconds)]
    found = {
        "seconds": median(seconds),
        "speedup": median(baseline) / median(seconds),
        "seconds_low": min(seconds),
        "seconds_high": max(seconds),
        "speedup_low": min(ratios),
        "speedup_high": max(ratios),
    }
    return {prefix + name: value for name, value in found.items()}


def speedup_rows(timings: Iterable[Timing], threads: int) -> list[Row]:
    groups: dict[tuple[Case, int, int], list[Timing]] = defaultdict(list)
    for timing in sorted(timings, key=lambda timing: timing.repeat):
        groups[timing.case, KINDS.index(timing.kind), timing.ranks].append(timing)
    rows, baselines = [], dict[Case, list[Timing]]()
    for (case, _, ranks), repeats in sorted(groups.items()):
        baseline = baselines.setdefault(case, repeats)
        least = baseline[0].ranks
        row = _label(repeats[0]) | _spread("", [each.seconds for each in repeats], [each.seconds for each in baseline])
        shares = [each.spans.shares(each.seconds, ranks * threads) for each in repeats]
        row |= {
            "efficiency": row["speedup"] * least / ranks,
            "serial_fraction": serial_fraction(row["speedup"], ranks, least),
            **{name: fmean(each[name] for each in shares) for name in SHARES},
            "tasks": len(repeats[0].spans.took),
            "repeats": len(repeats),
            "baseline_ranks": least,
        }
        if commands := [each.command_seconds for each in repeats if each.command_seconds]:
            row |= _spread("command_", commands, [each.command_seconds for each in baseline if each.command_seconds])
            row |= {"score": repeats[0].score, "nodes": repeats[0].nodes, "cpus": cpu_models(repeats)}
        rows.append(row)
    return rows


def cpu_models(timings: Iterable[Timing]) -> str:
    return "; ".join(sorted({model for timing in timings if timing.cpus for model in timing.cpus.split("; ")}))


def write_rows(folder: Folder, name: str, rows: Sequence[Row]) -> None:
    write_csv(folder.file(name), {column: [row.get(column) for row in rows] for column in rows[0]})


def write_timings(folder: Folder, timings: Sequence[Timing]) -> None:
    names = "seconds", "command_seconds", "nodes", "cpus"
    rows = [_label(each) | {"repeat": each.repeat + 1} | {n: getattr(each, n) for n in names} for each in timings]
    write_rows(folder, TIMINGS, rows)


def write_timeline(folder: Folder, timings: Sequence[Timing]) -> None:
    """Every task of the first repeat at the largest size, on the most ranks that were measured, and replayed."""
    rows = max(timing.case.rows for timing in timings)
    real = [each for each in timings if each.kind != "projected" and not each.repeat and each.case.rows == rows]
    widest = {(each.case, each.kind): each for each in sorted(real, key=lambda each: each.ranks)}
    tasks = [
        _label(timing) | {"rank": rank, "started": started, "seconds": took}
        for _, timing in sorted(widest.items())
        for _, rank, started, took in zip(*(column.tolist() for column in timing.spans))
    ]
    write_rows(folder, TIMELINE, tasks)


def gaps(rows: Sequence[Row], kind: str, reference: str) -> Row | None:
    """How far one kind's times lie from another's, as shares of the latter, wherever the study has both."""
    times = {(row["kind"], *(row[name] for name in (*Case._fields, "ranks"))): row["seconds"] for row in rows}
    found = [
        abs(times[kind, *point] / seconds - 1)
        for (each, *point), seconds in times.items()
        if each == reference and (kind, *point) in times
    ]
    return {"points": len(found), "median": median(found), "worst": max(found)} if found else None


def gap_line(subject: str, found: Row, reference: str) -> str:
    return (
        f"{subject} is {found['median']:.1%} from {reference} at the median of {counted(found['points'], 'point')}, "
        f"and {found['worst']:.1%} at worst."
    )


def cautions(rows: Sequence[Row], cpus: str) -> list[str]:
    size = max(row["rows"] for row in rows)
    shortest = min(
        row["seconds"]
        for row in rows
        if (row["rows"], row["ranks"]) == (size, row["baseline_ranks"]) and row["kind"] == "measured"
    )
    found = {
        "The timings come from several types of CPU, so their ratios mix two causes.": ";" in cpus,
        f"A search of {shortest:.2f} s is too brief to scale well. A larger grid or larger --sizes would show more; "
        "--engine fast alone takes the whole default grid.": shortest < _BRIEF_SECONDS,
    }
    return [sentence for sentence, applies in found.items() if applies]


def result_lines(rows: Sequence[Row]) -> list[str]:
    """For each scheme at the largest size: its search by kind, then its whole command."""
    size, schemes = max(row["rows"] for row in rows), defaultdict(list)
    for row in rows:
        if row["rows"] == size:
            schemes[row["scheme"], row["engine"]].append(row)
    lines = []
    for (scheme, engine), own in schemes.items():
        measured, replayed, projected = ([row for row in own if row["kind"] == kind] for kind in KINDS)
        parts = {
            "measured": [_point(row) for row in measured],
            "replayed": [_point(row) for row in replayed],
            "projected": [_point(row) for row in projected[-1:]],
            "whole command, measured": [_point(row, "command_") for row in measured],
        }
        said = "; ".join(f"{name} {', '.join(points)}" for name, points in parts.items() if points)
        lines.append(f"{scheme}/{engine} on {counted(size, 'row')}: search {said}.")
    return lines


def _point(row: Row, prefix: str = "") -> str:
    if row["kind"] == "measured" and row["ranks"] == row["baseline_ranks"]:
        return f"{row[prefix + 'seconds']:,.2f} s on {counted(row['ranks'], 'rank')}"
    return f"{row[prefix + 'speedup']:.2f}× on {row['ranks']:,}"
