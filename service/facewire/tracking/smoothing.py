"""Steadying points without lag: KLT flow says how they moved, the method says where they are."""

import math
from typing import NamedTuple

import numpy as np

from facewire.core.locator import Fit
from facewire.held import Held, hold
from facewire.kernels import kernel
from facewire.shapes.flow import follow
from facewire.shapes.patch import PATCH_PX, UNIT_PX
from facewire.shapes.procrustes import transform
from facewire.types import Floats, Gray, Points

# All in a patch's pixels.
_MOTION_ERROR_PX = 0.5  # of the movement that two frames' raw points imply
_POINT_ERROR_PX = 0.3  # of a raw point
_MOST_OFFSET_PX = 0.02 * UNIT_PX
_STILL_PX = 0.0016 * UNIT_PX
_MEMORY_S = 0.2


class _Memory(NamedTuple):
    patches: Floats  # the last two, by turns
    raw: Points  # the last points, in their patch
    offsets: Points  # from the raw points to the filtered ones
    variances: Floats
    shown_px: Points


class Smoother:
    def __init__(self, point_count: int) -> None:
        raw, offsets, shown_px = np.zeros((3, point_count, 2), np.float32)
        patches, variances = (
            np.zeros((2, PATCH_PX, PATCH_PX), np.float32),
            np.zeros(point_count, np.float32),
        )
        self._memory, self._count = hold(_Memory(patches, raw, offsets, variances, shown_px)), 0

    def smooth(self, fit: Fit, points_px: Points, clear: Floats, elapsed_s: float) -> Points:
        """`fit` gives the patch to follow the points in."""
        kept = math.exp(-elapsed_s / _MEMORY_S) if self._count else 0.0
        self._count += 1
        _smooth(self._memory, self._count % 2, fit.patch, *fit.to_frame, points_px, clear, kept)
        return self._memory.value.shown_px.copy()


@kernel
def _smooth(
    held: Held[_Memory],
    turn: int,
    patch: Gray,
    factor: complex,
    shift: complex,
    points_px: Points,
    clear: Floats,
    kept: float,
) -> None:
    memory = held.value
    before, now = memory.patches[1 - turn], memory.patches[turn]
    greys, floats = patch.ravel(), now.ravel()
    for i in range(len(floats)):
        floats[i] = greys[i]
    raw = transform(points_px, 1 / factor, -shift / factor)
    flowed = raw.copy()
    flow_variances = follow(before, now, memory.raw, flowed, _MOTION_ERROR_PX, 2)
    _fuse(raw, flowed, flow_variances, clear, memory.offsets, memory.variances, kept)
    for point in range(len(raw)):
        memory.raw[point, 0], memory.raw[point, 1] = raw[point, 0], raw[point, 1]
        offset_px = factor * complex(memory.offsets[point, 0], memory.offsets[point, 1])
        aim_px = complex(points_px[point, 0], points_px[point, 1]) + offset_px
        hold_still(memory.shown_px[point], aim_px, _STILL_PX * abs(factor), kept)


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
def hold_still(shown: Floats, aim: complex, noise: float, kept: float) -> None:
    """Move a pair of numbers in place: at once if `aim` is beyond the noise, and else slowly."""
    x, y = aim.real - shown[0], aim.imag - shown[1]
    share = 1 - kept / (1 + (x * x + y * y) / noise**2)
    shown[0] += share * x
    shown[1] += share * y
