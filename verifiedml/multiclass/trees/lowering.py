"""Teaches numba the functions of `lanes` as vectors, which LLVM splits to fit the processor."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from verifiedml.multiclass.trees import lanes
from verifiedml.multiclass.trees.lanes import LANES, WORD

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_PLACES = ir.VectorType(ir.IntType(32), LANES)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("verifiedml.Lanes")


register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_LANES, _MATRIX, _FLAGS = LanesType(), types.float64[:, ::1], types.uint8[::1]


def _define(function: Any, result: Any, kinds: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    """`emit(builder, *arguments)` writes the instructions; an array comes as numba's structure."""

    def result_for(*given: Any) -> Any:
        fits = (
            isinstance(kind, types.Integer) if wanted == types.intp else kind == wanted
            for kind, wanted in zip(given, kinds, strict=True)
        )
        return result if all(fits) else None

    # numba reads the typer's signature, which must name each argument.
    typers = {
        1: lambda a: result_for(a),
        2: lambda a, b: result_for(a, b),
        3: lambda a, b, c: result_for(a, b, c),
        4: lambda a, b, c, d: result_for(a, b, c, d),
    }
    type_callable(function)(lambda _context: typers[len(kinds)])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, wanted)
            for value, kind, wanted in zip(values, signature.args, kinds, strict=True)
        ]
        emitted = emit(builder, *arguments)
        return context.get_dummy_value() if result == types.none else emitted

    lower_builtin(function, *(types.Integer if k == types.intp else k for k in kinds))(lower)


def _address(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    offset = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)
    return builder.bitcast(builder.gep(matrix.data, [offset]), _VECTOR.as_pointer())


def _load(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    return builder.load(_address(builder, matrix, row, column), align=8)


def _store(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, matrix, row, column), align=8)


def _take_flags(builder: Any, flags: Any, start: Any) -> Any:
    zeros = ir.Constant(ir.VectorType(ir.IntType(8), WORD), None)
    address = builder.bitcast(builder.gep(flags.data, [start]), zeros.type.as_pointer())
    are_set = builder.icmp_unsigned("!=", builder.load(address, align=1), zeros)
    builder.store(zeros, address, align=1)
    return builder.zext(builder.bitcast(are_set, ir.IntType(WORD)), start.type)


def _lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))


def _shuffled(builder: Any, vector: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_PLACES, places))


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, None), value, ir.IntType(32)(0))
    return _shuffled(builder, first, [0] * LANES)


def _choice(relation: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(relation, a, b), a, b)


def _reduction(combine: Callable[..., Any]) -> Callable[..., Any]:
    def emit(builder: Any, vector: Any) -> Any:
        for distance in (4, 2, 1):
            partners = _shuffled(builder, vector, [lane ^ distance for lane in range(LANES)])
            vector = combine(builder, vector, partners)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return emit


@type_callable(lanes.prefetch)  # type: ignore[untyped-decorator]
def _type_prefetch(_context: Any) -> Callable[..., Any]:
    return lambda array, row: types.none


@lower_builtin(lanes.prefetch, types.Array, types.Integer)  # type: ignore[untyped-decorator]
def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    start, flag = builder.bitcast(array.data, ir.IntType(8).as_pointer()), ir.IntType(32)
    address = builder.gep(start, [builder.mul(row, builder.extract_value(array.strides, 0))])
    kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
    hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(hint, [address, flag(0), flag(3), flag(1)])  # for reading, to keep, as data
    return context.get_dummy_value()


_define(lanes.load, _LANES, (_MATRIX, types.intp, types.intp), _load)
_define(lanes.store, types.none, (_MATRIX, types.intp, types.intp, _LANES), _store)
_define(lanes.take_flags, types.intp, (_FLAGS, types.intp), _take_flags)
_define(lanes.lowest_bit, types.intp, (types.intp,), _lowest_bit)
_define(lanes.spread, _LANES, (types.float64,), _spread)
_define(lanes.total, types.float64, (_LANES,), _reduction(ir.IRBuilder.fadd))
_define(lanes.largest, types.float64, (_LANES,), _reduction(_choice(">")))
for _function, _emit in (
    (lanes.larger, _choice(">")),
    (lanes.smaller, _choice("<")),
    (operator.add, ir.IRBuilder.fadd),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
    (operator.truediv, ir.IRBuilder.fdiv),
):
    _define(_function, _LANES, (_LANES, _LANES), _emit)
