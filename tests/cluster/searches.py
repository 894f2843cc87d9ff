"""Real searches, and what they give when nothing disturbs them."""

from collections import Counter
from contextlib import suppress

import numpy as np

from pcv.run.journal import read_records
from tests.cluster.launching import run


def write_noisy_classes(path, rows):
    """Overlapping classes, on which a large C is slow to converge."""
    generator = np.random.default_rng(0)
    points = generator.normal(size=(rows, 4))
    labels = points[:, 0] * points[:, 1] + generator.normal(size=rows) > 0
    np.savetxt(path, np.c_[points, labels], "%.6g", ",", header="a,b,c,d,target", comments="")


class Search:
    def __init__(self, folder, rows, *flags):
        write_noisy_classes(folder / "rows.csv", rows)
        self.arguments = [folder / "rows.csv", *flags]
        self.folder = folder / "undisturbed"
        job = run(*self.command(self.folder))
        assert job.returncode == 0, job.stderr
        self.output = job.stdout.replace(str(self.folder), "")
        self.records = list(read_records(self.folder))

    def command(self, out):
        return ["pcv-tune", *self.arguments, "--out", out]

    def assert_finished(self, out):
        """The same results, from the same tasks, each done once. Returns the journal."""
        for name in "results.csv", "held_out.csv", "model.libsvm":
            assert (out / name).read_bytes() == (self.folder / name).read_bytes(), name
        records = list(read_records(out))
        assert Counter(record["key"] for record in records) == Counter(record["key"] for record in self.records)
        return records


def journalled(out):
    path = out / "journal.jsonl"
    return path.read_bytes().count(b"\n") if path.exists() else 0


def last_save(out):
    """When an unfinished task last saved its state, or 0."""
    with suppress(FileNotFoundError):
        return max((path.stat().st_mtime for path in out.glob("work/*.state.npz")), default=0)
    return 0
