"""The program that compiles an entry: `lowering.py MODULE NAME` keeps its machine code, and prints it too.

It teaches numba structs, pointers and vectors.
"""

import operator
import sys
from functools import cache
from pkgutil import resolve_name
from typing import Any, get_args

import numpy as np
from llvmlite import ir
from numba import from_dtype, njit, types
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_jitable,
    register_model,
    type_callable,
    typeof_impl,
)

from pcv.svm.native import machine_code
from pcv.svm.native.compiler import MARKED, Entry
from pcv.svm.native.intrinsics import INTRINSICS
from pcv.svm.native.vectors import Operation

# Nothing compiled allocates, so it needs no reference counts. Without fastmath, sums keep their written order.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}


def compile_entry(entry: Entry) -> bytes:
    for function, options in MARKED.items():
        register_jitable(**_OPTIONS, **options)(function)
    signature, dispatcher = tuple(map(_numba_type, entry.kinds)), njit(**_OPTIONS)(entry.function)
    dispatcher.compile(signature)
    return machine_code.emit(dispatcher.inspect_llvm(signature), dispatcher.overloads[signature].fndesc.llvm_func_name)


class StructType(types.Type):
    def __init__(self, struct: type) -> None:
        self.fields = {name: _numba_type(kind) for name, kind in struct.__annotations__.items()}
        super().__init__(f"struct.{struct.__name__}")


register_model(StructType)(models.OpaqueModel)


@cache
def _numba_type(kind: Any) -> Any:
    match get_args(kind):
        case (_, element):
            return types.CPointer(from_dtype(np.dtype(element)))
        case (_, element, axes):
            return types.Array(from_dtype(np.dtype(element)), axes, "C")
    return {int: types.int64, float: types.float64}.get(kind) or StructType(kind)


@typeof_impl.register(Operation)
def _type_operation(operation: Operation, context: Any) -> Any:
    return cpu_target.typing_context.resolve_value_type(INTRINSICS[operation])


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


if __name__ == "__main__":
    wanted = resolve_name(":".join(sys.argv[1:]))
    name = wanted.file  # before the sources can change
    machine_code.keep(name, code := compile_entry(wanted))
    sys.stdout.buffer.write(code)
