"""Results drawn on their frames, as an H.264 video."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace

from facewire.formats.media.frame import DecodedFrame
from facewire.formats.outputs.jsonl import Write
from facewire.formats.outputs.rotation import head_rotation
from facewire.tracking.model import Model
from facewire.tracking.result import Face, Pose, Result
from facewire.types import Doubles, Floats, Image, Indices

_MILLISECOND = Fraction(1, 1000)
_SHIFT = 4  # OpenCV draws between pixels when it is given sixteenths of one
_SEEN_BGR, _HIDDEN_BGR, _MASK_BGR = (110, 255, 70), (70, 110, 50), (255, 225, 190)
_AXES_BGR = ((70, 70, 255), (70, 220, 255), (255, 140, 50))
_MASK_OPACITY = 0.35


@contextmanager
def overlay_writer(path: Path, model: Model) -> Iterator[Write]:
    """Needs BGR frames. The video has the first frame's size, and later ones are fitted into it."""
    last_ms = -1

    def write(frame: DecodedFrame, result: Result) -> None:
        nonlocal last_ms
        image = frame.image.copy()
        for face in result.faces:
            draw_face(image, face, model)
        if last_ms < 0:  # H.264 needs even sizes
            stream.height, stream.width = (side + side % 2 for side in image.shape[:2])
        picture = av.VideoFrame.from_ndarray(_fitted(image, stream.width, stream.height), "bgr24")
        last_ms = max(last_ms + 1, round(frame.time_ms))
        picture.pts, picture.time_base = last_ms, _MILLISECOND
        video.mux(stream.encode(picture))

    with path.open("wb") as file, av.open(file, "w", format="mp4") as video:
        stream = video.add_stream("h264", 30, {"preset": "veryfast", "crf": "20"})
        stream.codec_context.time_base = _MILLISECOND
        stream.codec_context.colorspace = Colorspace.ITU601  # as converted; players would guess
        try:
            yield write
        finally:
            video.mux(stream.encode(None))


def draw_face(image: Image, face: Face, model: Model) -> None:
    size_px = float(np.ptp(face.points, axis=0).max())
    if face.mask is not None:
        lines = image.copy()
        triangles = list(_fixed(face.mask)[model.mask_triangles])
        cv2.polylines(lines, triangles, True, _MASK_BGR, 1, cv2.LINE_AA, _SHIFT)
        cv2.addWeighted(lines, _MASK_OPACITY, image, 1 - _MASK_OPACITY, 0, dst=image)
    radius = round(max(1, size_px / 110) * 2**_SHIFT)
    for index, point in enumerate(_fixed(face.points).tolist()):
        hidden = face.visibility is not None and face.visibility[index] < 0.5
        colour = _HIDDEN_BGR if hidden else _SEEN_BGR
        cv2.circle(image, point, radius, colour, cv2.FILLED, cv2.LINE_AA, _SHIFT)
    if face.pose:
        _draw_axes(image, face.pose, face.points.mean(axis=0), size_px / 2)


def _draw_axes(image: Image, pose: Pose, origin: Floats, length_px: float) -> None:
    """Towards the subject's left, up, and out of the nose."""
    axes = head_rotation(pose).as_matrix() * (1, -1, -1)
    start, width = _fixed(origin).tolist(), max(1, round(length_px / 50))
    for tip, colour in zip(_fixed(origin + length_px * axes[:2].T), _AXES_BGR, strict=True):
        cv2.line(image, start, tip.tolist(), colour, width, cv2.LINE_AA, _SHIFT)


def _fixed(pixels: Floats | Doubles) -> Indices:
    return np.asarray(np.rint(pixels * 2**_SHIFT), np.int32)


def _fitted(image: Image, width: int, height: int) -> Image:
    """Scaled to fit, without stretching, and padded with black."""
    if image.shape[:2] == (height, width):
        return image
    rows, columns = (side + side % 2 for side in image.shape[:2])
    scale = min(width / columns, height / rows)
    return np.asarray(cv2.warpAffine(image, scale * np.eye(2, 3), (width, height)))
