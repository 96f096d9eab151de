"""Text on a BGR picture. Its size is a capital's height."""

import cv2

from facewire.types import Image

WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
_FONT, _FONT_PX = cv2.FONT_HERSHEY_SIMPLEX, 22  # at scale 1


def draw_text(
    image: Image, text: str, base_left: tuple[int, int], text_px: int, colour: tuple[int, ...]
) -> None:
    scale, stroke = text_px / _FONT_PX, 1 + text_px // 20
    cv2.putText(image, text, base_left, _FONT, scale, colour, stroke, cv2.LINE_AA)


def draw_tag(image: Image, text: str, left: int, top: int, text_px: int) -> int:
    """White on black, moved as far as it must be to stay in the picture. Returns its bottom."""
    margin = text_px // 3
    width = cv2.getTextSize(text, _FONT, text_px / _FONT_PX, 1)[0][0] + 2 * margin
    height = text_px + 2 * margin
    left = max(0, min(left, image.shape[1] - width))
    top = max(0, min(top, image.shape[0] - height))
    cv2.rectangle(image, (left, top, width, height), _BLACK, cv2.FILLED)
    draw_text(image, text, (left + margin, top + margin + text_px), text_px, WHITE)
    return top + height
