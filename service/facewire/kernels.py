"""Kernels: functions that numba compiles. Also the smallest ones, which all the others use."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from facewire.compiling import Kernel
from facewire.types import Floats

Function = TypeVar("Function", bound=Callable[..., Any])
Part = TypeVar("Part")


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and run without the GIL."""
    compiled = Kernel(function)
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


def _copy_into(typing: Any, target: Any, source: Any) -> Any:
    """For contiguous arrays of one type and size. Assigning a slice takes seconds to compile."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kinds = zip(signature.args, args, strict=True)
        to, of = (context.make_array(kind)(context, builder, it) for kind, it in kinds)
        cgutils.raw_memcpy(builder, to.data, of.data, of.nitems, of.itemsize)

    fitting = target.dtype == source.dtype and target.layout == source.layout == "C"
    return (numba.void(target, source), emit) if fitting else None


copy_into = intrinsic(_copy_into)


@kernel
def clamp(value: float, low: float, high: float) -> float:
    """NaN gives `low`."""
    return min(value, high) if value > low else low


@kernel
def mean_of(values: Floats) -> float:
    whole = 0.0
    for i in range(len(values)):
        whole += values[i]
    return whole / len(values)


@kernel
def unit_into(unit: Floats, values: Floats) -> None:
    """Fill `unit` with the direction of `values`."""
    power = 1e-12
    for i in range(len(values)):
        power += values[i] * values[i]
    for i in range(len(values)):
        unit[i] = values[i] / np.sqrt(power)


@kernel
def rounded(value: float, steps: int) -> float:
    """To the nearest 1/steps, which keeps results short as text."""
    return float(np.rint(value * steps) / steps)
