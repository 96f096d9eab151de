"""Steadying points without lag: KLT flow says how they moved, the method says where they are."""

import math
from typing import NamedTuple

import numpy as np

from facewire.core.locator import Fit
from facewire.kernels import copy_into, kernel
from facewire.shapes.flow import follow
from facewire.shapes.patch import PATCH_PX, UNIT_PX
from facewire.shapes.procrustes import place_of, put_place, untransform
from facewire.types import Floats, Gray, Points

# All in a patch's pixels.
_MOTION_ERROR_PX = 0.5  # of the movement that two frames' raw points imply
_POINT_ERROR_PX = 0.3  # of a raw point
_MOST_OFFSET_PX = 0.02 * UNIT_PX
_STILL_PX = 0.0016 * UNIT_PX
_MEMORY_S = 0.2


class Smoother(NamedTuple):
    patch: Gray  # the last one
    raw: Points  # the last points, in that patch
    offsets: Points  # from the raw points to the filtered ones
    variances: Floats
    shown_px: Points

    @classmethod
    def of(cls, point_count: int) -> "Smoother":
        raw, offsets, shown_px = np.zeros((3, point_count, 2), np.float32)
        patch = np.zeros((PATCH_PX, PATCH_PX), np.uint8)
        return cls(patch, raw, offsets, np.zeros(point_count, np.float32), shown_px)


@kernel
def smooth(memory: Smoother, fit: Fit, points_px: Points, clear: Floats, since_s: float) -> Points:
    """`fit` gives the patch to follow the points in. `since_s` is infinite if there is no past."""
    kept, (factor, shift) = math.exp(-since_s / _MEMORY_S), fit.to_frame
    raw = untransform(points_px, factor, shift)
    flowed = raw.copy()
    flow_variances = follow(memory.patch, fit.patch, memory.raw, flowed, _MOTION_ERROR_PX, 2)
    _fuse(raw, flowed, flow_variances, clear, memory.offsets, memory.variances, kept)
    copy_into(memory.patch, fit.patch)
    copy_into(memory.raw, raw)
    for point in range(len(raw)):
        aim_px = place_of(points_px, point) + factor * place_of(memory.offsets, point)
        hold_still(memory.shown_px, point, aim_px, _STILL_PX * abs(factor), kept)
    return memory.shown_px.copy()


@kernel
def _fuse(
    raw: Points,
    flowed: Points,
    flow_variances: Floats,
    clear: Floats,
    offsets: Points,
    variances: Floats,
    kept: float,
) -> None:
    """A Kalman step for each point. Where flow and points disagree, as in a blink, points win."""
    for point in range(len(raw)):
        x = offsets[point, 0] + flowed[point, 0] - raw[point, 0]
        y = offsets[point, 1] + flowed[point, 1] - raw[point, 1]
        predicted = variances[point] + flow_variances[point]
        belief = _POINT_ERROR_PX**2 / (_POINT_ERROR_PX**2 + predicted)
        # The flow of a covered point is that of its cover.
        belief *= kept * clear[point] / (1 + ((x * x + y * y) / _MOST_OFFSET_PX**2) ** 2)
        variances[point] = belief**2 * predicted + (1 - belief) ** 2 * _POINT_ERROR_PX**2
        offsets[point, 0], offsets[point, 1] = belief * x, belief * y


@kernel
def hold_still(shown: Points, point: int, aim: complex, noise: float, kept: float) -> None:
    """Move a point in place: at once if `aim` is beyond the noise, and else slowly."""
    lag = place_of(shown, point) - aim
    put_place(shown, point, aim + lag * (kept / (1 + (lag.real**2 + lag.imag**2) / noise**2)))
