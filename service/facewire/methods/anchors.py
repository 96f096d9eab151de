"""Tying a user's points to the core's, so that each set says roughly where the other is."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facewire.checks import require_shape
from facewire.kernels import kernel
from facewire.shapes.procrustes import align
from facewire.types import Floats, Points, Shapes


@dataclass(frozen=True, eq=False)
class Anchors:
    """A weighted sum of points projects as a point of the head does, so it holds in any pose."""

    weights: Floats  # (points, core points); each row sums to 1
    nearness: Floats  # the same, but never negative: whose visibility a point shares
    core_shapes_px: Shapes  # the core's points in the most varied of the labelled pictures

    def __post_init__(self) -> None:
        require_shape(self.weights, None, None)
        require_shape(self.nearness, *self.weights.shape)
        require_shape(self.core_shapes_px, None, self.weights.shape[1], 2)

    def point_count(self, core_count: int) -> int:
        require_shape(self.weights, None, core_count)
        return len(self.weights)

    def place(self, core_points: Points) -> Points:
        return anchored(self.weights, core_points)

    def share(self, core_values: Floats) -> Floats:
        return shared(self.nearness, core_values)

    @cached_property
    def unit_shapes(self) -> Shapes:
        centred = self.core_shapes_px - self.core_shapes_px.mean(axis=1, keepdims=True)
        sizes = np.linalg.norm(centred, axis=(1, 2), keepdims=True) + 1e-9
        return np.ascontiguousarray(centred / sizes, np.float32)

    def core_near(self, points_px: Points) -> Points:
        """The core's points of the likest labelled shape, laid over these."""
        known = self.weights @ self.core_shapes_px
        misses = [np.square(align(shape, points_px)(shape) - points_px).sum() for shape in known]
        likest = int(np.argmin(misses))
        return align(known[likest], points_px)(self.core_shapes_px[likest].copy())


@kernel
def anchored(weights: Floats, core_points: Points) -> Points:
    points = np.empty((len(weights), 2), np.float32)
    for point in range(len(points)):
        x = y = np.float32(0)
        for other in range(len(core_points)):
            x += weights[point, other] * core_points[other, 0]
            y += weights[point, other] * core_points[other, 1]
        points[point, 0], points[point, 1] = x, y
    return points


@kernel
def shared(nearness: Floats, core_values: Floats) -> Floats:
    values = np.zeros(len(nearness), np.float32)
    for point in range(len(values)):
        for other in range(len(core_values)):
            values[point] += nearness[point, other] * core_values[other]
    return values


@kernel
def strangeness(shape: Points, unit_shapes: Shapes) -> float:
    """The Procrustes distance to the nearest labelled shape, from 0 to 1."""
    total, power, likeness = 0j, 0.0, 0.0
    for point in range(len(shape)):
        total += complex(shape[point, 0], shape[point, 1])
        power += shape[point, 0] ** 2 + shape[point, 1] ** 2
    for known in unit_shapes:
        along = across = np.float32(0)
        for point in range(len(shape)):
            along += known[point, 0] * shape[point, 0] + known[point, 1] * shape[point, 1]
            across += known[point, 0] * shape[point, 1] - known[point, 1] * shape[point, 0]
        likeness = max(likeness, float(along**2 + across**2))
    return math.sqrt(max(1 - likeness / (power - abs(total) ** 2 / len(shape) + 1e-9), 0))
