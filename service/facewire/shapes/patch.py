"""Cutting an upright face of a standard size out of a frame, at much the same cost for any."""

import math

import cv2
import numpy as np

from facewire.kernels import kernel
from facewire.shapes.procrustes import Similarity
from facewire.types import Gray, Image

PATCH_PX = 112
UNIT_PX = 46.0  # the face unit in a patch
_MIDDLE = (PATCH_PX - 1) / 2 * (1 + 1j)
_CACHE_LINE = 64
UNIT_TO_PATCH = Similarity(UNIT_PX + 0j, _MIDDLE)
PATCH_TO_UNIT = UNIT_TO_PATCH.inverse()


def cut_patch(image: Image, to_image: Similarity, size_px: int = PATCH_PX) -> Gray:
    """A grey square whose pixel z shows the image at `to_image(z)`; edges repeat."""
    factor, shift = to_image
    # Bilinear sampling aliases past a step of about 1.5 pixels, so shrink first.
    shrink = 1 << int(math.log2(max(abs(factor) / 0.8, 1)))
    shrink = min(shrink, 1 << int(math.log2(min(image.shape[:2]))))
    middle = factor * (size_px - 1) / 2 * (1 + 1j) + shift
    reach = (abs(factor.real) + abs(factor.imag)) * size_px / 2 + 2 * shrink
    left, right = _span(middle.real, reach, image.shape[1], shrink)
    top, bottom = _span(middle.imag, reach, image.shape[0], shrink)
    part = image[top:bottom, left:right]
    if shrink <= 4:
        # A fresh frame is rarely in the cache. Reading down its columns fetches many rows at once,
        # where reading along them would wait for each.
        part[:, ::_CACHE_LINE].T.copy()
    region = shrink_gray(part, shrink)
    origin = complex(left, top) + (shrink - 1) / 2 * (1 + 1j)
    if min(region.shape) < 2:
        region = np.pad(region, (0, 1), mode="edge")
    return _warp(region, factor / shrink, (shift - origin) / shrink, size_px)


@kernel
def _warp(region: Gray, factor: complex, shift: complex, size_px: int) -> Gray:
    """Bilinear, in three loops so that two are vectorised: twice as fast as cv2.warpAffine."""
    height, width = region.shape
    flat, patch = region.ravel(), np.empty((size_px, size_px), np.uint8)
    places, quads = np.empty(size_px, np.uint32), np.empty(size_px, np.int32)
    rights, downs = np.empty(size_px, np.float32), np.empty(size_px, np.float32)
    for row in range(size_px):
        first = shift + factor * 1j * row
        for i in range(size_px):
            x = _inside(np.float32(first.real) + np.float32(factor.real) * np.float32(i), width)
            y = _inside(np.float32(first.imag) + np.float32(factor.imag) * np.float32(i), height)
            left, top = np.int32(x), np.int32(y)
            places[i] = top * np.int32(width) + left
            rights[i], downs[i] = x - np.float32(left), y - np.float32(top)
        for i in range(size_px):
            quads[i] = _pair(flat, places[i]) | _pair(flat, places[i] + np.uint32(width)) << 16
        for i in range(size_px):
            a, b = np.float32(np.uint8(quads[i])), np.float32(np.uint8(quads[i] >> 8))
            c, d = np.float32(np.uint8(quads[i] >> 16)), np.float32(np.uint8(quads[i] >> 24))
            upper, lower = a + (b - a) * rights[i], c + (d - c) * rights[i]
            patch[row, i] = np.int32(upper + (lower - upper) * downs[i] + np.float32(0.5))
    return patch


@kernel
def _inside(place: np.float32, length: int) -> np.float32:
    """Short of the last pixel, so that the next one exists; NaN gives 0."""
    last = np.float32((length - 1) * 0.99999)
    place = place if place > np.float32(0) else np.float32(0)
    return place if place < last else last


@kernel
def _pair(flat: Gray, at: np.uint32) -> np.uint16:
    return np.uint16(flat[at] | flat[at + np.uint32(1)] << 8)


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
    # A copy even at full size, so that kernels meet only one kind of array.
    return np.asarray(cv2.resize(image, (width, height))) if factor > 1 else image.copy()
