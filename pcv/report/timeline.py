"""When each rank was computing."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcv.report.blocks import Block, Figure
from pcv.report.style import INK, colour, number, time_unit

_MOST_LANES = 32  # further ranks share lanes
_LEVELS = 4  # of being busy


@dataclass(frozen=True)
class Bars:
    """The stretches in which lanes were equally busy with one stage."""

    colour: str
    share: float
    stretches: np.ndarray  # a row each: the lane, the first step and the number of steps


@dataclass(frozen=True)
class Timeline(Block):
    name: str
    lanes: Sequence[str]
    stages: dict[str, str]  # their colours
    bars: Sequence[Bars]
    seconds: float
    resumed: Sequence[float]  # as shares of the whole time
    busy: float  # the share of the working ranks' time that went into tasks
    caption: str = ""
    worker: str = "rank"
    macro = "timeline"
    steps = 400

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Round times, and their places as shares."""
        size, unit = time_unit(self.seconds)
        span = self.seconds / size
        decade = 10 ** math.floor(math.log10(span / 5))
        step = next(factor * decade for factor in (1, 2, 5, 10) if span / (factor * decade) <= 6)
        return [(time / span, f"{number(time)} {unit}") for time in np.arange(0, 0.97 * span, step)]

    def figure(self) -> Figure:
        return Figure(self.name, self._draw, self.caption, (7.2, 1.2 + 0.16 * len(self.lanes)), fit=True)

    def _draw(self, axes: Any) -> None:
        for bars in self.bars:
            lanes, starts, steps = bars.stretches.T
            axes.barh(lanes, steps / self.steps, 0.8, starts / self.steps, color=bars.colour, alpha=bars.share)
        for place in self.resumed:
            axes.axvline(place, color=INK, linestyle="--", linewidth=1)
        key = [axes.plot([], [], "s", color=shade)[0] for shade in self.stages.values()]
        axes.figure.legend(key, self.stages, loc="outside upper center", ncols=6, handletextpad=0)
        axes.set_xticks(*zip(*self.ticks))
        axes.set_yticks(range(len(self.lanes)), self.lanes)
        axes.set(xlim=(0, 1), ylim=(len(self.lanes) - 0.5, -0.5), ylabel=self.worker)
        axes.grid(False, axis="y")


def timeline(name: str, records: Iterable[Mapping[str, Any]], caption: str = "") -> Timeline:
    """Each record has a `rank`, `started` and `seconds`, and may have a `stage` and an `attempt`."""
    codes: dict[str, int] = {}
    columns = np.transpose(
        [
            (
                *(record["rank"], record["started"], record["seconds"], record.get("attempt", 1)),
                codes.setdefault(record.get("stage", "computing"), len(codes)),
            )
            for record in records
        ]
    )
    started, seconds = columns[1:3].astype(float)
    (ranks, rank), (_, attempt), (_, stage) = (np.unique(columns[n], return_inverse=True) for n in (0, 3, 4))
    starts, ends = _end_to_end(started, seconds, attempt)
    together = math.ceil(len(ranks) / _MOST_LANES)
    groups = [ranks[first : first + together] for first in range(0, len(ranks), together)]

    # A task counts for less in a lane that more ranks shared during its attempt.
    present = np.zeros((len(ends), len(groups) * together))
    present[attempt, rank] = 1
    members = present.reshape(len(ends), -1, together).sum(axis=2)
    lane, scale = rank // together, Timeline.steps / ends[-1]
    busy = np.zeros((len(codes), len(groups), Timeline.steps + 2))
    for sign, places in ((1, starts * scale), (-1, (starts + seconds) * scale)):
        part, step = np.modf(places)
        for later, share in enumerate((1 - part, part)):
            np.add.at(busy, (stage, lane, step.astype(int) + later), sign * share / members[attempt, lane])
    return Timeline(
        name=name,
        lanes=["–".join(dict.fromkeys(f"{end:.0f}" for end in group[[0, -1]])) for group in groups],
        stages={stage_name: colour(code) for stage_name, code in codes.items()},
        bars=_bars(busy.cumsum(axis=2)[..., : Timeline.steps]),
        seconds=ends[-1],
        resumed=(ends[:-1] / ends[-1]).tolist(),
        busy=seconds.sum() / (np.diff(ends, prepend=0) @ present.sum(axis=1)),
        caption=caption,
    )


def _end_to_end(started: np.ndarray, seconds: np.ndarray, attempt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tasks' starts and the attempts' ends, on a clock that leaves out the waits between attempts."""
    starts, ends = np.empty(len(started)), [0.0]
    for own in attempt == np.arange(attempt.max() + 1)[:, None]:
        starts[own] = started[own] - started[own].min() + ends[-1]
        ends.append(max((starts + seconds)[own].max(), ends[-1] + 1e-6))
    return starts, np.array(ends[1:])


def _bars(busy: np.ndarray) -> list[Bars]:
    """From the busy share by stage, lane and step. A step takes the colour of its main stage."""
    levels, main = np.ceil(busy.sum(axis=0) * _LEVELS - 0.3).clip(0, _LEVELS), busy.argmax(axis=0)
    found = []
    for stage in range(len(busy)):
        for level in range(1, _LEVELS + 1):
            edges = np.diff((levels == level) & (main == stage), prepend=False, append=False)
            lanes, steps = np.nonzero(edges)
            if len(lanes):
                stretches = np.column_stack([lanes[::2], steps[::2], steps[1::2] - steps[::2]])
                found.append(Bars(colour(stage), level / _LEVELS, stretches))
    return found
