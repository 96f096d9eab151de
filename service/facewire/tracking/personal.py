"""The personal method: the core's points give a start, and one person's levels correct it."""

import math
from dataclasses import dataclass

import numpy as np

from facewire.boosted.level import Level
from facewire.boosted.support import View
from facewire.checks import require, require_shape
from facewire.kernels import kernel
from facewire.tracking.anchors import Anchors
from facewire.tracking.model import Core, Follower, Method
from facewire.tracking.sighting import Sighting
from facewire.types import Floats, Points

_MEMORY_S = 0.1
_NOISE_PX = 0.4  # of a correction, in a patch


@dataclass(frozen=True, eq=False)
class Personal(Method):
    anchors: Anchors
    levels: tuple[Level, ...]
    trust: Floats  # (points,): the share of the levels' correction that each point takes

    def point_count(self, core: Core) -> int:
        count = self.anchors.point_count(core.point_count)
        require_shape(self.trust, count)
        require(all(it.support.point_count == count for it in self.levels), "a level does not fit")
        return count

    def follower(self, core: Core) -> Follower:
        return _PersonalFollower(core, self)


class _PersonalFollower(Follower):
    def __init__(self, core: Core, method: Personal) -> None:
        super().__init__(core)
        self._method = method
        self._all_clear = np.ones(len(method.trust), np.float32)
        self._corrections = np.full((len(method.trust), 2), np.nan, np.float32)

    def begin(self, points_px: Points) -> Points:
        return self._method.anchors.core_near(points_px)

    def refine(
        self, sighting: Sighting, core_px: Points, visibility: Floats, elapsed_s: float
    ) -> tuple[Points, Floats]:
        """The anchors move smoothly, so only the corrections need steadying, and no more flow."""
        method, to_frame = self._method, sighting.to_frame
        start = to_frame.undo(method.anchors.place(core_px))
        view, shape = View(sighting.patch), start.copy()
        for level in method.levels:
            level.step(view, shape, self._all_clear.copy())
        clear, kept = method.anchors.share(sighting.clear), math.exp(-elapsed_s / _MEMORY_S)
        _correct(start, shape, method.trust, clear, self._corrections, kept)
        return to_frame(start), method.anchors.share(visibility)


@kernel
def _correct(
    start: Points, shape: Points, trust: Floats, clear: Floats, corrections: Points, kept: float
) -> None:
    """Move `start` towards `shape`: at once for a large change, as in a blink, or else slowly.

    A covered point stays at its anchor, since its own look says nothing.
    """
    for point in range(len(start)):
        for axis in range(2):
            correction = (shape[point, axis] - start[point, axis]) * trust[point] * clear[point]
            change = correction - corrections[point, axis]
            if not math.isnan(change):
                correction -= change * kept / (1 + (change / _NOISE_PX) ** 2)
            corrections[point, axis] = correction
            start[point, axis] += correction
