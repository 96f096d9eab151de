"""Looking for one face near a start, with the boosted hierarchy, and judging what is found."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from facewire.boosted.hierarchy import Hierarchy
from facewire.core.frame import Frame
from facewire.kernels import kernel
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.patch import PATCH_TO_UNIT
from facewire.shapes.procrustes import Similarity
from facewire.types import Floats, Gray, Points

START_MODES = 4  # so few that a start carries none of the last frame's mistakes
_MIRROR_SLACK_DEG = 12.0
_LEAST_UNIT_PX = 8.0
# The log-odds that a face needs: to be new in a stream, to come back to its place, to be kept.
SURE, LIKELY, KEEP = 6.0, 2.5, -1.0
_HOPELESS = -9.0
FIND_DRIFT = 0.04  # in face units


class Sighting(NamedTuple):
    points_px: Points
    clear: Floats  # each point's chance of having no other thing in front
    facing: Floats  # and of not being hidden by the head itself; may stray past 0 and 1
    expression_cues: Floats
    log_odds: float  # that this is a face, well fitted
    placement: Similarity  # of a face of unit size, in the frame
    yaw_deg: float  # from the line of sight
    patch: Gray
    to_frame: Similarity  # from the patch
    mirrored: bool
    drift: float  # how far from its start the face was found, in face units

    @property
    def confidence(self) -> float:
        return (1 + math.tanh(self.log_odds / 2)) / 2

    def visibility(self, frame: Frame) -> Floats:
        return _visibility(self.points_px, self.clear, self.facing, frame.width, frame.height)


@kernel
def _visibility(
    points_px: Points, clear: Floats, facing: Floats, width: int, height: int
) -> Floats:
    visibility = np.zeros(len(points_px), np.float32)
    for point in range(len(points_px)):
        if -1 < points_px[point, 0] < width and -1 < points_px[point, 1] < height:
            visibility[point] = clear[point] * min(max(facing[point], 0), 1)
    return visibility


def sight(
    clusters: ShapeClusters, hierarchy: Hierarchy, frame: Frame, near_px: Points, mirrored: bool
) -> Sighting | None:
    """None where no face could be. `mirrored` is kept while it can be, as a change shows a seam."""
    start_px = clusters.constrain(near_px, START_MODES)
    start, yaw_deg = hierarchy.estimator.read(start_px)
    if not in_view(start, frame):
        return None
    mirrored = mirrored if abs(yaw_deg) < _MIRROR_SLACK_DEG else yaw_deg < 0
    to_frame = start.after(PATCH_TO_UNIT)
    patch = frame.cut(to_frame)
    shape, clear, cues = hierarchy.fit(patch, to_frame.undo(start_px), mirrored)
    points_px, count = to_frame(shape), len(shape)
    found, yaw_deg = hierarchy.estimator.read(points_px)
    if not in_view(found, frame):
        return None
    drift = (abs(found.shift - start.shift) + abs(found.factor - start.factor)) / start.scale
    seen = points_px, clear, cues[:count], cues[count:-1], cues.item(-1)
    return Sighting(*seen, found, yaw_deg, patch, to_frame, mirrored, drift)


def settle(
    locate: Callable[[Frame, Points], Sighting | None], frame: Frame, near_px: Points, drift: float
) -> Sighting | None:
    """Look again from each answer while it is over `drift` from its start, or in doubt."""
    for _ in range(4):
        sighting = locate(frame, near_px)
        if sighting is None or sighting.log_odds < _HOPELESS:
            return None
        if sighting.drift < drift and sighting.log_odds > 0:
            break
        near_px = sighting.points_px
    return sighting


def in_view(placement: Similarity, frame: Frame) -> bool:
    """False for a NaN too."""
    unit_px, middle = placement.scale, placement.shift
    return (
        _LEAST_UNIT_PX < unit_px < 2 * max(frame.width, frame.height)
        and 0 <= middle.real < frame.width
        and 0 <= middle.imag < frame.height
    )
