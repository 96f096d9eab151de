"""The boosted hierarchy for any face: levels from coarse to fine."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from facewire.boosted.channels import integrate
from facewire.boosted.level import Level, add_groups, move
from facewire.boosted.linear import Linear, multiply
from facewire.boosted.support import CellSupport, sample_cells
from facewire.boosted.trees import sum_leaves
from facewire.checks import require, require_below, require_shape
from facewire.errors import InputError
from facewire.kernels import kernel
from facewire.shapes.patch import PATCH_PX
from facewire.shapes.pose_estimator import PoseEstimator, read_axes
from facewire.types import Floats, Gray, Indices, Points

FlatLevel = tuple[Any, ...]  # a level's arrays, in the order that `_descend` unpacks them
_MOST_LEVELS = 16
_NO_TREES = (
    np.zeros((0, 1, 1), np.int32),
    np.zeros((0, 1, 1), np.int16),
    np.zeros((0, 1, 2, 1), np.float32),
)


class Fit(NamedTuple):
    """What was seen of a face in a patch."""

    shape: Points
    clear: Floats  # each point's chance of having no other thing in front
    cues: Floats  # each point's chance of facing the camera; expression channels; a face score


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Its levels know faces that turn to image right; the others are seen in a mirror."""

    estimator: PoseEstimator
    point_mirror: Indices
    cue_mirror: Indices
    levels: tuple[Level, ...]

    def __post_init__(self) -> None:
        count = self.estimator.weights.shape[1]
        counts = {level.support.point_count for level in self.levels}
        require(counts == {count}, "the levels track different points")
        for order, size in (self.point_mirror, count), (self.cue_mirror, self.levels[-1].cue_count):
            require_shape(order, size)
            require_below(order, size)
        require(0 < len(self._flat) <= _MOST_LEVELS, "it has too many levels")

    @cached_property
    def _flat(self) -> tuple[FlatLevel, ...]:
        return tuple(map(_flatten, self.levels))

    def fit(self, patch: Gray, start: Points, mirrored: bool) -> Fit:
        orders = self.point_mirror, self.cue_mirror
        return Fit(*_descend(patch, start, mirrored, self.estimator.weights, *orders, self._flat))


def _flatten(level: Level) -> FlatLevel:
    support, linear = level.support, level.linear
    if not (isinstance(support, CellSupport) and isinstance(linear, Linear)):
        raise InputError("the model is damaged: its hierarchy has a level of the wrong kind")
    trees = _NO_TREES
    if level.trees:
        require(len(level.trees.cuts) == support.point_count, "trees do not match the points")
        trees = level.trees.feature_ids, level.trees.cuts, level.trees.leaves
    experts = linear.borders_deg, linear.weights, linear.basis, linear.bias
    # Read-only views, since a kernel can only loop over levels that are of one type.
    return float(support.cell_px), *(
        np.broadcast_to(a, a.shape) for a in (support.sampled, *experts, *trees)
    )


@kernel
def _descend(
    patch: Gray,
    start: Points,
    mirrored: bool,
    estimator: Floats,
    point_mirror: Indices,
    cue_mirror: Indices,
    levels: tuple[FlatLevel, ...],
) -> tuple[Points, Floats, Floats]:
    """`Level.step` for every level in one call, since Python between them costs a third more."""
    sums = integrate(_flipped(patch) if mirrored else patch)
    shape = mirror_shape(start, point_mirror) if mirrored else start.copy()
    clear = np.ones(len(shape), np.float32)
    for cell_px, sampled, borders_deg, weights, basis, bias, feature_ids, cuts, leaves in levels:
        features = sample_cells(sums, shape, clear, sampled, cell_px)
        outputs = multiply(
            features, read_axes(shape, estimator)[2], borders_deg, weights, basis, bias
        )
        add_groups(outputs, sum_leaves(features, feature_ids, cuts, leaves))
        move(shape, clear, outputs)
    cues = outputs[len(outputs) - len(cue_mirror) :]
    if mirrored:
        return mirror_shape(shape, point_mirror), clear.take(point_mirror), cues.take(cue_mirror)
    return shape, clear, cues


@kernel
def _flipped(patch: Gray) -> Gray:
    flipped = np.empty_like(patch)
    for y in range(len(patch)):
        for x in range(PATCH_PX):
            flipped[y, x] = patch[y, PATCH_PX - 1 - x]
    return flipped


@kernel
def mirror_shape(shape: Points, order: Indices) -> Points:
    mirrored = np.empty_like(shape)
    for point in range(len(shape)):
        mirrored[point, 0] = PATCH_PX - 1 - shape[order[point], 0]
        mirrored[point, 1] = shape[order[point], 1]
    return mirrored
