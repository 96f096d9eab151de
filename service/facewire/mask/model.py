"""The deformable 3D mask: a mean head, the ways people differ, and the ways faces move."""

from typing import NamedTuple

from facewire.checks import require, require_below, require_shape
from facewire.mask.channels import CHANNELS
from facewire.types import Floats, Indices

_MOST_MODES = 256


class Mask(NamedTuple):
    """Its first vertices are the tracked points; the rest only fill out the surface.

    Head axes are the camera's when the head faces it: x right, y down, z away.
    """

    rest_mm: Floats  # (3, vertices)
    movements_mm: Floats  # (channels, 3, vertices)
    # Modes whose weights have unit variance: how a face strays from the expression that was read,
    # and how people differ.
    slack_mm: Floats
    traits_mm: Floats
    triangles: Indices  # (triangles, 3)
    eye_corners: Indices  # (2,): the face unit lies between them, and the position midway
    on_skin: Floats  # (points,): 0 for those that slide along the face's edge
    point_errors: Floats  # (points,): how far tracked points stray from the mask, in face units

    def check(self, point_count: int) -> None:
        require_shape(self.rest_mm, 3, None)
        require_shape(self.movements_mm, len(CHANNELS), *self.rest_mm.shape)
        for modes_mm in self.slack_mm, self.traits_mm:
            require_shape(modes_mm, None, *self.rest_mm.shape)
            require(len(modes_mm) <= _MOST_MODES, "the mask has too many modes")
        require_shape(self.triangles, None, 3)
        require_shape(self.on_skin, point_count)
        require_shape(self.point_errors, point_count)
        require_shape(self.eye_corners, 2)
        require_below(self.eye_corners, point_count)
        require_below(self.triangles, self.rest_mm.shape[1])
        require(point_count <= self.rest_mm.shape[1], "the mask has too few vertices")
        require((self.point_errors > 0).all(), "an error is 0")
