"""One frame of a stream, as the parts of a tracker see it."""

from typing import NamedTuple

from facewire.mask.head import Camera
from facewire.shapes.patch import PATCH_PX, cut_patch
from facewire.shapes.procrustes import Similarity
from facewire.types import Gray, Image


class Frame(NamedTuple):
    image: Image  # the whole frame, or a crop of it
    to_image: Similarity  # from the whole frame's pixels
    width: int
    height: int
    camera: Camera
    elapsed_s: float  # since the frame before; always above 0

    def cut(self, to_frame: Similarity, size_px: int = PATCH_PX) -> Gray:
        return cut_patch(self.image, self.to_image.after(to_frame), size_px)
