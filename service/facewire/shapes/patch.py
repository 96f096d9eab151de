"""Cutting an upright face of a standard size out of a frame, at a cost that its size leaves alone."""

import math

import cv2
import numpy as np

from facewire.shapes.procrustes import Similarity
from facewire.types import Gray, Image

PATCH_PX = 112
UNIT_PX = 46.0  # the face unit in a patch
_MIDDLE = (PATCH_PX - 1) / 2 * (1 + 1j)
UNIT_TO_PATCH = Similarity(UNIT_PX + 0j, _MIDDLE)
PATCH_TO_UNIT = UNIT_TO_PATCH.inverse()
_WARP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def cut_patch(image: Image, to_image: Similarity, size_px: int = PATCH_PX) -> Gray:
    """A grey square whose pixel z shows the image at `to_image(z)`; edges repeat."""
    turn, shift = to_image
    # Bilinear sampling aliases past a step of about 1.5 pixels, so shrink first.
    shrink = 1 << int(math.log2(max(abs(turn) / 0.8, 1)))
    shrink = min(shrink, 1 << int(math.log2(min(image.shape[:2]))))
    middle = turn * (size_px - 1) / 2 * (1 + 1j) + shift
    reach = (abs(turn.real) + abs(turn.imag)) * size_px / 2 + 2 * shrink
    left, right = _span(middle.real, reach, image.shape[1], shrink)
    top, bottom = _span(middle.imag, reach, image.shape[0], shrink)
    region = shrink_gray(image[top:bottom, left:right], shrink)
    origin = complex(left, top) + (shrink - 1) / 2 * (1 + 1j)
    matrix = Similarity(turn / shrink, (shift - origin) / shrink).matrix()
    patch = cv2.warpAffine(region, matrix, (size_px, size_px), None, _WARP, cv2.BORDER_REPLICATE)
    return np.asarray(patch)


def _span(middle: float, reach: float, length: int, step: int) -> tuple[int, int]:
    """At least one step of the image, on a fixed grid so that a still face gives a still patch."""
    steps = length // step
    first = min(max(int((middle - reach) // step), 0), steps - 1)
    last = min(max(int((middle + reach) // step) + 1, first + 1), steps)
    return first * step, last * step


def shrink_gray(image: Image, factor: int) -> Gray:
    """Grey, and smaller by a power of two; each pixel is the mean of at most 16."""
    height, width = image.shape[0] // factor, image.shape[1] // factor
    if factor > 4:
        image = np.asarray(cv2.resize(image, (2 * width, 2 * height)))
    if image.ndim == 3:
        image = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
    if factor == 4:
        image = np.asarray(cv2.resize(image, (2 * width, 2 * height)))
    return np.asarray(cv2.resize(image, (width, height))) if factor > 1 else image
