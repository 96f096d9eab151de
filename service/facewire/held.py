"""Handing a kernel many arrays as one reference.

On each call numba inspects and unpacks every array of a tuple, which for a model costs as much as
the work itself. A held tuple is unpacked once.
"""

from typing import Any, Generic, TypeVar

import numba
from numba.experimental import structref
from numba.extending import intrinsic

from facewire.kernels import kernel

Part = TypeVar("Part")


@structref.register
class _HeldType(numba.types.StructRef):  # type: ignore[misc]
    pass


class Held(structref.StructRefProxy, Generic[Part]):  # type: ignore[misc]
    """Python and kernels both read `value`, and share its arrays.

    A kernel may also put another value there, which Python sees only through `fetch`.
    """

    value: Part
    _numba_type_ = structref.StructRefProxy._type  # the slot itself: a property costs every call

    def __reduce__(self) -> tuple[Any, ...]:
        return hold, (self.value,)


structref.define_boxing(_HeldType, Held)


def hold(part: Part) -> Held[Part]:
    held = _hold(part)
    held.value = part
    return held


@kernel
def fetch(held: Held[Part]) -> Part:
    return held.value


def _typed_to_hold(typing: Any, part: Any) -> Any:
    kind = numba.types.TypeRef(_HeldType([("value", part)]))
    return kind(part), lambda context, *_: context.get_dummy_value()


_type_to_hold = intrinsic(_typed_to_hold)


@kernel
def _hold(part: Part) -> Held[Part]:
    held: Held[Part] = structref.new(_type_to_hold(part))
    held.value = part
    return held
