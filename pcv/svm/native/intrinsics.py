"""The LLVM instructions behind each operation of vectors.py."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from pcv.svm.native import vectors
from pcv.svm.native.vectors import LANES, WIDE

_I32 = ir.IntType(32)


class VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"vector.{lanes}x{dtype}")


@register_model(VectorType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.lanes))


def _shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_I32, len(lanes)), list(lanes)))


def _convert(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    if isinstance(given, VectorType):
        return value
    if not isinstance(wanted, VectorType):
        return context.cast(builder, value, given, wanted)
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, wanted.dtype), _I32(0))
    return _shuffle(builder, first, empty, [0] * wanted.lanes)


def _common(kinds: Any) -> Any:
    numeric = (kind for kind in kinds if isinstance(kind, VectorType) and kind.dtype != types.boolean)
    return next(numeric, types.float64)


def _operation(name: str, emit: Callable[..., Any], result: Callable[..., Any] = lambda *kinds: _common(kinds)) -> Any:
    """A function for compiled code, of the type `result(*types)`. Numbers among vectors are spread over the lanes."""

    def define(context: Any, *kinds: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values, common = cgutils.unpack_tuple(builder, packed[0]), _common(kinds)
            if isinstance(common, VectorType):
                values = [
                    value if isinstance(kind, types.CPointer) else _convert(context, builder, value, kind, common)
                    for value, kind in zip(values, kinds)
                ]
            return emit(builder, *values) or context.get_dummy_value()

        kinds = kinds[0].types if len(kinds) == 1 and hasattr(kinds[0], "types") else kinds  # numba may pack them
        return result(*kinds)(types.StarArgTuple.from_types(kinds)), generate

    define.__name__ = name
    return intrinsic(define)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Calls an LLVM intrinsic, whose full name ends in the type that it works on."""
    kind = args[0].type
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else kind.intrinsic_name
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), args)


def _is_integer(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.IntType)


def _add(builder: Any, left: Any, right: Any) -> Any:
    return (builder.add if _is_integer(left) else builder.fadd)(left, right)


def _compare(builder: Any, symbol: str, left: Any, right: Any) -> Any:
    return (builder.icmp_signed if _is_integer(left) else builder.fcmp_ordered)(symbol, left, right)


def _define_operator(function: Any, emit: Callable[..., Any], compares: bool = False) -> None:
    def result(left: Any, right: Any) -> Any:
        kind = left if isinstance(left, VectorType) else right
        if not isinstance(kind, VectorType):
            return None
        return VectorType(types.boolean, kind.lanes) if compares else kind

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        common = _common(signature.args)
        return emit(builder, *(_convert(context, builder, *pair, common) for pair in zip(args, signature.args)))

    type_callable(function)(lambda context: result)
    for operands in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(function, *operands)(generate)


_define_operator(operator.add, _add)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
_define_operator(operator.and_, ir.IRBuilder.and_)
_define_operator(operator.or_, ir.IRBuilder.or_)
_define_operator(operator.lshift, ir.IRBuilder.shl)
_define_operator(operator.gt, lambda b, x, y: _compare(b, ">", x, y), compares=True)
_define_operator(operator.lt, lambda b, x, y: _compare(b, "<", x, y), compares=True)
_define_operator(operator.eq, lambda b, x, y: _compare(b, "==", x, y), compares=True)


def _load(builder: Any, pointer: Any, element: Any, lanes: int) -> Any:
    return builder.load(builder.bitcast(pointer, ir.VectorType(element, lanes).as_pointer()), align=1)


def _store(builder: Any, pointer: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(pointer, vector.type.as_pointer()), align=1)


def _loader(name: str, lanes: int) -> Any:
    return _operation(name, lambda b, p: _load(b, p, p.type.pointee, lanes), lambda p: VectorType(p.dtype, lanes))


def _filler(name: str, dtype: Any, lanes: int) -> Any:
    def define(context: Any, number: Any) -> Any:
        kind = VectorType(dtype, lanes)
        return kind(number), lambda context, builder, _, args: _convert(context, builder, args[0], number, kind)

    define.__name__ = name
    return intrinsic(define)


def _caster(name: str, instruction: str, dtype: Any, element: Any) -> Any:
    return _operation(
        name,
        lambda b, v: getattr(b, instruction)(v, ir.VectorType(element, v.type.count)),
        lambda v: VectorType(dtype, v.lanes),
    )


def _chooser(symbol: str) -> Callable[..., Any]:
    return lambda b, x, y: b.select(_compare(b, symbol, x, y), x, y)


def _reducer(name: str, combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) > 0:
            vector = combine(builder, *(_shuffle(builder, vector, vector, range(at, at + half)) for at in (0, half)))
        return builder.extract_element(vector, _I32(0))

    return _operation(name, emit, lambda vector: vector.dtype)


def _mask_bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), ir.IntType(64))


def _prefetch(builder: Any, pointer: Any) -> None:
    arguments = [builder.bitcast(pointer, cgutils.voidptr_t), _I32(0), _I32(3), _I32(1)]  # data, to be read soon
    signature = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0"), arguments)


def _transposition(context: Any, source: Any, target: Any, stride: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = context.get_value_type(source.dtype)
        side = 512 // source.dtype.bitwidth  # a cache line

        def at(corner: Any, row: int, column: int) -> Any:
            return builder.gep(corner, [builder.add(builder.mul(args[2], args[2].type(row)), args[2].type(column))])

        halves = [[start + lane // 2 + lane % 2 * side for lane in range(side)] for start in (0, side // 2)]
        for top in range(0, LANES, side):
            for left in range(0, LANES, side):
                rows = [_load(builder, at(args[0], top + row, left), element, side) for row in range(side)]
                for _ in range(side.bit_length() - 1):  # log₂ perfect shuffles make a transposition
                    rows = [_shuffle(builder, *pair, half) for pair in zip(rows, rows[side // 2 :]) for half in halves]
                for row, vector in enumerate(rows):
                    _store(builder, at(args[1], left + row, top), vector)
        return context.get_dummy_value()

    return types.none(source, target, types.int64), generate


INTRINSICS: dict[vectors.Operation, Any] = {
    vectors.load: _loader("load", LANES),
    vectors.load_wide: _loader("load_wide", WIDE),
    vectors.store: _operation("store", _store, lambda pointer, vector: types.none),
    vectors.transpose: intrinsic(_transposition),
    vectors.prefetch: _operation("prefetch", _prefetch, lambda pointer: types.none),
    vectors.doubles: _filler("doubles", types.float64, LANES),
    vectors.wide_doubles: _filler("wide_doubles", types.float64, WIDE),
    vectors.ints: _filler("ints", types.int32, LANES),
    vectors.lane_numbers: _operation(
        "lane_numbers",
        lambda b: ir.Constant(ir.VectorType(_I32, LANES), list(range(LANES))),
        lambda: VectorType(types.int32, LANES),
    ),
    vectors.to_double: _caster("to_double", "fpext", types.float64, ir.DoubleType()),
    vectors.to_single: _caster("to_single", "fptrunc", types.float32, ir.FloatType()),
    vectors.single_bits: _caster("single_bits", "bitcast", types.int32, _I32),
    vectors.double_bits: _caster("double_bits", "bitcast", types.int64, ir.IntType(64)),
    vectors.from_double_bits: _caster("from_double_bits", "bitcast", types.float64, ir.DoubleType()),
    vectors.fma: _operation("fma", lambda b, x, y, z: _call(b, "fmuladd", x.type, x, y, z)),
    vectors.magnitude: _operation("magnitude", lambda b, x: _call(b, "fabs", x.type, x)),
    vectors.where: _operation("where", ir.IRBuilder.select),
    vectors.maximum: _operation("maximum", _chooser(">")),
    vectors.minimum: _operation("minimum", _chooser("<")),
    vectors.largest: _reducer("largest", _chooser(">")),
    vectors.smallest: _reducer("smallest", _chooser("<")),
    vectors.total: _reducer("total", _add),
    vectors.mask_bits: _operation("mask_bits", _mask_bits, lambda mask: types.int64),
    vectors.lowest_bit: _operation(
        "lowest_bit", lambda b, bits: _call(b, "cttz", bits.type, bits, ir.IntType(1)(0)), lambda bits: types.int64
    ),
}
