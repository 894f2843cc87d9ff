"""The scripts' output: the order in which they visit the cells, the best so far, and the lines of DATA.out."""

from itertools import product, zip_longest
from pathlib import Path

from pcv.api.grid_py.request import Axis, Request
from pcv.errors import InputError
from pcv.run.values import number

Point = tuple[float, ...]  # an exponent for each axis
Scores = dict[Point, float]


def _middles_first(axis: Axis) -> list[float]:
    if not axis:
        return []
    middle = len(axis) // 2
    halves = zip_longest(_middles_first(axis[:middle]), _middles_first(axis[middle + 1 :]))
    return [axis[middle], *(exponent for pair in halves for exponent in pair if exponent is not None)]


def visiting_order(request: Request) -> list[Point]:
    """It matters because the first of several equal cells wins. grid.py refines C and γ in turn, coarse to fine."""
    axes = [_middles_first(axis) for axis in request.axes.values()]
    if request.is_regression or len(axes) == 1:
        return list(product(*axes))
    costs, gammas = axes
    cost_turns = [(place / len(costs), 1, exponent) for place, exponent in enumerate(costs)]
    gamma_turns = [(place / len(gammas), 0, exponent) for place, exponent in enumerate(gammas)]
    pairs = sorted(product(cost_turns, gamma_turns), key=lambda pair: (max(pair), min(pair)))
    return [(cost[2], gamma[2]) for cost, gamma in pairs]


def _beats(request: Request, scores: Scores, point: Point, best: Point) -> bool:
    if request.is_regression:
        return scores[point] < scores[best]
    only_a_smaller_cost = "c" in request.axes and point[1:] == best[1:] and point[0] < best[0]
    return scores[point] > scores[best] or (scores[point] == scores[best] and only_a_smaller_cost)


def printed(request: Request, resumed: Scores, found: Scores) -> tuple[list[str], Point]:
    """The lines for standard output, and the best point."""
    scores, lines = resumed | found, []
    best = next(iter(scores))
    for point, score in scores.items():
        best = point if _beats(request, scores, point, best) else best
        so_far = "".join(f"{name}={2.0**exponent}, " for name, exponent in zip(request.axes, best))
        worker = "resumed" if point in resumed else "local"
        lines.append(f"[{worker}] {' '.join(map(str, point))} {score} (best {so_far}{request.measure}={scores[best]})")
    has_fixed_epsilon = request.model == "epsilon-svr" and "-p" in request.options and "-log2p" not in request.options
    last = [
        *(2.0**exponent for exponent in best),
        *([request.options["-p"]] if has_fixed_epsilon else []),
        scores[best],
    ]
    return [*lines, " ".join(map(str, last))], best


def stored(request: Request, scores: Scores) -> str:
    return "".join(
        "".join(f"log2{name}={exponent} " for name, exponent in zip(request.axes, point))
        + f"{request.measure}={score}\n"
        for point, score in scores.items()
    )


def read_stored(request: Request, path: Path) -> Scores:
    """A last line without its end may have been cut short by a kill, so it doesn't count."""
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")[:-1]
    except OSError as error:
        raise InputError(f"-resume: {path}: {error.strerror}. Leave out -resume to begin afresh.") from None
    wanted, scores = [*(f"log2{name}" for name in request.axes), request.measure], {}
    for place, line in enumerate(lines, 1):
        fields = dict(word.partition("=")[::2] for word in line.split())
        if not (fields.get("rate") or fields.get("mse")):
            continue
        try:
            if list(fields) != wanted:
                raise ValueError(f"it has {', '.join(fields)}, and this search has {', '.join(wanted)}")
            *point, score = map(number, fields.values())
        except ValueError as error:
            raise InputError(f"{path}, line {place}: {error}. Leave out -resume to begin afresh.") from None
        scores[tuple(point)] = score
    return scores
