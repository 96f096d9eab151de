"""JPEG, PNG and WebP pictures, upright, with their size checked before they are decoded."""

from io import BytesIO

import cv2
import numpy as np
import PIL.Image

from facewire.errors import InputError
from facewire.types import Image

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
MAX_PIXELS = 64_000_000


def check_size(width: int, height: int, max_pixels: int = MAX_PIXELS) -> None:
    if width * height > max_pixels:
        raise InputError(f"{width} × {height} is more than the limit of {max_pixels:,} pixels")


def decode_picture(data: bytes, colour: bool = False, max_pixels: int = MAX_PIXELS) -> Image:
    """Grey, or BGR with `colour`; EXIF rotation is applied."""
    try:
        size = PIL.Image.open(BytesIO(data), formats=("JPEG", "PNG", "WEBP", "BMP")).size
    except PIL.Image.DecompressionBombError:
        raise InputError(f"the picture has more than the limit of {max_pixels:,} pixels") from None
    except (OSError, ValueError):
        raise InputError("expected a JPEG, PNG, WebP or BMP picture") from None
    check_size(*size, max_pixels)
    flags = cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if image is None:
        raise InputError("the picture is damaged or cut short")
    return np.asarray(image, np.uint8)
