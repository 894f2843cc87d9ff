"""How people spell a cell: gaps, numbers, dates, and one word in several ways."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

# Among words only these are gaps, since "NA" and "None" may be meant.
WORD_GAPS = frozenset({"", "?", "nan", "<na>", "<null>", "#n/a", "\\n", "nat"})
GAPS = WORD_GAPS | {"na", "n/a", "n.a.", "null", "none", "nil", "missing", "-", "--", "---", "–", "—", ".", "-nan"}
_TRUTH = {"true": 1.0, "false": 0.0}

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
CLOCK = re.compile(r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?", re.I)
DATE = re.compile(
    rf"""(?:(?:[a-z]{{3,9}},?\ )?(?:\d\d?[-\ /]?{_MONTH}[-\ /,]*\d{{2,4}}|{_MONTH}[-\ ]\d\d?,?[-\ ]\d{{2,4}})
    |{_MONTH}[-\ ]\d{{4}}|\d{{4}}-{_MONTH}-\d\d?
    |\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){{1,2}}|\d{{4}}年\d\d?月(?:\d\d?日)?
    |(?:1[6-9]|2[01])\d\d[-/](?:0[1-9]|1[0-2])|\d{{8}}(?=[T\ ]\d\d:))
    (?:(?:T|,?\ +){CLOCK.pattern.replace(" ", "[ ]")}(?:\ ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?)?""",
    re.I | re.X,
)

_CURRENCY = re.compile(r"\s*(?:(?:US|HK|NT|[RAC])?\$|[€£¥₹₩₽元])\s*")
_NUMBER = re.compile(
    r"(?P<sign>[-+(]?)(?P<digits>[.,]?\d(?:[\d.,]|[ '’]\d{3})*)(?P<power>[eE][-+]?\d+)?(?P<end>[-)]?)"
    r"(?P<unit> ?[%‰°]\w?| [^\W\d][\w/]{0,7}|[a-zμ][a-zA-Z/]{0,4}|(?:(?<=[.,]\d)|(?<=[.,]\d\d))[A-Z]\w?)?"
)
_DIGITS = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other} '’]\d{{2,3}})*[{other} '’]\d{{3}})(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


@dataclass(frozen=True)
class Words:
    """A column of text: its distinct values, and each row's index into them."""

    values: list[str]
    codes: np.ndarray

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    def among(self, gaps: frozenset[str]) -> np.ndarray:
        """Which of the distinct values are gaps."""
        found = np.zeros(len(self.values), bool)
        short = np.flatnonzero(self._lengths < 8)  # spares a million dates the closer look
        found[short] = [self.values[code].casefold() in gaps for code in short]
        return found

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.fromiter(map(len, self.values), int, len(self.values))

    def take(self, rows: np.ndarray) -> "Words":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Words([self.values[code] for code in used], codes)

    def blanked(self, rows: np.ndarray) -> "Words":
        """With these rows empty."""
        values, codes = [*self.values, ""], self.codes.copy()
        codes[rows] = values.index("")
        return Words(values, codes).take(np.arange(len(codes)))

    def tolist(self) -> list[str]:
        return np.array(self.values, object)[self.codes].tolist()


def tidy(text: str) -> str:
    """Without the spaces and single quotes around it, and with accents in one form."""
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] == "'":
        text = text[1:-1].strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text).strip("\u200b")


def name_key(name: str) -> str:
    """What two spellings of a column's name share."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def format_number(number: float) -> str:
    return "" if math.isnan(number) else repr(float(number)).removesuffix(".0")


def _number_parts(text: str) -> re.Match[str] | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    parts = _NUMBER.fullmatch(text) or _NUMBER.fullmatch(_CURRENCY.sub("", text).removeprefix("'"))
    return parts if parts and parts["sign"] + parts["end"] in ("", "+", "-", "()") else None


def read_number(text: str, decimal: str) -> tuple[float, str] | None:
    """The number and its unit: `$1,234.5`, `(3)`, `12,5 kg`. A gap is NaN, and anything else None."""
    parts = _number_parts(text)
    if parts is None:
        word = text.casefold()
        if word.lstrip("+-") in ("inf", "infinity", "∞"):
            return math.inf, ""
        return (math.nan, "") if word in GAPS else (_TRUTH[word], "") if word in _TRUTH else None
    if not _DIGITS[decimal].fullmatch(parts["digits"]):
        return None
    number = float(re.sub(rf"[^\d{decimal}]", "", parts["digits"]).replace(",", ".") + (parts["power"] or ""))
    return -number if parts["sign"] == "-" or parts["end"] else number, (parts["unit"] or "").strip()


def read_bare_numbers(texts: list[str], decimal: str) -> np.ndarray | None:
    """All at once, if each is empty or plain digits with their marks."""
    joined = "\n".join(texts)
    number = rf"(?:[-+]?(?=[.,]?\d){_DIGITS[decimal].pattern}(?:[eE][-+]?\d+)?)?"
    if not re.fullmatch(rf"(?:{number}\n)*+", joined + "\n", re.ASCII) or joined.count("\n") >= len(texts):
        return None
    bare = joined.translate(str.maketrans({mark: "." if mark == decimal else None for mark in ".,' ’"}))
    return np.array([text or "nan" for text in bare.split("\n")], float)


def decimal_marks(cells: Iterable[str]) -> Counter[str]:
    """How many cells make sense with a decimal point alone, and how many with a decimal comma alone."""
    votes: Counter[str] = Counter()
    for parts in filter(None, map(_number_parts, cells)):
        marks = [mark for mark, digits in _DIGITS.items() if digits.fullmatch(parts["digits"])]
        if len(marks) == 1:
            votes[marks[0]] += 1
    return votes


def usual_mark(cells: Iterable[str]) -> str | None:
    return next((mark for mark, _ in decimal_marks(cells).most_common(1)), None)


@lru_cache(4096)
def shape(cell: str) -> str:
    """`gap`, `date`, `word`, or `number` followed by its unit."""
    if cell.casefold() in GAPS:
        return "gap"
    if DATE.fullmatch(cell) or CLOCK.fullmatch(cell):
        return "date"
    number = read_number(cell, ".") or read_number(cell, ",")
    return "number" + number[1] if number else "word"


def word_key(word: str) -> float | str:
    """What the spellings of a class or category share: `+1` and `1.0`; `Red`, `red` and `red.`."""
    key = name_key(tidy(word))
    if re.fullmatch(r"[-+]?\d{1,100}", key):
        return int(key)  # long ids differ in digits that a float lacks
    if re.fullmatch(r"[-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?", key):
        return float(key.replace(",", "."))
    return _TRUTH.get(key, key.removesuffix(".") or key)


def distinct_words(words: Words) -> tuple[tuple[str, ...], list[tuple[str, str]]]:
    """A column's values in order, each in its commonest spelling; and each other spelling beside its own."""
    spellings = defaultdict(list)
    for code in np.argsort(-words.counts(), kind="stable"):
        if words.values[code].casefold() not in WORD_GAPS:
            spellings[word_key(words.values[code])].append(words.values[code])
    texts = [word for key, group in spellings.items() if isinstance(key, str) for word in group]
    clashing = [word for group in spellings.values() if len(group) > 1 for word in group]
    # Case carries meaning in letters and codes: a and A, Aa and AA, AaBb and AABb.
    case_matters = all(len(word) <= 2 for word in texts) or not all(
        word in (word.lower(), word.upper(), word.title(), word.capitalize()) for word in clashing
    )
    kept, merged = [], []
    for key in sorted(spellings, key=lambda key: (isinstance(key, str), key)):
        first, *others = spellings[key]
        if case_matters and isinstance(key, str):
            kept += sorted([first, *others])
        else:
            kept.append(first)
            merged += [(other, first) for other in others]
    return tuple(kept), merged


def match_words(words: Words, known: Sequence[str]) -> np.ndarray:
    """Each row's index into `known`, as a float: NaN for a gap and -1 for a stranger."""
    exact = {word: index for index, word in enumerate(known)}
    loose = {word_key(word): index for index, word in enumerate(known)}
    if len(loose) < len(exact):
        loose = {key: index for key, index in loose.items() if not isinstance(key, str)}
    places = [
        exact.get(word, loose.get(word_key(word), math.nan if word.casefold() in GAPS else -1)) for word in words.values
    ]
    return np.array(places, float)[words.codes]


def listing(items: Sequence[object], most: int = 8) -> str:
    """A few items for a message."""
    shown = ", ".join(excerpt(str(item)) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def excerpt(text: str) -> str:
    """Users' text, short and harmless to a terminal."""
    text = text if len(text) <= 60 else text[:57] + "..."
    return text if text.isprintable() else repr(text)[1:-1]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")
