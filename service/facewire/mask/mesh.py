"""The dense head: the mask's shape and movements, on enough vertices to draw."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from facewire.mask.channels import CHANNELS
from facewire.types import Floats, Indices


class HeadMesh(NamedTuple):
    """In the axes of the mask that it was made for. Its first vertices are the 68 points."""

    rest_mm: Floats  # (vertices, 3)
    movements_mm: Floats  # (channels, vertices, 3)
    modes_mm: Floats  # (modes, vertices, 3): the mask's slack, then its traits
    normals: Floats  # (vertices, 3)
    normal_movements: Floats  # (channels, vertices, 3)
    colours: Floats  # (vertices, 3): sRGB, 0 to 1
    uvs: Floats  # (vertices, 2)
    triangles: Indices  # (triangles, 3), anticlockwise from outside
    eyeballs: Indices  # their vertices

    def shaped_mm(
        self, weights: Floats, expression: Mapping[str, float], unseen: Collection[str]
    ) -> Floats:
        """`weights` are those of the modes, and then the levels that the mask was fitted with.

        The skin takes those levels, and so lies where the mask did. They say nothing of the gaze or
        of what is hidden: the eyeballs and the `unseen` channels follow `expression`.
        """
        count, shown = len(self.modes_mm), np.array([expression[it] for it in CHANNELS], np.float32)
        levels = np.where([it in unseen for it in CHANNELS], shown, weights[count:][: len(shown)])
        moved_mm = np.tensordot(levels, self.movements_mm, 1)
        moved_mm[self.eyeballs] = np.tensordot(shown, self.movements_mm[:, self.eyeballs], 1)
        return np.asarray(self.rest_mm + moved_mm + np.tensordot(weights[:count], self.modes_mm, 1))
