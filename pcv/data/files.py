"""Writing files so that nothing is lost, and so that a spreadsheet shows text as text."""

import io
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from pcv.errors import PcvError

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# Spreadsheets in many countries split on semicolons, which would start a new cell inside the text.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pcv"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it takes the place of `path` only once it is whole and on disk."""
    try:
        if path.exists() and not path.is_file():  # a pipe or /dev/stdout must stay what it is
            yield path
            return
        final = path.resolve()
        draft = final.with_name(f".{final.stem[:50]}.{secrets.token_hex(4)}{final.suffix}")
        try:
            draft.touch(exist_ok=False)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(final)
        finally:
            with suppress(OSError):
                draft.unlink()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise PcvError(f"Can't write {path}: {cause}. Check the folder, its permissions and its free space.") from error


def write_csv(target: Path | TextIO, columns: Mapping[str, Iterable[Any]]) -> None:
    """Write equally long columns: floats in full, NaN and None empty, text never as a formula."""
    cells = [[_text_cell(name), *_cells(values)] for name, values in columns.items()]
    # A lone empty cell is quoted, or readers would skip its line as blank.
    text = "".join([(",".join(row) or '""') + "\n" for row in zip(*cells, strict=True)])
    if not isinstance(target, Path):
        if isinstance(target, io.TextIOWrapper):  # a batch job's locale may be ASCII
            target.reconfigure(encoding="utf-8")
        target.write(text)
        return
    with replacing(target) as draft:
        # Excel takes a file for UTF-8 only after a byte-order mark.
        draft.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def _cells(values: Any) -> list[str]:
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    if kind == "M":
        return [str(date) if date == date else "" for date in values]
    plain = list(values) if kind == "O" else values.tolist()
    if kind in "iub":
        return list(map(str, plain))
    texts = {text: _text_cell(text) for text in set(plain) if isinstance(text, str)} if kind != "f" else {}
    return ["" if value is None or value != value else texts.get(value) or str(value) for value in plain]


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run this cell; `write_csv` puts an apostrophe before such text."""
    return bool(_FORMULA.match(text)) and not _PLAIN_NUMBER.fullmatch(text)


def _text_cell(text: str) -> str:
    if is_formula(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
