"""The deformable 3D mask: a mean head, the ways people differ, and the ways faces move."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facewire.checks import require, require_below, require_shape
from facewire.types import Floats, Indices

_MOST_MODES = 256


@dataclass(frozen=True, eq=False)
class Mask:
    """Its first vertices are the tracked points; the rest only fill out the surface.

    Head axes are the camera's when the head faces it: x right, y down, z away.
    """

    rest_mm: Floats  # (3, vertices)
    modes_mm: Floats  # (channels + traits, 3, vertices); a trait's weight has unit variance
    channels: tuple[str, ...]  # ARKit's names for the first modes
    triangles: Indices  # (triangles, 3)
    eye_corners: Indices  # (2,): the face unit lies between them, and the position midway
    on_skin: Floats  # (points,): 0 for those that slide along the face's edge
    point_errors: Floats  # (points,): how far tracked points stray from the mask, in face units
    cue_errors: Floats  # (channels,): the same for what appearance says of each channel
    rest_spreads: Floats  # (channels,): how people's resting readings differ
    # (2 * channels + 1, channels): readings are too weak and leak into one another. This takes
    # their rise above the rest, its positive part, and 1, to the expression.
    sharpening: Floats

    def __post_init__(self) -> None:
        require_shape(self.rest_mm, 3, None)
        require_shape(self.modes_mm, None, *self.rest_mm.shape)
        require_shape(self.triangles, None, 3)
        require_shape(self.on_skin, None)
        require_shape(self.point_errors, len(self.on_skin))
        require_shape(self.cue_errors, len(self.channels))
        require_shape(self.sharpening, 2 * len(self.channels) + 1, len(self.channels))
        require_shape(self.rest_spreads, len(self.channels))
        require_shape(self.eye_corners, 2)
        require_below(self.eye_corners, len(self.on_skin))
        require_below(self.triangles, self.rest_mm.shape[1])
        require(len(self.on_skin) <= self.rest_mm.shape[1], "the mask has too few vertices")
        require(
            0 < len(self.channels) < len(self.modes_mm) <= _MOST_MODES,
            "the mask's modes are miscounted",
        )
        require((self.point_errors > 0).all() and (self.cue_errors > 0).all(), "an error is 0")

    @cached_property
    def reach(self) -> Floats:
        """(channels, points): each point's share in a channel's movement."""
        power = np.square(self.modes_mm[: len(self.channels), :, : len(self.on_skin)]).sum(axis=1)
        return np.asarray(power / (power.sum(axis=1, keepdims=True) + np.float32(1e-9)))
