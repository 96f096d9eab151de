"""How kernels are compiled, and eight floats at a time for those that the compiler leaves scalar.

numba unrolls a loop of eight before it can vectorise it, so such loops are written on `Lanes`.
LLVM maps them to whatever vector unit the processor has. No load or store checks its bounds.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
RUN = 64  # features are multiplied so many at a time
Function = TypeVar("Function", bound=Callable[..., Any])
Part = TypeVar("Part")

# Not "nnan" or "ninf", so that kernels can test for those, nor "arcp", so that rounding is exact.
_FAST = {"contract", "reassoc", "nsz", "afn"}
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL."""
    # Without inlining, which copy of a shared kernel runs depends on the order of loading, and the
    # copies round differently: a first run would not give the same digits as later ones.
    options = {"nogil": True, "forceinline": True, "fastmath": _FAST, "error_model": "numpy"}
    compiled = numba.njit(function, no_cfunc_wrapper=True, **options)
    with suppress(RuntimeError):  # where no folder is writable, each run compiles
        compiled.enable_caching()
    return cast(Function, compiled)


def frozen(part: Part) -> Part:
    """With read-only arrays, as a loaded model has: a kernel is compiled for each kind of array."""
    if isinstance(part, np.ndarray):
        view = np.ascontiguousarray(part).view()
        view.flags.writeable = False
        return cast(Part, view)
    if isinstance(part, tuple):
        return cast(Part, getattr(part, "_make", tuple)(map(frozen, part)))
    return part


@kernel
def clamp(value: float, low: float, high: float) -> float:
    """NaN gives `low`."""
    return min(value, high) if value > low else low


@kernel
def rounded(value: float, steps: int) -> float:
    """To the nearest 1/steps, which keeps results short as text."""
    return float(np.rint(value * steps) / steps)


class Lanes(numba.types.Type):  # type: ignore[misc]
    """Eight float32 values, with +, − and ×."""


_lanes = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, args, fastmath=("fast",))


def _load(typing: Any, array: Any, index: Any) -> Any:
    """Lanes from a contiguous float32 array, starting at a flat index."""
    return _lanes(array, numba.intp), lambda c, b, s, a: b.load(_address(c, b, s, a), align=4)


def _store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return numba.void(array, numba.intp, value), emit


def _spread(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(numba.float32), emit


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
            masks = (_ints(32, LANES)(list(range(odd, 2 * LANES, 2))) for odd in (0, 1))
            pairs = builder.add(*(builder.shuffle_vector(each, each, mask) for mask in masks))
            sums = builder.add(sums, pairs)
        return builder.sitofp(sums, _VECTOR)

    return _lanes(weights, numba.intp, features, numba.intp), emit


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
_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
