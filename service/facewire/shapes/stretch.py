"""Making pictures and their points wider or narrower, for pixels that are not square."""

import cv2
import numpy as np

from facewire.types import Image, Points


def stretched_image(image: Image, across: float) -> Image:
    if across == 1:
        return image
    return np.asarray(cv2.resize(image, None, fx=max(across, 1 / image.shape[1]), fy=1))


def stretched_px(points_px: Points, across: float) -> Points:
    return np.asarray(points_px * (across, 1) + ((across - 1) / 2, 0), np.float32, order="C")
