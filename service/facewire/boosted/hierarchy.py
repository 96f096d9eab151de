"""The boosted hierarchy for any face: levels from coarse to fine."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from facewire.boosted.level import Level
from facewire.boosted.support import View
from facewire.checks import require, require_below, require_shape
from facewire.kernels import kernel
from facewire.shapes.compass import Compass
from facewire.shapes.patch import PATCH_PX
from facewire.types import Floats, Gray, Indices, Points


class Fit(NamedTuple):
    """What was seen of a face in a patch."""

    shape: Points
    clear: Floats  # each point's chance of having no other thing in front
    cues: Floats  # each point's chance of facing the camera; expression channels; a face score
    yaw_deg: float


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Its levels know faces that turn to image right; the others are seen in a mirror."""

    compass: Compass
    point_mirror: Indices
    cue_mirror: Indices
    levels: tuple[Level, ...]

    def __post_init__(self) -> None:
        count = self.compass.weights.shape[1]
        counts = {level.support.point_count for level in self.levels}
        require(counts == {count}, "the levels track different points")
        for order, size in (self.point_mirror, count), (self.cue_mirror, self.levels[-1].cue_count):
            require_shape(order, size)
            require_below(order, size)

    def fit(self, patch: Gray, start: Points, mirrored: bool) -> Fit:
        view = View(np.asarray(cv2.flip(patch, 1)) if mirrored else patch)
        shape = mirror_shape(start, self.point_mirror) if mirrored else start.copy()
        clear = np.ones(len(shape), np.float32)
        for level in self.levels:
            yaw_deg = self.compass.yaw_deg(shape)
            outputs = level.step(view, shape, clear, yaw_deg)
        cues = outputs[-len(self.cue_mirror) :]
        if not mirrored:
            return Fit(shape, clear, cues, yaw_deg)
        order = self.point_mirror
        return Fit(
            mirror_shape(shape, order), clear.take(order), cues.take(self.cue_mirror), -yaw_deg
        )


@kernel
def mirror_shape(shape: Points, order: Indices) -> Points:
    mirrored = np.empty_like(shape)
    for point in range(len(shape)):
        mirrored[point, 0] = PATCH_PX - 1 - shape[order[point], 0]
        mirrored[point, 1] = shape[order[point], 1]
    return mirrored
