"""A run folder, as a Python program sees it."""

import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from pcv.api.commands import COMMANDS
from pcv.api.given import as_file, holds_rows, several
from pcv.errors import InputError
from pcv.run.folder import SUMMARY, read_json
from pcv.run.values import names, path

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from pcv.search.predict import Prediction
    from pcv.svm.model import Model

_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,17})(\.\d+)?")  # 007 is a name
_LABEL_COLUMNS = ("prediction", "actual")


@dataclass(frozen=True, repr=False)
class Run:
    """What a job found. Printing it shows the lines that the command prints."""

    folder: Path | None  # None after a dry run
    summary: dict[str, Any]  # summary.json

    def __repr__(self) -> str:
        return "\n".join([*self.summary["result"], *([f"Run folder: {self.folder}"] if self.folder else [])])

    @property
    def best(self) -> dict[str, Any] | None:
        """The best cell's parameters, its `score`, and its other `metrics`."""
        best: dict[str, Any] | None = self.summary.get("best")
        return best

    @property
    def results(self) -> "pd.DataFrame":
        """A row for each cell."""
        return self.table("results.csv")

    def table(self, name: str) -> "pd.DataFrame":
        """One of the run's CSV files, such as held_out.csv or forecast.csv."""
        import pandas as pd

        from pcv.report.run import Run as Folder

        if not (file := self._folder / name).is_file():
            found = ", ".join(sorted(each.name for each in self._folder.glob("*.csv")))
            raise InputError(f"{self.folder} has no {name}. Its tables are: {found or 'none'}.")
        table = pd.read_csv(file, keep_default_na=False, na_values=[""])
        if self.summary.get("labels") and (labelled := table.columns.intersection(_LABEL_COLUMNS)).size:
            stored = Folder(self._folder).table(name)
            table = table.assign(**{column: self._typed(stored.text(column)) for column in labelled})
        return table

    def predict(self, data: Any) -> "np.ndarray":
        """Your own labels or units, for the rows of a file, data frame or array. Several labels give rows of 0/1."""
        import numpy as np

        columns = self._prediction(data).columns
        if self.summary.get("kind") == "multilabel":
            return np.column_stack([columns[f"prediction_{label}"] for label in self.summary["labels"]])
        return self._typed(np.asarray(columns["prediction" if "prediction" in columns else "forecast"]))

    def predict_table(
        self, data: Any, *, keep: Any = (), threshold: float | None = None, normal: Any = None, **dialect: str
    ) -> "pd.DataFrame":
        """All that `pcv predict` writes, probabilities included. The keywords are its flags."""
        import pandas as pd

        table = pd.DataFrame(self._prediction(data, keep, threshold, normal, **dialect).columns)
        if "prediction" in table:
            table["prediction"] = self._typed(table["prediction"].to_numpy())
            if isinstance(data, pd.DataFrame) and len(data) == len(table):
                table.index = data.index
        return table

    @property
    def _folder(self) -> Path:
        if self.folder is None:
            raise InputError("a dry run has no results")
        return self.folder

    @cached_property
    def _model(self) -> "Model":
        from pcv.svm.model import Model

        return Model.load(self._folder / "model.h5").narrowed()

    def _prediction(
        self, data: Any, keep: Any = (), threshold: float | None = None, normal: Any = None, **dialect: str
    ) -> "Prediction":
        from pcv.api import memory
        from pcv.api.predict import predict_files
        from pcv.data.options import Dialect
        from pcv.search.inputs import read_for_model
        from pcv.search.predict import Prediction, PredictOptions, predict_rows, with_kept

        folder = self._folder
        options = PredictOptions(Dialect(**dialect), names(keep), threshold, None if normal is None else str(normal))
        if COMMANDS[self.summary["command"]].predict != COMMANDS["tune"].predict:
            with TemporaryDirectory(prefix="pcv-") as temporary:
                files = [as_file(each, Path(temporary, f"data-{n}.csv")) for n, each in enumerate(several(data), 1)]
                return predict_files(folder, list(map(path, files)), options)
        if holds_rows(data):
            dataset, kept = memory.read_for_model(data, None, self._model.schema, options.keep)
        else:
            dataset, kept = read_for_model(path(data), self._model.schema, options.dialect, options.keep)
        for note in dataset.notes:
            warnings.warn(note, stacklevel=3)
        return Prediction(with_kept(kept, predict_rows(self._model, self.summary, dataset, options).columns))

    def _typed(self, spelled: "np.ndarray") -> "np.ndarray":
        """Classes are stored as text. These are numbers or booleans again, if that is what they were."""
        import pandas as pd

        labels, kind = self.summary.get("labels") or (), self.summary.get("label_type")
        if self.summary.get("kind") != "classes" or kind == "text":
            return spelled
        if kind == "bool" or {label.lower() for label in labels} <= {"true", "false"}:
            values = pd.Series([label.lower() in ("true", "1") for label in labels], labels)
        elif all(map(_NUMBER.fullmatch, labels)):
            values = pd.to_numeric(pd.Series(labels, labels))
        else:
            return spelled
        return values.reindex(spelled).to_numpy()


def load(run: str | PathLike[str]) -> Run:
    """The run in this folder, whether a command or Python made it."""
    folder = path(run).absolute()
    return Run(folder, read_json(folder, SUMMARY))
