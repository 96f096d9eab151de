"""The paper's level: raw support pixels less a template (Eq. 1), and pairs of points (Eq. 2)."""

from dataclasses import dataclass

import numpy as np

from facewire.boosted.level import POINT_OUTPUTS
from facewire.boosted.local import LocalLinear
from facewire.boosted.support import between
from facewire.boosted.trees import Trees, add_leaves
from facewire.checks import require, require_below, require_shape
from facewire.kernels import kernel
from facewire.types import Features, Floats, Gray, Indices, Points

PIXEL_ONE = 16.0  # the integer that stands for one grey level, and for one pixel of distance


@dataclass(frozen=True, eq=False)
class PixelSupport:
    """Each point's features lie together: its pixels, then x and y to each of its partners."""

    offsets_px: Floats  # (points, pixels, 2)
    template: Floats  # (points, pixels)
    partners: Indices  # (points, partners); none where the shape flag is off

    def __post_init__(self) -> None:
        require_shape(self.offsets_px, None, None, 2)
        require_shape(self.template, *self.offsets_px.shape[:2])
        require_shape(self.partners, self.point_count, self.partners.shape[-1])
        require_below(self.partners, self.point_count)

    @property
    def point_count(self) -> int:
        return len(self.template)

    @property
    def size(self) -> int:
        return self.template.size + 2 * self.partners.size

    def sample(self, patch: Gray, shape: Points) -> Features:
        return _sample_pixels(patch, shape, self.offsets_px, self.template, self.partners)


@dataclass(frozen=True, eq=False)
class PixelLevel:
    support: PixelSupport
    linear: LocalLinear | None
    trees: Trees

    def __post_init__(self) -> None:
        points, size = self.support.point_count, self.support.size
        self.trees.check(size, POINT_OUTPUTS * points)
        if self.linear:
            rows, _, width = self.linear.weights.shape
            require(rows == points and rows * width <= size, "weights do not match the points")

    def step(self, patch: Gray, shape: Points) -> None:
        """Move `shape` in place."""
        features = self.support.sample(patch, shape)
        outputs = np.zeros(POINT_OUTPUTS * len(shape), np.float32)
        add_leaves(outputs, self.trees, features)
        shape += outputs.reshape(-1, POINT_OUTPUTS)[:, :2]
        if self.linear:
            shape += self.linear.predict(features)


@kernel
def _sample_pixels(
    patch: Gray, shape: Points, offsets_px: Floats, template: Floats, partners: Indices
) -> Features:
    points, pixels = template.shape
    features = np.empty((points, pixels + 2 * partners.shape[1]), np.int16)
    for point in range(points):
        for i in range(pixels):
            x, right = between(shape[point, 0] + offsets_px[point, i, 0], patch.shape[1] - 1)
            y, down = between(shape[point, 1] + offsets_px[point, i, 1], patch.shape[0] - 1)
            upper = patch[y, x] * (1 - right) + patch[y, x + 1] * right
            lower = patch[y + 1, x] * (1 - right) + patch[y + 1, x + 1] * right
            grey = upper + (lower - upper) * down
            features[point, i] = np.int16((grey - template[point, i]) * PIXEL_ONE)
        for i in range(partners.shape[1]):
            for axis in range(2):
                apart = shape[partners[point, i], axis] - shape[point, axis]
                features[point, pixels + 2 * i + axis] = np.int16(apart * PIXEL_ONE)
    return features.ravel()
