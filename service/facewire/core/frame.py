"""One frame of a stream, as the parts of a tracker see it."""

import math
from typing import NamedTuple

from facewire.kernels import kernel
from facewire.mask.camera import Camera
from facewire.shapes.patch import PATCH_PX, as_pixels, cut_patch
from facewire.shapes.procrustes import IDENTITY, Similarity
from facewire.types import Gray, Image, Pixels

FRAME_MS = 1000 / 30  # what a frame lasts where nothing says otherwise
_FOCAL_A_DIAGONAL = 0.75  # the default: a 67° diagonal view, as many webcams have


class Canvas(NamedTuple):
    """A stream's whole frame, and the camera that takes it."""

    width: int
    height: int
    camera: Camera

    @classmethod
    def of_size(cls, width: int, height: int, focal_px: float | None = None) -> "Canvas":
        focal_px = focal_px or _FOCAL_A_DIAGONAL * math.hypot(width, height)
        return cls(width, height, Camera(float(focal_px), complex(width - 1, height - 1) / 2))


class Frame(NamedTuple):
    pixels: Pixels  # the whole frame, or a crop of it
    to_image: Similarity  # from the whole frame's pixels
    canvas: Canvas
    elapsed_s: float  # since the frame before; always above 0

    @classmethod
    def still(cls, image: Image) -> "Frame":
        canvas = Canvas.of_size(image.shape[1], image.shape[0])
        return cls(as_pixels(image), IDENTITY, canvas, FRAME_MS / 1000)

    def cut(self, to_frame: Similarity, size_px: int = PATCH_PX) -> Gray:
        return cut_patch(self.pixels, self.to_image.after(to_frame), size_px)


# A frame as a plain tuple, which a kernel takes several times faster than named ones.
Packed = tuple[Pixels, complex, complex, int, int, float, complex, float]


def packed(frame: Frame) -> Packed:
    pixels, to_image, (width, height, camera), elapsed_s = frame
    return pixels, *to_image, width, height, *camera, elapsed_s


@kernel
def unpacked(frame: Packed) -> Frame:
    pixels, factor, shift, width, height, focal_px, centre_px, elapsed_s = frame
    canvas = Canvas(width, height, Camera(focal_px, centre_px))
    return Frame(pixels, Similarity(factor, shift), canvas, elapsed_s)
