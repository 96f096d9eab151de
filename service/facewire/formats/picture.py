"""JPEG, PNG, WebP and BMP pictures, upright, with their size checked before they are decoded."""

from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO

import cv2
import numpy as np
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile

from facewire.errors import InputError, TooLargeError
from facewire.types import Image

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
MAX_PIXELS = 64_000_000
_MAX_JPEG_SCANS = 100  # encoders write about ten, and each is a pass over the whole picture


class _Header(BytesIO):
    """Gives up on a header that is padded out to keep Pillow busy for seconds."""

    reads_left = 2000

    def read(self, size: int | None = -1) -> bytes:
        self.reads_left -= 1
        if self.reads_left < 0:
            raise OSError("endless header")
        return super().read(size)


@dataclass(slots=True)
class Picture:
    """Encoded bytes that are known to be of a safe size."""

    data: bytes
    pixels: int
    is_plain_jpeg: bool  # not progressive: by far the quickest kind to decode

    def decode(self, colour: bool = False) -> Image:
        """Grey, or BGR with `colour`; EXIF rotation is applied."""
        flags = cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE
        with suppress(cv2.error):
            if (image := cv2.imdecode(np.frombuffer(self.data, np.uint8), flags)) is not None:
                return np.asarray(image, np.uint8)
        raise InputError("the picture is damaged or cut short")


def check_size(width: int, height: int, max_pixels: int = MAX_PIXELS) -> None:
    if width * height > max_pixels:
        raise TooLargeError(f"{width} × {height} is more than the limit of {max_pixels:,} pixels")


def open_picture(data: bytes, max_pixels: int = MAX_PIXELS) -> Picture:
    for kind in (JpegImageFile, PngImageFile, WebPImageFile, BmpImageFile):
        try:
            header = kind(_Header(data))
        except (SyntaxError, OSError, ValueError):  # SyntaxError is Pillow's "not my format"
            continue
        check_size(*header.size, max_pixels)
        progressive = "progressive" in header.info
        if progressive and data.count(b"\xff\xda") > _MAX_JPEG_SCANS:
            raise TooLargeError(f"the JPEG has more than the limit of {_MAX_JPEG_SCANS} scans")
        plain_jpeg = kind is JpegImageFile and not progressive
        return Picture(data, header.width * header.height, plain_jpeg)
    raise InputError("expected a JPEG, PNG, WebP or BMP picture")


def decode_picture(data: bytes, colour: bool = False, max_pixels: int = MAX_PIXELS) -> Image:
    return open_picture(data, max_pixels).decode(colour)
