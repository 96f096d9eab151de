"""The adaptive active shape model: KLT carries the points on, and profiles and shape hold them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facewire.asm.fitter import Fitter
from facewire.asm.profiles import Profiles
from facewire.asm.pyramid import Pyramid
from facewire.boosted.channels import integrate
from facewire.checks import require, require_shape
from facewire.mask.head import Head
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.patch import UNIT_PX
from facewire.tracking.anchors import Anchors
from facewire.tracking.flow import follow
from facewire.tracking.frame import Frame
from facewire.tracking.model import Core, Follower, Method
from facewire.tracking.sighting import Sighting, in_view
from facewire.types import Floats, Points

# The pyramid levels that a search visits: for a new face, after an unsure move, and otherwise.
FIRST_LEVELS, ALL_LEVELS, FINE_LEVELS = (3, 2, 1, 1, 0, 0), (3, 2, 1, 0), (2, 1, 0)
GUESS_PX = 2.0
CARRY = 4.0
CARRY2 = 1.0
VG = 4
LOST_UNITS = 0.15
AGREED_UNITS = 0.06
SURE = 0.9
ALT = 2
LESSON_FRAMES = 6
MOVED = 1.0
KR = 3


@dataclass(frozen=True, eq=False)
class ActiveShape(Method):
    """Its shapes hold the core's points, followed by the user's if there are anchors."""

    clusters: ShapeClusters
    profiles: Profiles
    anchors: Anchors | None = None
    learning_rate: float = 0.05  # the paper's K
    use_klt: bool = True
    use_mask: bool = True

    def point_count(self, core: Core) -> int:
        own = self.anchors.point_count(core.point_count) if self.anchors else 0
        require_shape(self.clusters.reference, core.point_count + own, 2)
        require_shape(self.profiles.normals, len(self.clusters.means), core.point_count + own, 2)
        require(0 <= self.learning_rate < 1, "the learning rate is out of range")
        return own or core.point_count

    def follower(self, core: Core) -> "ShapeFollower":
        return ShapeFollower(core, self)


class _Fit(NamedTuple):
    patch: Floats
    shape: Points  # in the patch
    points_px: Points
    seen: Floats
    miss_units: float  # from the judge's points


class ShapeFollower(Follower):
    """The core's sighting only judges: it gives the confidence and says which points show."""

    def __init__(self, core: Core, method: ActiveShape) -> None:
        super().__init__(core)
        self.fitter = Fitter(method.clusters, method.profiles)
        self.restarts = 0
        self._method = method
        self._last: _Fit | None = None  # of the frame before
        self._now: tuple[_Fit, Pyramid] | None = None
        self._age = 0

    def begin(self, points_px: Points) -> Points:
        anchors = self._method.anchors
        return anchors.core_near(points_px) if anchors else points_px

    def locate(self, frame: Frame, near_px: Points) -> Sighting | None:
        count, last = len(near_px), self._last
        if last and not self._now and not self._method.use_mask:
            near_px = last.points_px[:count]
        judged = super().locate(frame, near_px)
        if judged is None:
            return None
        patch, pyramid = judged.patch.astype(np.float32), Pyramid(integrate(judged.patch))
        seen, to_patch = self._seen(judged), judged.to_frame.inverse()
        judged_shape, miss_units = to_patch(judged.points_px), np.inf
        if last:
            start_px = last.points_px + self._extend(near_px - last.points_px[:count])
            shape = self._track(last, patch, pyramid, to_patch(start_px), seen)
            miss_units = _miss_units(shape, judged_shape, seen)
        if not last or (miss_units > LOST_UNITS and judged.confidence > SURE):
            self.restarts += bool(last)
            shape = self._start(pyramid, judged_shape, seen)
            miss_units = _miss_units(shape, judged_shape, seen)
        points_px = judged.to_frame(shape)
        self._now = _Fit(patch, shape, points_px, seen, miss_units), pyramid
        placement, yaw_deg = self.core.hierarchy.compass.read(points_px[:count])
        if not in_view(placement, frame):
            return None
        return judged._replace(points_px=points_px[:count], placement=placement, yaw_deg=yaw_deg)

    def finish(
        self, frame: Frame, sighting: Sighting, visibility: Floats, head: Head
    ) -> tuple[Points, Floats] | None:
        method, count = self._method, len(visibility)
        if self._now is None:  # the core found the face, and this search has yet to
            return self._own(self._extend(sighting.points_px)[count:], visibility)
        (fit, pyramid), self._now = self._now, None
        if method.learning_rate and self._age % LESSON_FRAMES == 1:
            # A doubtful frame takes a step of 0, not none, so that warming up compiles this too.
            sure = sighting.confidence > SURE and fit.miss_units < AGREED_UNITS
            self.fitter.adapt(pyramid, fit.shape, fit.seen, method.learning_rate * sure)
        self._last, self._age = fit, self._age + 1
        return self._own(fit.points_px[count:], visibility)

    def _start(self, pyramid: Pyramid, near: Points, seen: Floats) -> Points:
        """Search from the mean shape of the view, laid over the face."""
        start = self._method.clusters.constrain(self._extend(near), 0)
        return self.fitter.search(pyramid, start, np.full_like(seen, 100), seen, FIRST_LEVELS)

    def _track(
        self, last: _Fit, patch: Floats, pyramid: Pyramid, start: Points, seen: Floats
    ) -> Points:
        variances = np.full_like(seen, GUESS_PX**2)
        if self._method.use_klt:
            flowed = start.copy()
            flow_variances = follow(last.patch, patch, last.shape, flowed, GUESS_PX, KR)
            # The flow of a hidden point is that of its cover.
            start = start + (flowed - start) * seen[:, None]
            variances += (flow_variances - variances) * seen
        calm = variances @ seen < MOVED * seen.sum() and not self._now
        if calm and self._age % ALT:
            return self.fitter.nudge(pyramid, start, variances + CARRY2, seen)
        levels = FINE_LEVELS if calm else ALL_LEVELS
        return self.fitter.search(pyramid, start, VG * variances + CARRY, seen, levels)

    def _seen(self, judged: Sighting) -> Floats:
        seen, anchors = judged.clear * judged.facing.clip(0, 1), self._method.anchors
        return np.concatenate([seen, anchors.share(seen)]) if anchors else seen

    def _extend(self, core_points: Points) -> Points:
        return extend(self._method.anchors, core_points)

    def _own(self, points_px: Points, visibility: Floats) -> tuple[Points, Floats] | None:
        anchors = self._method.anchors
        return (points_px, anchors.share(visibility)) if anchors else None


def extend(anchors: Anchors | None, core_points: Points) -> Points:
    """The core's points, then the user's as they would lie with them."""
    return np.concatenate([core_points, anchors.place(core_points)]) if anchors else core_points


def _miss_units(shape: Points, judged: Points, seen: Floats) -> float:
    weights = seen[: len(judged)] + 1e-3
    apart_px = np.hypot(*(shape[: len(judged)] - judged).T)
    return float(apart_px @ weights / weights.sum()) / UNIT_PX
