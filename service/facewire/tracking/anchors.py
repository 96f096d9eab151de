"""Tying a user's points to the core's, so that each set says roughly where the other is."""

from dataclasses import dataclass

import numpy as np

from facewire.checks import require_shape
from facewire.shapes.procrustes import align
from facewire.types import Floats, Points, Shapes


@dataclass(frozen=True, eq=False)
class Anchors:
    """A weighted sum of points projects as a point of the head does, so it holds in any pose."""

    weights: Floats  # (points, core points); each row sums to 1
    nearness: Floats  # the same, but never negative: whose visibility a point shares
    shapes_px: Shapes  # a few labelled shapes
    core_shapes_px: Shapes  # and the core's points in the same pictures

    def __post_init__(self) -> None:
        require_shape(self.weights, None, None)
        require_shape(self.nearness, *self.weights.shape)
        require_shape(self.shapes_px, None, len(self.weights), 2)
        require_shape(self.core_shapes_px, len(self.shapes_px), self.weights.shape[1], 2)

    def point_count(self, core_count: int) -> int:
        require_shape(self.weights, None, core_count)
        return len(self.weights)

    def place(self, core_points: Points) -> Points:
        points: Points = self.weights.dot(core_points)
        return points

    def share(self, core_values: Floats) -> Floats:
        values: Floats = self.nearness.dot(core_values)
        return values

    def core_near(self, points_px: Points) -> Points:
        """The core's points of the likest known shape, laid over these. Some may be NaN."""
        placed = ~np.isnan(points_px[:, 0])
        given, known = points_px[placed], [shape[placed] for shape in self.shapes_px]
        misses = [np.square(align(shape, given)(shape) - given).sum() for shape in known]
        likest = int(np.argmin(misses))
        return align(known[likest], given)(self.core_shapes_px[likest].copy())
