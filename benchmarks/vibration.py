"""Times `pcv extract-features` and `pcv compare` on the public recordings, and on ten times as much.

python benchmarks/vibration.py    prints a Markdown table
"""

import gzip
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat, savemat
from suite import DATA

PCV = Path(sys.executable).with_name("pcv")
CWRU = sorted((DATA / "vibration/cwru").iterdir())
GEARBOX = sorted((DATA / "vibration/gearbox").iterdir())
CASES = [("CWRU, wavelet", CWRU, ["--channels", "DE", "--features", "wavelet"]), ("gearbox, all", GEARBOX, [])]
RANDOM = np.random.default_rng(0)


def tenfold(samples: np.ndarray) -> np.ndarray:
    """With a little noise, so that no window is a copy of another."""
    longer = np.concatenate([samples] * 10)
    return longer + RANDOM.normal(0, 0.05 * samples.std(), longer.shape)


def longer_file(path: Path, folder: Path) -> Path:
    longer = folder / path.stem
    if longer.suffix == ".mat":
        with gzip.open(path) as file:
            savemat(longer, {name: tenfold(array) for name, array in loadmat(file).items() if name.endswith("_time")})
    else:
        table = pd.read_csv(path)
        pd.DataFrame(tenfold(table.to_numpy()).round(5), columns=table.columns).to_csv(longer, index=False)
    return longer


def timed(folder: Path, *arguments: object) -> tuple[float, dict]:
    start = time.perf_counter()
    command = [PCV, *map(str, arguments), "--out", "run", "--overwrite"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start, json.loads((folder / "run/summary.json").read_text())


def measure(folder: Path, name: str, files: list[Path], *flags: str) -> None:
    labelled = [f"{path.name[0]}={path}" if "hz" in path.name else path for path in files]
    extracting, table = timed(folder, "extract-features", *labelled, *flags, "-o", "table.csv")
    comparing, scores = timed(folder, "compare", "table.csv")
    samples = sum(each["samples"] for each in table["recordings"]) * len(table["channels"])
    work = " | ".join(f"{each['seconds']:.2f}" for each in scores["classifiers"].values())
    print(
        f"| {name} | {samples:,} | {table['rows']:,} × {table['features']} | {extracting:.2f}"
        f" | {table['seconds']['features']:.2f} | {comparing:.1f} | {work} |",
        flush=True,
    )


def main() -> None:
    print("Whole commands in wall seconds, with their reports; each classifier in seconds of work, over all workers.\n")
    print("| data | samples | table | extract-features | its tasks | compare | SVM | Kalman | backprop | c-means |")
    print("|---|" + "--:|" * 9)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, files, flags in CASES:
            measure(folder, name, files, *flags)
            measure(folder, f"{name}, ten times", [longer_file(path, folder) for path in files], *flags)


if __name__ == "__main__":
    main()
