"""`pcv forecast` on real prices. Each prints a Markdown table.

python forecast.py [speed]     the default run on Shenzhen by the wall clock, against --engine libsvm
python forecast.py accuracy    the default against "no change", and the coverage of its intervals
"""

import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from commands import job
from suite import CASES, DATA

SHENZHEN = DATA / CASES["szse"].file
SP500 = DATA / "prices" / "sp500.csv"
STUDY = (SHENZHEN, "--from", "2000", "--to", "2009-06")
NASDAQ = ("--example", "nasdaq")
WALK = ("--test-size", "1000", "--refit-every", "63")
RUNS = {
    "Shenzhen to 2009-06": STUDY,
    "Shenzhen to 2007-06": (*STUDY[:-1], "2007-06"),
    "S&P 500": (SP500,),
    "NASDAQ": NASDAQ,
    "Shenzhen to 2009-06, walked": (*STUDY, *WALK),
    "S&P 500 to 2010, walked": (SP500, "--to", "2010", *WALK),
    "S&P 500, walked": (SP500, *WALK),
    "NASDAQ, walked": (*NASDAQ, *WALK),
    "Shenzhen to 2009-06, walked, 5 days ahead": (*STUDY, *WALK, "--horizon", "5"),
    "S&P 500, walked, 5 days ahead": (SP500, *WALK, "--horizon", "5"),
}


def summary() -> dict:
    return json.loads(Path("run/summary.json").read_text(encoding="utf-8"))


def speed() -> None:
    print("| prices | engine | search, s | whole command, s | test RMSE |\n|---|---|---|---|---|")
    found = {}
    for name, engine, repeats in (
        ("NASDAQ", "fast", 1),
        ("Shenzhen to 2009-06", "fast", 3),
        ("Shenzhen to 2009-06", "libsvm", 1),
    ):
        seconds = found[engine] = job("forecast", *RUNS[name], "--engine", engine, repeats=repeats)
        figures = f"{seconds['search']:.2f} | {seconds['wall']:.2f} | {summary()['test']['score']:.2f}"
        print(f"| {name} | {engine} | {figures} |", flush=True)
    search, wall = (found["libsvm"][part] / found["fast"][part] for part in ("search", "wall"))
    print(f"| Shenzhen to 2009-06 | ratio | {search:.0f}× | {wall:.0f}× | |")


def accuracy(*names: str) -> None:
    print('| prices | days | RMSE | closes alone | no change | ratio | p | in 80% | in 95% | beats "no change" |')
    print("|---" * 10 + "|")
    for name in names or RUNS:
        job("forecast", *RUNS[name])
        found = summary()
        model, alone, still = (scores["rmse"] for scores in found["comparison"].values())
        cells = [
            *(name, found["test"]["rows"], f"{model:.4g}", f"{alone:.4g}", f"{still:.4g}", f"{model / still:.3f}"),
            f"{found['comparison']['multivariate']['diebold_mariano']['p']:.2f}",
            *(f"{share:.1%}" for share in found["coverage"].values()),
            "yes" if found["beats_no_change"] else "no",
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    mode, *words = sys.argv[1:] or ["speed"]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        {"speed": speed, "accuracy": accuracy}[mode](*words)
