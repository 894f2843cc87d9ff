"""Opens a file, unpacks it, and tells its format by its contents."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pcv.data.limits import check_memory
from pcv.data.options import Dialect
from pcv.errors import InputError

Format = Literal["hdf5", "mat", "npz", "npy", "xlsx", "arff", "libsvm", "delimited"]
ARRAY_FORMATS = ("hdf5", "mat", "npz", "npy")

_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"PAR1": "a Parquet file",
    b"ARROW1": "an Arrow file",
    b"%PDF": "a PDF file",
    b"SQLite format": "a database",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<?xml": "an XML file",
    b'{"': "a JSON file",
    b"[{": "a JSON file",
    b"version https://git-lfs": "a Git LFS pointer, not the data",
}
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "gb18030", "big5hkscs", "cp932", "cp949"),
)
_HDF5 = b"\x89HDF\r\n\x1a\n"
_HEAD = 1 << 16
_PIECE = 1 << 24
_BYTES_PER_BYTE = 4  # of memory while text is parsed
_LABEL = rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+(?:,\d+)+|[A-Za-z][-\w]*"
_LIBSVM_LINE = re.compile(rb"\s*(?:(?:%b)\s+(?:qid:\d+\s+)?\d+:[-+.,\w]*|\d+:[-+.\w]+)(?:\s|$)" % _LABEL)
_CLOCK = re.compile(rb"\d:[0-5]\d(?:,|\s+\S)")


@dataclass(frozen=True)
class Source:
    """A file's contents. Text is UTF-8 whose lines all end in a newline; HDF5 stays on disk."""

    path: Path
    format: Format
    data: bytes = b""

    def stream(self) -> Path | io.BytesIO:
        return io.BytesIO(self.data) if self.data else self.path


@contextmanager
def unless_damaged(path: Path) -> Iterator[None]:
    """Turn what a library raises on a damaged binary file into a message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Save or copy it again.") from error


def open_source(path: Path, dialect: Dialect) -> Source:
    try:
        with path.open("rb") as file:
            head = file.peek(_HEAD)
            if _is_hdf5(head) and file.seekable():
                return Source(path, "hdf5")
            check_memory(path, _BYTES_PER_BYTE * path.stat().st_size)
            unpack = next((opener for magic, opener in _UNPACKERS.items() if re.match(magic, head)), None)
            data = _read_unpacked(path, unpack(file)) if unpack else file.read()
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"Can't read {path}: {getattr(error, 'strerror', None) or error}.") from error
    return _identify(path, data, dialect)


def _is_hdf5(head: bytes) -> bool:
    return head.startswith(_HDF5) or head[512:520] == _HDF5  # MATLAB 7.3 puts its own header first


def _read_unpacked(path: Path, file: Any) -> bytes:
    pieces = []
    while piece := file.read(_PIECE):
        pieces.append(piece)
        check_memory(path, (_BYTES_PER_BYTE - 1) * _PIECE * len(pieces))
    return b"".join(pieces)


def _identify(path: Path, data: bytes, dialect: Dialect) -> Source:
    if _is_hdf5(data):
        return Source(path, "hdf5", data)
    if data.startswith(b"MATLAB 5") or (".mat" in path.suffixes and b"\0" in data[:4]):
        return Source(path, "mat", data)
    if data.startswith(b"\x93NUMPY"):
        return Source(path, "npy", data)
    if data.startswith(b"PK\x03\x04"):
        return _identify_archive(path, data, dialect)
    for magic, what in _FOREIGN.items():
        if data.startswith(magic):
            raise InputError(f"{path} is {what}. Save the table as CSV or xlsx.")
    text = _as_utf8(path, data, dialect.encoding)
    if text.isspace():
        raise InputError(f"{path} is empty.")
    if re.search(rb"(?im)^\s*@attribute\s", text[:_HEAD]):
        return Source(path, "arff", text)
    return Source(path, "libsvm" if not dialect.delimiter and _is_libsvm(text[:_HEAD]) else "delimited", text)


def _identify_archive(path: Path, data: bytes, dialect: Dialect) -> Source:
    with unless_damaged(path), zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [item for item in archive.infolist() if not item.is_dir() and "__MACOSX" not in item.filename]
        check_memory(path, _BYTES_PER_BYTE * sum(member.file_size for member in members))
        if "xl/workbook.xml" in archive.namelist():
            return Source(path, "xlsx", data)
        if all(member.filename.endswith(".npy") for member in members):
            return Source(path, "npz", data)
        if len(members) > 1:
            raise InputError(f"{path} is an archive of {len(members)} files. Unpack it, or save the table as CSV.")
        data = archive.read(members[0])
    return _identify(path, data, dialect)


def _as_utf8(path: Path, data: bytes, encoding: str | None) -> bytes:
    if encoding or not data.isascii() or b"\0" in data:
        import chardet

        encoding = encoding or chardet.detect(_telling_bytes(data), include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(f"{path} is not text, nor a format that pcv reads. If it is text, give its --encoding.")
        try:
            data = data.decode(encoding).replace("\ufeff", "").replace("\0", "").encode()
        except (UnicodeError, LookupError) as error:
            raise InputError(f"{path} can't be read as {encoding} ({error}). Give its --encoding.") from error
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"`" in data:  # the fence around text copied from a chat or a README
        data = re.sub(rb"(?m)^```\w*$", b"", data)
    data = data.removesuffix(b"\x1a")  # the end-of-file mark of DOS
    return data if data.endswith(b"\n") else data + b"\n"


def _telling_bytes(data: bytes) -> bytes:
    """The words that aren't ASCII: among a table's many digits, chardet would overlook them."""
    first = re.search(rb"[^\x01-\x7f]", data)
    if first is None or b"\0" in data[:_HEAD] or first[0] == b"\0":
        return data
    lines = data[data.rfind(b"\n", 0, first.start()) + 1 : data.find(b"\n", first.start() + _HEAD) + 1 or None]
    return b" ".join(dict.fromkeys(word for word in re.split(rb'[\s,;"]', lines) if not word.isascii()))


def _is_libsvm(head: bytes) -> bool:
    """Most lines that hold more than a label start like `label index:value`, and not with a time of day."""
    lines = [line for line in head.split(b"\n")[:200] if b":" in line or len(line.split()) > 1]
    lines = [line for line in lines if not line.startswith(b"#")]
    matches = [line for line in lines if _LIBSVM_LINE.match(line)]
    is_clock = all(line.count(b":") == 1 and _CLOCK.search(line) for line in matches)
    return 2 * len(matches) >= len(lines) and not is_clock
