"""One face, from the frame where it is found to the one where it is lost."""

import numpy as np

from facewire.core.frame import Frame
from facewire.core.sighting import KEEP, LIKELY, SURE, Sighting, settle
from facewire.kernels import kernel, rounded
from facewire.mask.head import Head
from facewire.methods.base import Follower
from facewire.tracking.result import Face, Pose
from facewire.tracking.smoothing import Smoother
from facewire.types import Floats, Points

_MOST_DOUBT_S = 2.0  # a face in doubt for this long is taken to be something else
_FOLLOW_DRIFT = 0.1  # in face units
_MOST_MISFIT = 0.25  # in face units; past it the mask has come off the face


class Track:
    def __init__(self, id: int, follower: Follower, sighting: Sighting, smoothing: bool) -> None:
        self.id = id
        self.head = Head(follower.core.mask)
        self.proven = False  # until then it may be a pattern on a wall, and yields to a sure face
        self._smoothing = smoothing
        self.resume(follower, sighting)

    def resume(self, follower: Follower, sighting: Sighting) -> None:
        """The same person again: their shape and resting face are kept, their motion is not."""
        self.follower, self.sighting = follower, sighting
        self.proven |= sighting.log_odds >= SURE
        self.missing_s = self.moved_units = self._doubt_s = 0.0
        self._smoothers: dict[str, Smoother] = {}
        self._masked = False

    def follow(self, frame: Frame) -> bool:
        near_px = self.sighting.points_px
        if self._masked:
            near_px = self.head.predict(frame.camera, near_px, frame.elapsed_s)
        sighting = settle(self.follower.locate, frame, near_px, _FOLLOW_DRIFT)
        if sighting is None or sighting.log_odds < KEEP:
            return False
        self.proven |= sighting.log_odds >= SURE
        self._doubt_s += min(frame.elapsed_s, 0.2)
        self._doubt_s *= sighting.log_odds < LIKELY
        was, now = self.sighting.placement, sighting.placement
        self.sighting, self.moved_units = sighting, abs((now.shift - was.shift) / was.factor)
        return self._doubt_s < _MOST_DOUBT_S

    def report(self, frame: Frame) -> Face:
        sighting, head, mask = self.sighting, self.head, self.follower.core.mask
        points_px = self._smooth("core", sighting.points_px, sighting.clear, frame)
        visibility = sighting.visibility(frame)
        if not self._masked:
            head.put(frame.camera, sighting.placement, sighting.yaw_deg)
        elapsed_s, unit_px = frame.elapsed_s * self._masked, sighting.placement.scale
        head.fit(frame.camera, points_px, unit_px, visibility, sighting.expression_cues, elapsed_s)
        self._masked = _misfit_px(points_px, head.vertices_px) < _MOST_MISFIT * unit_px
        if own := self.follower.finish(frame, sighting, visibility, head):
            points_px, visibility = self._smooth("own", *own, frame), own[1]
        elif self._masked:
            points_px = _place_hidden(points_px, visibility, mask.on_skin, head.vertices_px)
        since_s = frame.elapsed_s if self._smoothing else np.inf
        points_px, visibility = self.follower.refine(sighting, points_px, visibility, since_s)
        face = Face(
            self.id, round(sighting.confidence, 3), _rounded(points_px), _rounded(visibility)
        )
        if self._masked:
            face.pose, face.mask = Pose(*head.angles_deg, head.position_mm), head.vertices_px.copy()
            face.expression = dict(zip(mask.channels, head.expression.tolist(), strict=True))
        return face

    def _smooth(self, which: str, points_px: Points, clear: Floats, frame: Frame) -> Points:
        patch, to_frame = self.sighting.patch, self.sighting.to_frame
        if smoother := self._smoothers.get(which):
            return smoother.smooth(patch, to_frame, points_px, clear, frame.elapsed_s)
        if self._smoothing:
            self._smoothers[which] = Smoother(patch, to_frame, points_px)
        return points_px


@kernel
def _misfit_px(points_px: Points, vertices_px: Points) -> float:
    power = 0.0
    for point in range(len(points_px)):
        for axis in range(2):
            power += (points_px[point, axis] - vertices_px[point, axis]) ** 2
    return float(np.sqrt(power / len(points_px)))


@kernel
def _place_hidden(
    points_px: Points, visibility: Floats, on_skin: Floats, vertices_px: Points
) -> Points:
    placed_px = np.empty_like(points_px)
    for point in range(len(points_px)):
        share = on_skin[point] * min(max(1.2 - 1.5 * visibility[point], 0), 1)
        for axis in range(2):
            miss_px = vertices_px[point, axis] - points_px[point, axis]
            placed_px[point, axis] = points_px[point, axis] + share * miss_px
    return placed_px


@kernel
def _rounded(values: Floats) -> Floats:
    short = values.copy()
    flat = short.ravel()
    for i in range(len(flat)):
        flat[i] = rounded(flat[i], 100)
    return short
