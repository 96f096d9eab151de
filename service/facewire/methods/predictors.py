"""The paper's method: each point goes on from its last place by its own predictors (Eq. 7-12)."""

from dataclasses import dataclass

import numpy as np

from facewire.boosted.pixels import PixelLevel
from facewire.checks import require
from facewire.core.frame import Frame
from facewire.core.judge import Sighting
from facewire.core.locator import Locator
from facewire.held import Held, fetch
from facewire.methods.anchors import Anchors
from facewire.methods.base import Follower, Method
from facewire.shapes.patch import UNIT_PX
from facewire.shapes.procrustes import Similarity
from facewire.types import Floats, Points

WINDOW_PX = 160
_MOST_STEPS = 64


def window_on(placement: Similarity, rotation: complex = 1) -> Similarity:
    """From a window to the frame. It follows the face's size but, as published, not its roll."""
    step = rotation * placement.scale / UNIT_PX + 0j
    return Similarity(step, placement.shift - step * (WINDOW_PX - 1) / 2 * (1 + 1j))


@dataclass(frozen=True, eq=False)
class Predictors(Method):
    anchors: Anchors
    levels: tuple[PixelLevel, ...]
    rounds: int  # the paper's r
    leash: float  # a point that strays more face units than this from its anchor is put back

    def point_count(self, locator: Locator) -> int:
        count = self.anchors.point_count(locator.point_count)
        require(all(it.support.point_count == count for it in self.levels), "a level does not fit")
        require(0 < self.rounds * len(self.levels) <= _MOST_STEPS, "it takes too many steps")
        return count

    def core_near(self, points_px: Points) -> Points:
        return self.anchors.core_near(points_px)

    def follower(self, locator: Locator, start_px: Points | None = None) -> Follower:
        return _PredictorFollower(self, start_px)


class _PredictorFollower(Follower):
    needs_smoothing = True

    def __init__(self, method: Predictors, start_px: Points | None) -> None:
        self._method, self._points_px = method, start_px

    def place(
        self, frame: Frame, seen: Held[Sighting], steady_px: Points, since_s: float
    ) -> tuple[Points, Floats]:
        sighting = fetch(seen)
        method, to_frame = self._method, window_on(sighting.fit.placement)
        anchored_px = method.anchors.place(sighting.fit.points_px)
        shape = to_frame.inverse()(anchored_px if self._points_px is None else self._points_px)
        window = frame.cut(to_frame, WINDOW_PX)
        for level in method.levels:
            for _ in range(method.rounds):
                level.step(window, shape)
        points_px = to_frame(shape)
        strayed_px = np.linalg.norm(points_px - anchored_px, axis=1, keepdims=True)
        held = strayed_px < method.leash * sighting.fit.placement.scale
        self._points_px = np.where(held, points_px, anchored_px)
        return self._points_px, method.anchors.share(sighting.visibility)
