"""Eight floats at a time, for the loops that the compiler leaves scalar.

numba unrolls a loop of eight before it can vectorise it, so such loops are written on `Lanes`.
LLVM maps them to whatever vector unit the processor has. No load or store checks its bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
RUN = 64  # features are multiplied so many at a time
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class Lanes(numba.types.Type):  # type: ignore[misc]
    """Eight float32 values, with +, − and ×."""


_lanes = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES)
    return builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())


def _call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, args, fastmath=("fast",))


def _load(typing: Any, array: Any, index: Any) -> Any:
    """Lanes from a contiguous array of float32 or integers, starting at a flat index."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        loaded = builder.load(_address(context, builder, signature, args), align=1)
        if array.dtype == numba.float32:
            return loaded
        return (builder.sitofp if array.dtype.signed else builder.uitofp)(loaded, _VECTOR)

    return _lanes(array, numba.intp), emit


def _store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Into an array of integers, the lanes are cut towards 0, and must fit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, lanes = _address(context, builder, signature, args), args[2]
        if array.dtype != numba.float32:
            narrow = _ints(array.dtype.bitwidth, LANES)
            lanes = builder.trunc(builder.fptosi(lanes, _ints(32, LANES)), narrow)
        builder.store(lanes, address, align=1)

    return numba.void(array, numba.intp, value), emit


def _spread(typing: Any, value: Any) -> Any:
    """One number in every lane."""
    return _lanes(numba.float32), lambda c, b, s, a: _everywhere(b, a[0])


def _rectify(typing: Any, value: Any) -> Any:
    """Negative lanes become 0."""
    return _lanes(value), lambda c, b, s, a: _call(b, "maxnum", _VECTOR, a[0], _VECTOR(None))


def _root(typing: Any, value: Any) -> Any:
    return _lanes(value), lambda c, b, s, a: _call(b, "sqrt", _VECTOR, a[0])


def _total(typing: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "vector.reduce.fadd", ir.FloatType(), ir.FloatType()(0), args[0])

    return numba.float32(value), emit


def _products(typing: Any, weights: Any, first: Any, features: Any, start: Any) -> Any:
    """Lanes that sum to the dot product of 64 bytes and 64 shorts, from these flat indices.

    Adding neighbouring products is the pattern that LLVM turns into 16-bit multiply-adds.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def widened(which: int, bits: int, step: int) -> Any:
            data = context.make_array(signature.args[which])(context, builder, args[which]).data
            at = builder.gep(data, [builder.add(args[which + 1], args[which + 1].type(step))])
            vector = builder.bitcast(at, _ints(bits, 2 * LANES).as_pointer())
            return builder.sext(builder.load(vector, align=1), _ints(32, 2 * LANES))

        sums = _ints(32, LANES)(None)
        for step in range(0, RUN, 2 * LANES):
            each = builder.mul(widened(0, 8, step), widened(2, 16, step))
            pairs = builder.add(
                *(_pick(builder, each, each, range(odd, 2 * LANES, 2)) for odd in (0, 1))
            )
            sums = builder.add(sums, pairs)
        return builder.sitofp(sums, _VECTOR)

    return _lanes(weights, numba.intp, features, numba.intp), emit


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start bringing a flat index into the cache. It may lie outside the array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, number = _address(context, builder, signature, args), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, number(0), number(3), number(1)])  # to read, keep, data

    return numba.void(array, numba.intp), emit


def _pick(builder: Any, one: Any, other: Any, lanes: range) -> Any:
    return builder.shuffle_vector(one, other, _ints(32, LANES)(list(lanes)))


def _everywhere(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _ints(32, LANES)(None))


def _ints(bits: int, count: int) -> Any:
    return ir.VectorType(ir.IntType(bits), count)


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    def typed(typing: Any, left: Any, right: Any) -> Any:
        return _lanes(left, right), lambda c, b, s, a: getattr(b, instruction)(*a, flags=["fast"])

    apply = intrinsic(typed)
    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _lanes else None)


load, store, spread, rectify, root, total, products = map(
    intrinsic, (_load, _store, _spread, _rectify, _root, _total, _products)
)
prefetch = intrinsic(_prefetch)
_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
