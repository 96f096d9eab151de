"""Steadying points without lag: KLT flow says how they moved, the method says where they are."""

import math

import numpy as np

from facewire.kernels import kernel
from facewire.shapes.flow import follow
from facewire.shapes.patch import UNIT_PX
from facewire.shapes.procrustes import Similarity
from facewire.types import Floats, Gray, Points

# All in a patch's pixels.
_MOTION_ERROR_PX = 0.5  # of the movement that two frames' raw points imply
_POINT_ERROR_PX = 0.3  # of a raw point
_MOST_OFFSET_PX = 0.02 * UNIT_PX
_STILL_PX = 0.0016 * UNIT_PX
_MEMORY_S = 0.2


class Smoother:
    def __init__(self, patch: Gray, to_frame: Similarity, points_px: Points) -> None:
        self._patch = patch.astype(np.float32)
        self._raw = to_frame.undo(points_px)
        self._offsets = np.zeros_like(points_px)  # from the raw points to the filtered ones
        self._variances = np.full(len(points_px), _POINT_ERROR_PX**2, np.float32)
        self._shown_px = points_px.copy()

    def smooth(
        self, patch: Gray, to_frame: Similarity, points_px: Points, clear: Floats, elapsed_s: float
    ) -> Points:
        now, raw = patch.astype(np.float32), to_frame.undo(points_px)
        flowed = raw.copy()
        flow_variances = follow(self._patch, now, self._raw, flowed, _MOTION_ERROR_PX, 2)
        self._patch, self._raw = now, raw
        kept = math.exp(-elapsed_s / _MEMORY_S)
        _fuse(raw, flowed, flow_variances, clear, self._offsets, self._variances, kept)
        hold_still(self._shown_px, points_px, self._offsets, to_frame.factor, kept)
        return self._shown_px.copy()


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
def hold_still(
    shown_px: Points, points_px: Points, offsets: Points, factor: complex, kept: float
) -> None:
    """Follow moves larger than the noise at once, and smaller ones slowly."""
    still_px = _STILL_PX * abs(factor)
    for point in range(len(shown_px)):
        offset_px = factor * complex(offsets[point, 0], offsets[point, 1])
        x = points_px[point, 0] + offset_px.real - shown_px[point, 0]
        y = points_px[point, 1] + offset_px.imag - shown_px[point, 1]
        share = 1 - kept / (1 + (x * x + y * y) / still_px**2)
        shown_px[point, 0] += share * x
        shown_px[point, 1] += share * y
