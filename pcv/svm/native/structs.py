"""Structs: named numbers and arrays that Python and compiled code share.

Compiled code receives a struct as one address and sees its arrays as bare pointers: `p[i]` is an element and `p + i`
the array from there on. Next to tuples of numba arrays, that compiles several times sooner and costs nothing to call.
"""

from typing import Annotated, Any, ClassVar, TypeAlias, get_args

import numpy as np

Doubles: TypeAlias = Annotated[Any, np.float64]
Singles: TypeAlias = Annotated[Any, np.float32]
Longs: TypeAlias = Annotated[Any, np.int64]
Ints: TypeAlias = Annotated[Any, np.int32]

CACHE_LINE = 64


def aligned(count: int, dtype: type = np.float64) -> np.ndarray:
    """Zeros that start on a cache line. A large array takes up memory only where it is written."""
    raw = np.zeros(count * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start - CACHE_LINE].view(dtype)


class Struct:
    """A subclass annotates its fields, as int, float, an array type or another struct. Each is a word, at first 0."""

    _layout: ClassVar[dict[str, tuple[int, Any]]]
    _words: dict[type, Any]  # the same words, as int and as float
    _arrays: dict[str, Any]  # kept alive for as long as their addresses are in use
    address: int

    def __init_subclass__(cls) -> None:
        cls._layout = {
            name: (word, np.dtype(get_args(kind)[1]) if get_args(kind) else kind)
            for word, (name, kind) in enumerate(cls.__annotations__.items())
        }

    def __init__(self, **fields: Any) -> None:
        words = np.zeros(len(self._layout), np.int64)
        views = {int: words.data, float: words.view(float).data}
        vars(self).update(_words=views, _arrays={}, address=words.ctypes.data)
        self.assign(**fields)

    def assign(self, **fields: Any) -> None:
        """An array is shared if it is contiguous and of the field's type, and else converted."""
        for name, value in fields.items():
            word, kind = self._layout[name]
            if kind is int or kind is float:
                self._words[kind][word] = kind(value)
            elif isinstance(value, Struct):
                self._arrays[name], self._words[int][word] = value, value.address
            else:
                self._arrays[name] = np.ascontiguousarray(value, kind)
                self._words[int][word] = self._arrays[name].ctypes.data

    def nbytes(self, without: "Struct") -> int:
        """Of its arrays and those of the structs inside it."""
        parts = [part for part in self._arrays.values() if part is not without]
        return sum(part.nbytes(without) if isinstance(part, Struct) else part.nbytes for part in parts)

    def __setattr__(self, name: str, value: Any) -> None:
        self.assign(**{name: value})

    def __getattr__(self, name: str) -> Any:
        if name not in self._layout:
            raise AttributeError(name)
        word, kind = self._layout[name]
        return self._words[kind][word] if kind is int or kind is float else self._arrays[name]
