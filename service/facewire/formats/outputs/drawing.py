"""A result, drawn on its BGR frame."""

import cv2
import numpy as np

from facewire.formats.outputs.lettering import draw_tag
from facewire.formats.outputs.panel import draw_panel
from facewire.formats.outputs.rotation import eye_directions, head_rotations
from facewire.tracking.model import Model
from facewire.tracking.result import Face, Result
from facewire.types import Doubles, Floats, Image, Indices

_SHIFT = 4  # OpenCV draws between pixels when it is given sixteenths of one
_SEEN_BGR, _HIDDEN_BGR, _MASK_BGR = (110, 255, 70), (70, 110, 50), (255, 225, 190)
_AXES_BGR = ((70, 70, 255), (70, 220, 255), (255, 140, 50))
_MASK_OPACITY = 0.35
_GAZE_BGR = (255, 90, 255)


def draw_result(image: Image, result: Result, model: Model) -> None:
    text_px = max(7, min(image.shape[:2]) // 45)
    caption = f"frame {result.frame}  {result.time_ms / 1000:.2f} s"
    below_caption = draw_tag(image, caption, 0, 0, text_px)
    if result.faces:
        draw_panel(image, result.faces[0], below_caption)
    for face in result.faces:
        draw_face(image, face, model)
        left, bottom = face.points[:, 0].min(), face.points[:, 1].max()
        draw_tag(image, f"id {face.id}", round(left), round(bottom), text_px)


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
        head = head_rotations([face.pose])
        _draw_axes(image, head.as_matrix()[0], face.points.mean(axis=0), size_px / 2)
        if face.gaze and face.irises is not None:
            _draw_gaze(image, face.irises, eye_directions([face], head)[0], size_px)


def _draw_gaze(image: Image, irises: Floats, eyes: Doubles, face_px: float) -> None:
    """A ring on each iris, and a line from it the way that it looks."""
    radius, width = round(max(2, face_px / 25) * 2**_SHIFT), max(1, round(face_px / 150))
    tips = irises + eyes[:, :2] * face_px / 2
    for iris, tip in zip(_fixed(irises).tolist(), _fixed(tips).tolist(), strict=True):
        cv2.circle(image, iris, radius, _GAZE_BGR, width, cv2.LINE_AA, _SHIFT)
        cv2.line(image, iris, tip, _GAZE_BGR, width, cv2.LINE_AA, _SHIFT)


def _draw_axes(image: Image, rotation: Doubles, origin: Floats, length_px: float) -> None:
    """Towards the subject's left, up, and out of the nose."""
    axes = rotation * (1, -1, -1)
    start, width = _fixed(origin).tolist(), max(1, round(length_px / 50))
    for tip, colour in zip(_fixed(origin + length_px * axes[:2].T), _AXES_BGR, strict=True):
        cv2.line(image, start, tip.tolist(), colour, width, cv2.LINE_AA, _SHIFT)


def _fixed(pixels: Floats | Doubles) -> Indices:
    return np.asarray(np.rint(pixels * 2**_SHIFT), np.int32)
