"""Stretching what video stores narrowly: pixels that are not square, and a limited range."""

import cv2
import numpy as np

from facewire.kernels import kernel
from facewire.types import Gray, Image, Points

_BLACK, _WHITE = np.uint8(16), np.uint8(235)  # of the limited range
_GAIN = round(2**16 * 255 / int(_WHITE - _BLACK))


def stretched_image(image: Image, across: float) -> Image:
    if across == 1:
        return image
    return np.asarray(cv2.resize(image, None, fx=max(across, 1 / image.shape[1]), fy=1))


def stretched_px(points_px: Points, across: float) -> Points:
    return np.asarray(points_px * (across, 1) + ((across - 1) / 2, 0), np.float32, order="C")


@kernel
def full_range(rows: Gray, width: int) -> Gray:
    """The first `width` of each row. OpenCV goes through floats, at thrice the cost."""
    image = np.empty((len(rows), width), np.uint8)
    for y in range(len(rows)):
        for x in range(width):
            level = min(max(rows[y, x], _BLACK), _WHITE) - _BLACK
            image[y, x] = np.uint32(np.uint8(level) * _GAIN + 2**15) >> 16
    return image
