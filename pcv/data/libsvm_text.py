"""LIBSVM text, `label index:value ...`, parsed in whole-array steps."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from pcv.data.limits import MAX_FEATURES, check_shape
from pcv.data.spelling import Words, excerpt
from pcv.errors import InputError

_NUMBER = rb"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan))"
_ENTRY = re.compile(rb"\d{1,18}:" + _NUMBER)
_PIECE = 1 << 20  # bytes parsed at once: the working arrays then stay in the cache


@dataclass(frozen=True)
class LibsvmRows:
    source: str
    labels: Words  # empty for a row without one
    lines: np.ndarray
    indptr: np.ndarray
    indices: np.ndarray  # as the file numbers them
    values: np.ndarray

    def line_of(self, entry: int | np.integer) -> str:
        return f"{self.source}, line {self.lines[np.searchsorted(self.indptr, entry, 'right') - 1]}"

    def extent(self) -> tuple[int, int]:
        """The index of the first feature, and the number of features."""
        last = int(self.indices.max(initial=0))
        if last > MAX_FEATURES:
            raise InputError(
                f"{self.line_of(self.indices.argmax())}: the feature index {last:,} is past the limit of"
                f" {MAX_FEATURES:,}. Correct it, or number the features without gaps."
            )
        first = int(self.indices.min(initial=1))
        return first, last + 1 - first

    def matrix(self, first: int, width: int) -> tuple[csr_array, int]:
        """The features from index `first` on, and how many values lie outside them."""
        inside = (self.indices >= first) & (self.indices < first + width)
        indptr, indices, values = self.indptr, self.indices, self.values
        if not inside.all():
            indptr, indices, values = np.append(0, inside.cumsum())[indptr], indices[inside], values[inside]
        index_type = np.int32 if len(values) < 2**31 else np.int64
        parts = (values.copy(), np.subtract(indices, first, dtype=index_type), indptr.astype(index_type))
        matrix = csr_array(parts, (len(self.lines), width))
        matrix.sort_indices()
        if not matrix.has_canonical_format:
            repeated = np.setdiff1d(np.flatnonzero(np.diff(matrix.indices) == 0) + 1, indptr)[0]
            line = self.lines[np.searchsorted(indptr, repeated, "right") - 1]
            index = matrix.indices[repeated] + first
            raise InputError(f"{self.source}, line {line}: feature {index} is given twice. Remove one.")
        matrix.eliminate_zeros()
        return matrix, int(np.count_nonzero(self.values[~inside]))


def parse_libsvm(source: str, data: bytes) -> LibsvmRows:
    data = re.sub(rb"#.*", b"", data) if b"#" in data else data
    check_shape(source, data.count(b"\n"), 0)
    pieces = []
    start = line = 0
    while start < len(data):
        stop = data.find(b"\n", start + _PIECE) + 1 or len(data)
        try:
            pieces.append(_parse_lines(data[start:stop]))
        except (ValueError, DeprecationWarning) as error:
            raise _first_fault(source, data[start:stop], line) from error
        start, line = stop, line + len(pieces[-1][0])
    labels, counts, indices, values = map(np.concatenate, zip(*pieces))
    rows = np.flatnonzero((labels != b"") | (counts > 0))
    spellings, codes = np.unique(labels[rows], return_inverse=True)
    words = Words([label.decode() for label in spellings.tolist()], codes)
    parsed = LibsvmRows(source, words, rows + 1, np.append(0, counts[rows].cumsum()), indices, values)
    if np.isinf(values).any():
        raise InputError(f"{parsed.line_of(np.isinf(values).argmax())}: a number is infinite. Correct it.")
    return parsed


def _parse_lines(text: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each line's label and number of entries, and all indices and values."""
    chars = np.frombuffer(text, np.uint8).copy()
    colons = np.flatnonzero(chars == ord(":"))
    in_word = np.concatenate([[False], chars > ord(" "), [False]])
    starts, stops = np.flatnonzero(in_word[1:] != in_word[:-1]).reshape(-1, 2).T
    line_ends = np.flatnonzero(chars == ord("\n"))
    counts = np.diff(np.searchsorted(colons, line_ends), prepend=0)
    words_before = np.append(0, np.searchsorted(starts, line_ends))
    has_label = np.diff(words_before) > counts
    label_words = words_before[:-1][has_label]
    entry_starts, entry_stops = np.delete(starts, label_words), np.delete(stops, label_words)
    if len(entry_starts) != len(colons) or ((colons <= entry_starts) | (colons >= entry_stops - 1)).any():
        raise ValueError("not one colon in each entry")

    label_chars = _cut(chars, starts[label_words], stops[label_words], 200)
    labels = np.zeros(len(counts), f"S{label_chars.shape[1]}")
    labels[has_label] = label_chars.view(labels.dtype)[:, 0]
    indices = np.zeros(len(colons), np.int64)
    for digits in _cut(chars, entry_starts, colons, 18).T:
        is_digit = (digits >= ord("0")) & (digits <= ord("9"))
        if (digits[~is_digit] != 0).any():
            raise ValueError("an index is not a whole number")
        indices = np.where(is_digit, indices * 10 + (digits - ord("0")), indices)
    chars[colons] = ord(" ")
    with warnings.catch_warnings(action="error"):
        values = np.fromstring(chars.tobytes(), sep=" ") if len(colons) else np.zeros(0)
    if len(values) != len(colons):
        raise ValueError("a value is not a number")
    return labels, counts, indices, values


def _cut(chars: np.ndarray, starts: np.ndarray, stops: np.ndarray, longest: int) -> np.ndarray:
    """Take these stretches out of `chars`, leaving spaces, as the rows of a matrix padded with zeros."""
    width = (stops - starts).max(initial=1)
    if width > longest:
        raise ValueError("too long")
    taken = np.zeros((len(starts), width), np.uint8)
    for offset in range(width):
        inside = starts + offset < stops
        places = starts[inside] + offset
        taken[inside, offset] = chars[places]
        chars[places] = ord(" ")
    return taken


def _first_fault(source: str, text: bytes, lines_before: int) -> InputError:
    for number, line in enumerate(text.split(b"\n"), lines_before + 1):
        for place, word in enumerate(line.split()):
            if not (_ENTRY.fullmatch(word) or (place == 0 and b":" not in word and len(word) <= 200)):
                return InputError(
                    f"{source}, line {number}: '{excerpt(word.decode())}' is not an index and a number, such as 4:0.5."
                    " Correct or remove it."
                )
    return InputError(f"{source} is not LIBSVM text: each line must read `label index:value index:value ...`.")
