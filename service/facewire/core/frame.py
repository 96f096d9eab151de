"""One frame of a stream, as the parts of a tracker see it."""

import math
from typing import NamedTuple

from facewire.mask.head import Camera
from facewire.shapes.patch import PATCH_PX, cut_patch
from facewire.shapes.procrustes import Similarity
from facewire.types import Gray, Image

_FOCAL_A_DIAGONAL = 0.75  # the default: a 67° diagonal view, as many webcams have


def camera_for(width: int, height: int, focal_px: float | None = None) -> Camera:
    focal_px = focal_px or _FOCAL_A_DIAGONAL * math.hypot(width, height)
    return Camera(float(focal_px), complex(width - 1, height - 1) / 2)


class Frame(NamedTuple):
    image: Image  # the whole frame, or a crop of it
    to_image: Similarity  # from the whole frame's pixels
    width: int
    height: int
    camera: Camera
    elapsed_s: float  # since the frame before; always above 0

    def cut(self, to_frame: Similarity, size_px: int = PATCH_PX) -> Gray:
        return cut_patch(self.image, self.to_image.after(to_frame), size_px)
