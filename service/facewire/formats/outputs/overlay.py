"""Results drawn on their frames, as an H.264 video."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace

from facewire.core.frame import FRAME_MS
from facewire.errors import InputError
from facewire.formats.media.frame import DecodedFrame
from facewire.formats.media.video import open_video
from facewire.formats.outputs import Write
from facewire.formats.outputs.drawing import draw_result
from facewire.tracking.model import Model
from facewire.tracking.result import Result
from facewire.types import Image

_MILLISECOND = Fraction(1, 1000)
_ENCODER = "facewire"  # any program that edits the video puts its own name in this tag


def is_overlay(path: Path) -> bool:
    with suppress(InputError), path.open("rb") as file, open_video(file) as video:
        return video.metadata.get("encoder") == _ENCODER
    return False


@contextmanager
def overlay_writer(file: BinaryIO, model: Model, max_faces: int) -> Iterator[Write]:
    """Needs BGR frames. The video has the first frame's size, and later ones are fitted into it."""
    last_ms, source, source_start_ms = -1, None, 0.0

    def write(frame: DecodedFrame, result: Result) -> None:
        nonlocal last_ms, source, source_start_ms
        image = frame.image.copy()
        draw_result(image, result, model)
        if last_ms < 0:  # H.264 needs even sizes
            encoder.height, encoder.width = (side + side % 2 for side in image.shape[:2])
            aspect = Fraction(frame.pixel_aspect).limit_denominator(1000)
            encoder.sample_aspect_ratio = aspect
        elif frame.source != source:  # a folder's files follow one another
            source_start_ms = max(0, last_ms + FRAME_MS - frame.time_ms)
        source, last_ms = frame.source, max(last_ms + 1, round(source_start_ms + frame.time_ms))
        picture = av.VideoFrame.from_ndarray(_fitted(image, encoder.width, encoder.height), "bgr24")
        picture.pts, picture.time_base = last_ms, _MILLISECOND
        video.mux(stream.encode(picture))

    with av.open(file, "w", format="mp4") as video:
        video.metadata["encoding_tool"] = _ENCODER
        stream = video.add_stream("h264", 30, {"preset": "veryfast", "crf": "20"})
        encoder = stream.codec_context
        encoder.time_base = _MILLISECOND
        encoder.colorspace = Colorspace.ITU601  # as converted; players would guess
        yield write
        video.mux(stream.encode(None))


def _fitted(image: Image, width: int, height: int) -> Image:
    """Scaled to fit, without stretching, and padded with black."""
    if image.shape[:2] == (height, width):
        return image
    rows, columns = (side + side % 2 for side in image.shape[:2])
    scale = min(width / columns, height / rows)
    return np.asarray(cv2.warpAffine(image, scale * np.eye(2, 3), (width, height)))
