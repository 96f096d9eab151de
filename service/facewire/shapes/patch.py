"""Cutting an upright face of a standard size out of a frame, at much the same cost for any."""

import numpy as np
from numpy.typing import NDArray

from facewire.kernels import clamp, kernel
from facewire.lanes import prefetch
from facewire.shapes.procrustes import Similarity
from facewire.types import Gray, Image, Pixels

PATCH_PX = 112
UNIT_PX = 46.0  # the face unit in a patch
PATCH_MIDDLE = (PATCH_PX - 1) / 2 * (1 + 1j)
UNIT_TO_PATCH = Similarity(UNIT_PX + 0j, PATCH_MIDDLE)
PATCH_TO_UNIT = UNIT_TO_PATCH.inverse()
_ALIASING_STEP = 1.6  # in pixels; bilinear sampling needs a shrunk image past it
_MOST_TAPS = 4  # of a shrunk pixel along each axis, which bounds the cost of a large face
_LINE_BYTES, _ROWS_AHEAD = 64, 4  # a frame is not in the cache, and its rows lie far apart
_BLUE, _GREEN, _RED = 29, 150, 77  # shares of grey, in 256ths


def as_pixels(image: Image) -> Pixels:
    pixels = np.ascontiguousarray(image).reshape(*image.shape[:2], -1)
    pixels.setflags(write=False)
    return pixels


def cut_patch(image: Image, to_image: Similarity, size_px: int = PATCH_PX) -> Gray:
    """A grey square whose pixel z shows the image at `to_image(z)`; edges repeat."""
    patch = np.empty((size_px, size_px), np.uint8)
    fill_patch(patch, as_pixels(image), complex(to_image.factor), complex(to_image.shift))
    return patch


@kernel
def fill_patch(patch: Gray, pixels: Pixels, factor: complex, shift: complex) -> None:
    """Pixel z of the patch shows the image at factor·z + shift."""
    height, width, shrink = pixels.shape[0], pixels.shape[1], 1
    while shrink * _ALIASING_STEP <= abs(factor) and 2 * shrink <= min(height, width):
        shrink *= 2
    down, across = patch.shape[0] / 2, patch.shape[1] / 2
    middle = factor * complex(across - 0.5, down - 0.5) + shift
    reach_x = abs(factor.real) * across + abs(factor.imag) * down
    reach_y = abs(factor.imag) * across + abs(factor.real) * down
    left, columns = _span(middle.real / shrink, reach_x / shrink + 2, width // shrink)
    top, rows = _span(middle.imag / shrink, reach_y / shrink + 2, height // shrink)
    region = _shrunk(pixels, left * shrink, top * shrink, columns, rows, shrink)
    origin = complex(left, top) * shrink + (shrink - 1) / 2 * (1 + 1j)
    _warp(patch, region, factor * (1 / shrink), (shift - origin) * (1 / shrink))


@kernel
def _span(middle: float, reach: float, length: int) -> tuple[int, int]:
    """The first place and the count: at least one, and all inside."""
    first = int(clamp(middle - reach, 0.0, length - 1.0))
    return first, int(clamp(middle + reach + 1, first + 1.0, float(length))) - first


@kernel
def _shrunk(pixels: Pixels, left: int, top: int, columns: int, rows: int, shrink: int) -> Gray:
    """Grey, with the last row and column repeated so that every pixel has neighbours."""
    region, taps = np.empty((rows + 1, columns + 1), np.uint8), min(shrink, _MOST_TAPS)
    sums, flat = np.empty(columns * shrink, np.uint16), pixels.ravel()
    channels, stride = pixels.shape[2], pixels.shape[1] * pixels.shape[2]
    near, far = max(shrink // 4 - 1, 0), max(3 * shrink // 4 - 1, 0)  # pairs of taps start here
    for row in range(rows):
        for tap in range(taps):
            y = top + row * shrink + (near if tap < 2 else far) + tap % 2
            first = y * stride + left * channels
            for at in range(first, first + len(sums) * channels + _LINE_BYTES, _LINE_BYTES):
                prefetch(flat, at + _ROWS_AHEAD * shrink * stride)
            _add_row(sums, flat, first, channels, tap > 0)
        if shrink == 1:
            for x in range(columns):
                region[row, x] = sums[x]
        elif shrink == 2:
            for x in range(columns):
                region[row, x] = np.uint16(sums[2 * x] + sums[2 * x + 1] + 2) >> 2
        else:
            for x in range(columns):
                a, b = np.uint32(x * shrink + near), np.uint32(x * shrink + far)
                region[row, x] = (sums[a] + sums[a + 1] + sums[b] + sums[b + 1] + 8) >> 4
        region[row, columns] = region[row, columns - 1]
    for x in range(columns + 1):
        region[rows, x] = region[rows - 1, x]
    return region


@kernel
def _add_row(sums: NDArray[np.uint16], flat: Gray, first: int, channels: int, keep: bool) -> None:
    kept = np.uint16(0xFFFF * keep)
    if channels == 1:
        for x in range(len(sums)):
            sums[x] = (sums[x] & kept) + flat[np.uintp(first + x)]
    else:
        for x in range(len(sums)):
            at = first + 3 * x
            blue, green, red = flat[np.uintp(at)], flat[np.uintp(at + 1)], flat[np.uintp(at + 2)]
            grey = np.uint16(_BLUE * blue + _GREEN * green + _RED * red + 128) >> 8
            sums[x] = (sums[x] & kept) + grey


@kernel
def _warp(patch: Gray, region: Gray, factor: complex, shift: complex) -> None:
    """Bilinear, in three loops so that two are vectorised: twice as fast as cv2.warpAffine."""
    height, width = region.shape
    flat, size = region.ravel(), patch.shape[1]
    places, quads = np.empty(size, np.uint32), np.empty(size, np.int32)
    rights, downs = np.empty(size, np.float32), np.empty(size, np.float32)
    for row in range(len(patch)):
        first = shift + factor * 1j * row
        for i in range(size):
            steps = np.float32(np.int32(i))  # no vector unit converts from 64 bits
            x = _inside(np.float32(first.real) + np.float32(factor.real) * steps, width)
            y = _inside(np.float32(first.imag) + np.float32(factor.imag) * steps, height)
            left, top = np.int32(x), np.int32(y)
            places[i] = top * np.int32(width) + left
            rights[i], downs[i] = x - np.float32(left), y - np.float32(top)
        for i in range(size):
            quads[i] = _pair(flat, places[i]) | _pair(flat, places[i] + np.uint32(width)) << 16
        for i in range(size):
            a, b = np.float32(np.uint8(quads[i])), np.float32(np.uint8(quads[i] >> 8))
            c, d = np.float32(np.uint8(quads[i] >> 16)), np.float32(np.uint8(quads[i] >> 24))
            upper, lower = a + (b - a) * rights[i], c + (d - c) * rights[i]
            patch[row, i] = np.int32(upper + (lower - upper) * downs[i] + np.float32(0.5))


@kernel
def _inside(place: np.float32, length: int) -> np.float32:
    """Short of the last pixel, so that the next one exists; NaN gives 0."""
    last = np.float32(length - 2)
    place = place if place > np.float32(0) else np.float32(0)
    return place if place < last else last


@kernel
def _pair(flat: Gray, at: np.uint32) -> np.uint16:
    return np.uint16(flat[at] | flat[at + np.uint32(1)] << 8)


@kernel
def flipped(patch: Gray) -> Gray:
    mirror, last = np.empty(patch.shape, np.uint8), patch.shape[1] - 1
    for y in range(len(patch)):
        for x in range(last + 1):
            mirror[y, x] = patch[y, np.uintp(last - x)]
    return mirror
