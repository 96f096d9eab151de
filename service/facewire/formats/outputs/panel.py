"""A face's channels as bars, grouped by the part of the face that they move."""

import re

import cv2

from facewire.formats.outputs.lettering import WHITE, draw_text
from facewire.mask.channels import CHANNELS
from facewire.tracking.result import Face
from facewire.types import Image

_TITLES = ("brows", "eyes", "cheeks", "nose", "jaw", "mouth")  # channels start with the singular
_BAR_BGR, _TRACK_BGR = (110, 255, 70), (95, 95, 95)
_TITLE_BGR, _UNSEEN_BGR = (255, 225, 190), (130, 130, 130)
_SMALLEST_ROW_PX = 9
_LABEL_ROWS, _BAR_ROWS = 6.2, 2.0  # widths, in heights of a row


def _rows() -> list[tuple[str, tuple[str, ...]]]:
    """A label, with no channel for a title, or with the subject's right one and left one."""
    rows: dict[tuple[str, str], tuple[str, ...]] = {}
    for title in _TITLES:
        part = title.removesuffix("s")
        rows[part, title.upper()] = ()
        for name in CHANNELS:
            if name.startswith(part) and not name.startswith("eyeLook"):  # drawn as the gaze
                stem = re.sub("(Left|Right)$", "", name)
                label = " ".join(re.findall("[A-Z][a-z]+", stem)).lower() or "sideways"
                sides = ("", "") if stem == name else ("Right", "Left")
                rows[part, label] = tuple(stem + side for side in sides)
    return [(label, channels) for (_, label), channels in rows.items()]


_ROWS = _rows()


def draw_panel(image: Image, face: Face, top: int) -> None:
    """At the side that the face leaves freer. A small picture has no room for it."""
    rows_across = _LABEL_ROWS + 2 * _BAR_ROWS + 0.5
    row_px = int(min((image.shape[0] - top) / (len(_ROWS) + 1), image.shape[1] / 4 / rows_across))
    width = round(row_px * rows_across)
    if not face.expression or row_px < _SMALLEST_ROW_PX:
        return
    room_left, room_right = face.points[:, 0].min(), image.shape[1] - face.points[:, 0].max()
    left = 0 if room_left >= min(width, room_right) else image.shape[1] - width
    panel = image[top : top + (len(_ROWS) + 1) * row_px, left : left + width]
    panel //= 3
    middle, reach = round(row_px * (_LABEL_ROWS + _BAR_ROWS)), round(row_px * _BAR_ROWS)
    text_px, unseen = round(0.6 * row_px), face.unseen or ()
    for number, (label, channels) in enumerate(_ROWS, 1):
        base = number * row_px
        if not channels:
            draw_text(panel, label, (row_px // 4, base), text_px, _TITLE_BGR)
            continue
        colour = _UNSEEN_BGR if all(name in unseen for name in channels) else WHITE
        draw_text(panel, label, (row_px // 2, base), text_px, colour)
        for side, name in zip((-1, 1), channels, strict=True):
            if name not in unseen:
                start = middle + side, base - text_px
                cv2.rectangle(panel, start, (middle + side * reach, base), _TRACK_BGR, cv2.FILLED)
                if length := round(reach * face.expression[name]):
                    end = middle + side * length, base
                    cv2.rectangle(panel, start, end, _BAR_BGR, cv2.FILLED)
