"""The personal method: the core's points give a start, and one person's levels correct it."""

from dataclasses import dataclass

import numpy as np

from facewire.boosted.level import Level
from facewire.boosted.support import View
from facewire.checks import require, require_shape
from facewire.mask.head import Head
from facewire.tracking.anchors import Anchors
from facewire.tracking.frame import Frame
from facewire.tracking.model import Core, Follower, Method
from facewire.tracking.sighting import Sighting
from facewire.types import Floats, Points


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

    def correct(self, view: View, start: Points, clear: Floats) -> Points:
        """A covered point stays where the core puts it, as its own look says nothing."""
        shape, shown = start.copy(), np.ones_like(clear)
        for level in self.levels:
            level.step(view, shape, shown)
        return start + (shape - start) * (self.trust * clear)[:, None]


class _PersonalFollower(Follower):
    def __init__(self, core: Core, method: Personal) -> None:
        super().__init__(core)
        self._method = method

    def begin(self, points_px: Points) -> Points:
        return self._method.anchors.core_near(points_px)

    def finish(
        self, frame: Frame, sighting: Sighting, visibility: Floats, head: Head
    ) -> tuple[Points, Floats]:
        anchors, to_frame = self._method.anchors, sighting.to_frame
        start = to_frame.inverse()(anchors.place(sighting.points_px))
        shape = self._method.correct(View(sighting.patch), start, anchors.share(sighting.clear))
        return to_frame(shape), anchors.share(visibility)
