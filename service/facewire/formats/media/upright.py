"""FFmpeg's frames as arrays, turned and flipped as a player shows them."""

import struct
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer, Type
from av.video.reformatter import ColorRange, VideoReformatter

from facewire.kernels import frozen
from facewire.shapes.stretch import full_range
from facewire.types import Image

_LUMA_FIRST = {"yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p", "nv12"}
_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}


class Orientation(NamedTuple):
    """One of the eight ways to show a picture: these steps, in this order."""

    transposed: bool = False
    flips_x: bool = False
    flips_y: bool = False

    def apply(self, image: Image) -> Image:
        if self.transposed:
            image = np.asarray(cv2.transpose(image))
        code = _FLIP_CODES.get((self.flips_x, self.flips_y))
        return image if code is None else np.asarray(cv2.flip(image, code))


def orientation_of(frame: av.VideoFrame) -> Orientation:
    # `frame.side_data` makes a cycle, which would keep every frame until the next collection.
    matrix = SideDataContainer(frame).get(Type.DISPLAYMATRIX)  # type: ignore[call-arg]
    if matrix is None:
        return Orientation()
    x_to_x, x_to_y, _, y_to_x, y_to_y = struct.unpack_from("5i", bytes(matrix))
    if abs(x_to_y) + abs(y_to_x) > abs(x_to_x) + abs(y_to_y):
        return Orientation(transposed=True, flips_x=y_to_x < 0, flips_y=x_to_y < 0)
    return Orientation(flips_x=x_to_x < 0, flips_y=y_to_y < 0)


def image_of(frame: av.VideoFrame, colour: bool, converter: VideoReformatter) -> Image:
    """Full-range grey, or BGR with `colour`; as stored, and not yet upright."""
    if colour or frame.format.name not in _LUMA_FIRST:
        converted = converter.reformat(frame, format="bgr24" if colour else "gray")
        return np.asarray(converted.to_ndarray(), np.uint8)
    return _luma(frame)


def _luma(frame: av.VideoFrame) -> Image:
    """The same as FFmpeg's conversion to grey, in a tenth of the time."""
    plane = frame.planes[0]
    rows = np.asarray(plane, np.uint8).reshape(-1, plane.line_size)
    if frame.color_range == ColorRange.JPEG:
        return rows[:, : frame.width].copy()  # the decoder still needs its own
    return full_range(frozen(rows), frame.width)
