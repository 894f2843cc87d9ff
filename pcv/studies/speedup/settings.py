"""The settings of the speedup study: those of the search that it times, and how to time it."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from pcv.run import values
from pcv.run.settings import one_of, setting
from pcv.run.tune_settings import TuneSettings


def _counts(help: str) -> Any:
    return setting(None, help, values.several(values.whole(1)), "N,N,...", role="grid")


@dataclass(frozen=True, kw_only=True)
class SpeedupSettings(TuneSettings):
    """Time a grid search of DATA on more and more ranks, under the published scheme and pcv's own.

    It starts the ranks itself, so run it without mpirun. By default the grid and the sizes are cut down until the
    study takes a few minutes. The same command resumes it, and keeps the timings that were finished.
    """

    command: ClassVar[str] = "speedup"
    unused: ClassVar[tuple[str, ...]] = (
        "test", "test_size", "fold_file", "subsample", "nested", "search", "generations", "probability",
    )  # fmt: skip

    ranks: tuple[int, ...] | None = _counts("Measure on these; the least is the baseline. [default: 1,2,4... cores]")
    replay: tuple[int, ...] | None = _counts("Replay the recorded task times on these ranks, which sleep.")
    project: tuple[int, ...] | None = _counts("Project by simulation, doubling up to this many ranks.")
    sizes: tuple[float, ...] | None = setting(
        None, "Rows, or shares of DATA; 1 is all of it. [default: three sizes]",
        values.several(values.count_or_share), "N|SHARE,...", role="grid",
    )  # fmt: skip
    repeats: int = setting(3, "Time everything N times. [default: 3]", values.whole(1), "N")
    scheme: str | None = one_of(None, "Time only this one. [default: both]", "paper", "pcv")
    engine: str | None = one_of(None, "Time only this one; paper needs libsvm. [default: both]", "fast", "libsvm")
    folds: int | None = setting(None, "[default: 16 or more with the paper scheme, else 5]", values.whole(2), "K")
    preset: str | None = one_of(None, "DATA holds prices: use the published windows, 2000-01 to 2009-06.", "paper")
    threads: int | None = setting(None, "Threads on each timed rank. [default: 1]", values.whole(1), "N")
    launcher: str | None = setting(
        None, "What starts the ranks; pcv adds -n. [default: mpirun, or else srun]", metavar="COMMAND", role="local"
    )
    dry_run: bool = setting(False, "Tell the timed runs and their time, then stop.", values.switch, role="local")

    def search_on(self, engine: str | None) -> TuneSettings:
        """The job that is timed."""
        shared = TuneSettings(**{name: getattr(self, name) for name in TuneSettings.options()})
        return replace(shared, engine=engine, repeats=1, threads=self.threads or 1)
