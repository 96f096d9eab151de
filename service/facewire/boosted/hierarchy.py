"""The boosted hierarchy for any face: levels from coarse to fine."""

from typing import NamedTuple

import numpy as np

from facewire.boosted.channels import integrate
from facewire.boosted.level import MOST_LEVELS, Level, step
from facewire.boosted.support import contrast_of
from facewire.checks import require, require_below, require_shape
from facewire.kernels import kernel
from facewire.shapes.patch import PATCH_PX, flipped
from facewire.shapes.pose_estimator import PoseEstimator, estimate_pose
from facewire.types import Features, Floats, Gray, Indices, Points


class Hierarchy(NamedTuple):
    """Its levels know faces that turn to image right; the others are seen in a mirror."""

    estimator: PoseEstimator
    point_mirror: Indices
    levels: tuple[Level, ...]

    def check(self, point_count: int) -> None:
        require_shape(self.estimator.weights, 3, point_count)
        require_shape(self.point_mirror, point_count)
        require_below(self.point_mirror, point_count)
        require(0 < len(self.levels) <= MOST_LEVELS, "it has too many levels")
        for level in self.levels:
            level.check(point_count)


@kernel
def descend(
    hierarchy: Hierarchy, patch: Gray, shape: Points, clear: Floats, mirrored: bool
) -> tuple[Features, float]:
    """Move `shape` and `clear` in place. Answers what the last level saw, and the contrast."""
    sums = integrate(flipped(patch) if mirrored else patch)
    if mirrored:
        mirror(shape, clear, hierarchy.point_mirror)
    features = np.empty(0, np.int16)
    for level in hierarchy.levels:
        _, _, yaw_deg, pitch_deg = estimate_pose(hierarchy.estimator, shape)
        features = step(level, sums, shape, clear, yaw_deg, pitch_deg)
    if mirrored:
        mirror(shape, clear, hierarchy.point_mirror)
    return features, contrast_of(sums)


@kernel
def mirror(shape: Points, values: Floats, order: Indices) -> None:
    """In place: a shape in a patch, and a value for each of its points."""
    old_shape, old_values = shape.copy(), values.copy()
    for point in range(len(shape)):
        shape[point, 0] = PATCH_PX - 1 - old_shape[order[point], 0]
        shape[point, 1] = old_shape[order[point], 1]
        values[point] = old_values[order[point]]
