"""The paper's method: each point goes on from its last place by its own predictors (Eq. 7-12)."""

from dataclasses import dataclass

import numpy as np

from facewire.boosted.level import Level
from facewire.boosted.support import View
from facewire.checks import require
from facewire.core.frame import Frame
from facewire.core.model import Core
from facewire.core.sighting import Sighting
from facewire.mask.head import Head
from facewire.methods.anchors import Anchors
from facewire.methods.base import Follower, Method
from facewire.shapes.patch import UNIT_PX
from facewire.shapes.procrustes import Similarity
from facewire.types import Floats, Points

WINDOW_PX = 160
_MOST_STEPS = 64


def window_on(placement: Similarity, turn: complex = 1) -> Similarity:
    """From a window to the frame. It follows the face's size but, as published, not its roll."""
    step = turn * placement.scale / UNIT_PX + 0j
    return Similarity(step, placement.shift - step * (WINDOW_PX - 1) / 2 * (1 + 1j))


@dataclass(frozen=True, eq=False)
class Predictors(Method):
    anchors: Anchors
    levels: tuple[Level, ...]
    rounds: int  # the paper's r
    leash: float  # a point that strays more face units than this from its anchor is put back

    def point_count(self, core: Core) -> int:
        count = self.anchors.point_count(core.point_count)
        require(all(it.support.point_count == count for it in self.levels), "a level does not fit")
        require(0 < self.rounds * len(self.levels) <= _MOST_STEPS, "it takes too many steps")
        return count

    def follower(self, core: Core) -> Follower:
        return _PredictorFollower(core, self)


class _PredictorFollower(Follower):
    def __init__(self, core: Core, method: Predictors) -> None:
        super().__init__(core)
        self._method = method
        self._points_px: Points | None = None

    def begin(self, points_px: Points) -> Points:
        self._points_px = points_px
        return self._method.anchors.core_near(points_px)

    def finish(
        self, frame: Frame, sighting: Sighting, visibility: Floats, head: Head
    ) -> tuple[Points, Floats]:
        method, to_frame = self._method, window_on(sighting.placement)
        anchored_px = method.anchors.place(sighting.points_px)
        shape = to_frame.inverse()(anchored_px if self._points_px is None else self._points_px)
        view, clear = View(frame.cut(to_frame, WINDOW_PX)), np.ones(len(shape), np.float32)
        for level in method.levels:
            for _ in range(method.rounds):
                level.step(view, shape, clear)
        points_px = to_frame(shape)
        strayed_px = np.linalg.norm(points_px - anchored_px, axis=1, keepdims=True)
        held = strayed_px < method.leash * sighting.placement.scale
        self._points_px = np.where(held, points_px, anchored_px)
        return self._points_px, method.anchors.share(visibility)
