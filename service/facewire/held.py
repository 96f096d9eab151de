"""Handing a kernel many arrays as one reference.

On each call numba inspects and unpacks every array of a tuple, which for a model costs as much as
the work itself. A held tuple is unpacked once.
"""

from typing import Any, Generic, TypeVar

import numba
from numba.experimental import structref

from facewire.kernels import kernel

Part = TypeVar("Part")


@structref.register
class _HeldType(numba.types.StructRef):  # type: ignore[misc]
    pass


class Held(structref.StructRefProxy, Generic[Part]):  # type: ignore[misc]
    """Made by `hold`. Python and kernels both read `value`, and share its arrays."""

    value: Part

    def __reduce__(self) -> tuple[Any, ...]:
        return hold, (self.value,)


structref.define_proxy(Held, _HeldType, ["value"])


def hold(part: Part) -> Held[Part]:
    held = _hold(part)
    held.value = part
    return held


@kernel
def _hold(part: Part) -> Held[Part]:
    return Held(part)
