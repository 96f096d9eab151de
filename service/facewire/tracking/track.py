"""One face, from the frame where it is found to the one where it is lost."""

import numpy as np

from facewire.kernels import kernel
from facewire.mask.head import Head
from facewire.tracking.frame import Frame
from facewire.tracking.model import Follower
from facewire.tracking.result import Face, Pose
from facewire.tracking.sighting import Sighting
from facewire.tracking.smoothing import Smoother
from facewire.types import Floats, Points

SURE = 0.9  # the confidence that a new face needs
KEEP = 0.25  # and that a known face needs
_HOPELESS = 0.002
_SETTLED_UNITS = 0.1


def settle(follower: Follower, frame: Frame, near_px: Points, tries: int) -> Sighting | None:
    """Look again from each answer while it lies far from its start, or is in doubt."""
    for _ in range(tries):
        sighting = follower.locate(frame, near_px)
        if sighting is None or sighting.confidence < _HOPELESS:
            return None
        if sighting.drift < _SETTLED_UNITS and sighting.confidence > 0.5:
            break
        near_px = sighting.points_px
    return sighting


class Track:
    def __init__(self, id: int, follower: Follower, sighting: Sighting, smoothing: bool) -> None:
        self.id, self.follower, self.sighting = id, follower, sighting
        self.head = Head(follower.core.mask)
        self.missing_s = 0.0
        self._smoothing = smoothing
        self._smoothers: dict[str, Smoother] = {}
        self._following = False

    def resume(self, follower: Follower, sighting: Sighting) -> None:
        """The same person again: their shape and resting face are kept, their motion is not."""
        self.follower, self.sighting, self.missing_s = follower, sighting, 0.0
        self._smoothers, self._following = {}, False

    def follow(self, frame: Frame) -> bool:
        near_px = self.head.predict(frame.camera, self.sighting.points_px, frame.elapsed_s)
        sighting = settle(self.follower, frame, near_px, 3)
        if sighting is None or sighting.confidence < KEEP:
            return False
        self.sighting = sighting
        return True

    def report(self, frame: Frame) -> Face:
        sighting, head, mask = self.sighting, self.head, self.follower.core.mask
        points_px = self._smooth("core", sighting.points_px, sighting.clear, frame)
        visibility = _visibility(
            points_px, sighting.clear, sighting.facing, frame.width, frame.height
        )
        if not self._following:
            head.put(frame.camera, sighting.placement, sighting.yaw_deg)
        elapsed_s, unit_px = frame.elapsed_s * self._following, abs(sighting.placement.turn)
        head.fit(frame.camera, points_px, unit_px, visibility, sighting.expression_cues, elapsed_s)
        self._following = True
        if own := self.follower.finish(frame, sighting, visibility, head):
            points_px, visibility = self._smooth("own", *own, frame), own[1]
        else:
            points_px = _place_hidden(points_px, visibility, mask.on_skin, head.vertices_px)
        return Face(
            self.id,
            round(sighting.confidence, 3),
            _rounded(points_px),
            _rounded(visibility),
            Pose(*head.angles_deg, head.position_mm),
            dict(zip(mask.channels, head.expression.tolist(), strict=True)),
            head.vertices_px,
        )

    def _smooth(self, which: str, points_px: Points, clear: Floats, frame: Frame) -> Points:
        patch, to_frame = self.sighting.patch, self.sighting.to_frame
        if smoother := self._smoothers.get(which):
            return smoother.smooth(patch, to_frame, points_px, clear, frame.elapsed_s)
        if self._smoothing:
            self._smoothers[which] = Smoother(patch, to_frame, points_px)
        return points_px


@kernel
def _visibility(
    points_px: Points, clear: Floats, facing: Floats, width: int, height: int
) -> Floats:
    visibility = np.zeros(len(points_px), np.float32)
    for point in range(len(points_px)):
        if -1 < points_px[point, 0] < width and -1 < points_px[point, 1] < height:
            visibility[point] = clear[point] * min(max(facing[point], 0), 1)
    return visibility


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
    """To two decimals, which keeps results short."""
    rounded = values.copy()
    flat = rounded.ravel()
    for i in range(len(flat)):
        flat[i] = np.rint(flat[i] * 100.0) / 100.0
    return rounded
