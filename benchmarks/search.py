"""The search on one core, pcv beside its peers. It prints a Markdown table.

Each tool runs in a process of its own on the same numbers and folds. The peers take an hour, so their times
are kept in benchmarks/.cache for this CPU type; --rerun-peers measures them again.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

import click
import numpy as np
from suite import CASES, prepare

HERE = Path(__file__).resolve().parent
CPU = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1] or "cpu"
CACHE = HERE / ".cache" / CPU.replace(" ", "-")
PEERS = ("scikit-learn", "libsvm-official", "intelex", "liquidSVM")
HEADLINE = ("classification", "regression", "forecast")


def launch(python: Path | str, script: str, *arguments: object) -> dict:
    # BLAS gets one thread, and its own choice of kernels.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS")}
    environment |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    command = ["taskset", "-c", min(os.sched_getaffinity(0)), python, HERE / script, *arguments]
    return json.loads(subprocess.check_output(list(map(str, command)), env=environment).splitlines()[-1])


def peer_result(peer: str, search: Path, again: bool = False) -> dict | None:
    kept, own = search.with_suffix(f".{peer}.json"), HERE.parent / f".venv-{peer}" / "bin" / "python"
    python = own if peer in ("intelex", "liquidSVM") else Path(sys.executable)
    if python.exists() and (again or not kept.exists()):
        kept.write_text(json.dumps(launch(python, "peers.py", peer, search)))
    return json.loads(kept.read_text()) if kept.exists() else None


def difference(ours: dict, theirs: dict, regression: bool) -> str:
    gaps = np.abs(np.subtract(ours["scores"], theirs["scores"]))
    return f"{(gaps / theirs['scores']).max():.2%}" if regression else f"{gaps.max():.4f}"


@click.command()
@click.argument("chosen", nargs=-1)
@click.option("--scale-in-folds", is_flag=True, help="pcv's default scaling, against the peers in a Pipeline.")
@click.option("--engine", default="fast")
@click.option("--memory", default="4000M", help="pcv's --mem-per-rank.")
@click.option("--repeats", default=3, help="pcv's time is the median of so many runs.")
@click.option("--peers", "rivals", default=",".join(PEERS), help="Which to show, with commas; '' for none.")
@click.option("--rerun-peers", "again", is_flag=True, help="Time the peers again.")
def main(
    chosen: tuple[str, ...], scale_in_folds: bool, engine: str, memory: str, repeats: int, rivals: str, again: bool
) -> None:
    """Times the CHOSEN sets or groups of suite.py; by default the classification, regression and forecast groups."""
    CACHE.mkdir(parents=True, exist_ok=True)
    print(f"CPU seconds on one core of {CPU}; * marks one fold's time, multiplied by the number of folds.\n")
    print(f"| set | {' | '.join(PEERS)} | pcv | against the fastest LIBSVM | against liquidSVM ", end="")
    print("| peak MB, pcv / scikit-learn | largest score difference |\n|---|" + "---:|" * 9)
    ratios: dict[str, list[float]] = {"the fastest LIBSVM": [], "liquidSVM": []}
    for name, case in CASES.items():
        if not {name, case.group} & set(chosen or HEADLINE):
            continue
        search = CACHE / f"{name}{'.raw' * scale_in_folds}.npz"
        np.savez(search, **prepare(case, scaled=not scale_in_folds))
        wanted = PEERS if case.group == "classification" else PEERS[:3]
        wanted = ("scikit-learn", "intelex") if scale_in_folds else wanted
        wanted = tuple(peer for peer in wanted if peer in rivals.split(","))
        peers = {peer: result for peer in wanted if (result := peer_result(peer, search, again))}
        runs = [launch(sys.executable, "ours.py", engine, search, memory) for _ in range(repeats)]
        ours = sorted(runs, key=lambda run: run["seconds"])[repeats // 2]
        seconds = {peer: result["seconds"] * case.folds / result["folds"] for peer, result in peers.items()}
        cells = [f"{seconds[peer]:.1f}{'*' * (case.group == 'large')}" if peer in peers else "" for peer in PEERS]
        cells.append(f"{ours['seconds']:.3f}" + f" ({ours['unconverged']} unconverged)" * bool(ours["unconverged"]))
        for rival, times in zip(ratios, ([seconds[p] for p in PEERS[:3] if p in peers], [seconds.get("liquidSVM")])):
            ratios[rival] += [min(times) / ours["seconds"]] if any(times) else []
            cells.append(f"{ratios[rival][-1]:.1f}×" if any(times) else "")
        if reference := peers.get("scikit-learn"):
            cells += [
                f"{ours['peak_mb']:.0f} / {reference['peak_mb']:.0f}",
                difference(ours, reference, bool(case.epsilons)),
            ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    for rival, found in ratios.items():
        if found:
            print(f"\nAgainst {rival}: {geometric_mean(found):.1f}× in geometric mean, and {min(found):.1f}× at least.")


if __name__ == "__main__":
    main()
