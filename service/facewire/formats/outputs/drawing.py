"""A result, drawn on its BGR frame."""

import cv2
import numpy as np

from facewire.formats.outputs.rotation import head_rotation
from facewire.tracking.model import Model
from facewire.tracking.result import Face, Pose, Result
from facewire.types import Doubles, Floats, Image, Indices

_SHIFT = 4  # OpenCV draws between pixels when it is given sixteenths of one
_SEEN_BGR, _HIDDEN_BGR, _MASK_BGR = (110, 255, 70), (70, 110, 50), (255, 225, 190)
_AXES_BGR = ((70, 70, 255), (70, 220, 255), (255, 140, 50))
_MASK_OPACITY = 0.35
_FONT, _FONT_PX = cv2.FONT_HERSHEY_SIMPLEX, 22  # a capital's height at scale 1
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)


def draw_result(image: Image, result: Result, model: Model) -> None:
    text_px = max(7, min(image.shape[:2]) // 45)
    for face in result.faces:
        draw_face(image, face, model)
        left, bottom = face.points[:, 0].min(), face.points[:, 1].max()
        _draw_tag(image, f"id {face.id}", round(left), round(bottom), text_px)
    _draw_tag(image, f"frame {result.frame}  {result.time_ms / 1000:.2f} s", 0, 0, text_px)


def _draw_tag(image: Image, text: str, left: int, top: int, text_px: int) -> None:
    """White on black, and moved as far as it must be to stay inside the picture."""
    scale, stroke, margin = text_px / _FONT_PX, 1 + text_px // 20, text_px // 3
    width = cv2.getTextSize(text, _FONT, scale, stroke)[0][0] + 2 * margin
    height = text_px + 2 * margin
    left = max(0, min(left, image.shape[1] - width))
    top = max(0, min(top, image.shape[0] - height))
    cv2.rectangle(image, (left, top, width, height), _BLACK, cv2.FILLED)
    corner = left + margin, top + margin + text_px
    cv2.putText(image, text, corner, _FONT, scale, _WHITE, stroke, cv2.LINE_AA)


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
