"""Structs: named numbers and arrays that Python and compiled code share.

Compiled code receives a struct as one address and sees its arrays as bare pointers: `p[i]` is an element and `p + i`
the array from there on. Next to tuples of numba arrays, that compiles several times sooner and costs nothing to call.
"""

import operator
from typing import Annotated, Any, ClassVar, TypeAlias, get_args

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)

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


class StructType(types.Type):
    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(f"struct.{name}")


def _numba_type(annotation: Any) -> Any:
    if get_args(annotation):
        return types.CPointer(from_dtype(np.dtype(get_args(annotation)[1])))
    return {int: types.int64, float: types.float64}.get(annotation) or annotation._numba_type_


class Struct:
    """A subclass annotates its fields, as int, float, an array type or another struct. Each is a word, at first 0."""

    _numba_type_: ClassVar[StructType]
    _layout: ClassVar[dict[str, tuple[int, Any]]]
    _words: np.ndarray
    _arrays: dict[str, Any]  # kept alive for as long as their addresses are in use
    address: int

    def __init_subclass__(cls) -> None:
        fields = cls.__annotations__
        cls._numba_type_ = StructType(cls.__name__, {name: _numba_type(kind) for name, kind in fields.items()})
        cls._layout = {
            name: (word, np.dtype(get_args(kind)[1]) if get_args(kind) else kind)
            for word, (name, kind) in enumerate(fields.items())
        }

    def __init__(self, **fields: Any) -> None:
        words = np.zeros(len(self._layout), np.int64)
        vars(self).update(_words=words, _arrays={}, address=words.ctypes.data)
        self.assign(**fields)

    def assign(self, **fields: Any) -> None:
        """An array is shared if it is contiguous and of the field's type, and else converted."""
        for name, value in fields.items():
            word, kind = self._layout[name]
            if kind is int or kind is float:
                self._words.view(kind)[word] = value
            elif isinstance(value, Struct):
                self._arrays[name], self._words[word] = value, value.address
            else:
                self._arrays[name] = np.ascontiguousarray(value, kind)
                self._words[word] = self._arrays[name].ctypes.data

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
        return self._words.view(kind).item(word) if kind is int or kind is float else self._arrays[name]


register_model(StructType)(models.OpaqueModel)


@unbox(StructType)
def _unbox(kind: StructType, instance: Any, boxer: Any) -> NativeValue:
    address = boxer.pyapi.object_getattr_string(instance, "address")
    pointer = boxer.pyapi.long_as_voidptr(address)
    boxer.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, kind: StructType, name: str) -> Any:  # type: ignore[override]
        return kind.fields.get(name)


def _field(context: Any, builder: Any, kind: StructType, struct: Any, name: str) -> Any:
    words = builder.bitcast(struct, context.get_value_type(kind.fields[name]).as_pointer())
    return builder.gep(words, [ir.IntType(64)(list(kind.fields).index(name))])


@lower_getattr_generic(StructType)
def _get(context: Any, builder: Any, kind: StructType, struct: Any, name: str) -> Any:
    return builder.load(_field(context, builder, kind, struct, name))


@lower_setattr_generic(StructType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    kind, given = signature.args
    value = context.cast(builder, args[1], given, kind.fields[name])
    builder.store(value, _field(context, builder, kind, args[0], name))


@type_callable(operator.add)
def _type_offset(context: Any) -> Any:
    return lambda pointer, count: pointer if isinstance(pointer, types.CPointer) else None


@lower_builtin(operator.add, types.CPointer, types.Integer)
def _offset(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(args[0], [context.cast(builder, args[1], signature.args[1], types.int64)])
