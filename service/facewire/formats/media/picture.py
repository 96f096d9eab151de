"""JPEG, PNG, WebP and BMP pictures, upright, with their size checked before they are decoded."""

import re
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from itertools import islice

import cv2
import numpy as np
import simplejpeg
from PIL.BmpImagePlugin import BmpImageFile
from PIL.Image import DecompressionBombError
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile

from facewire.errors import InputError, TooLargeError
from facewire.types import Image

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
MAX_PIXELS = 64_000_000
# Each scan is a pass over the whole picture. Encoders write about ten, but the two bytes that start
# one also turn up by chance, once in 64 KiB, in the video that a phone appends to a photo.
_MAX_JPEG_SCANS = 1000
_SCAN = re.compile(b"\xff\xda")  # which finds them in half the time of `bytes.count`
_SHRINK_FLAGS = {1: 0, 2: cv2.IMREAD_REDUCED_GRAYSCALE_2, 4: cv2.IMREAD_REDUCED_GRAYSCALE_4}


class _Header(BytesIO):
    """Gives up on a header that is padded out to keep Pillow busy for seconds."""

    reads_left = 2000

    def read(self, size: int | None = -1) -> bytes:
        self.reads_left -= 1
        if self.reads_left < 0:
            raise OSError("endless header")
        return super().read(size)


@dataclass(slots=True)
class EncodedPicture:
    """Encoded bytes that are known to be of a safe size."""

    data: bytes
    size: tuple[int, int]  # width and height, before any EXIF rotation
    is_plain_jpeg: bool  # of one scan and with no EXIF, as cameras stream; the quickest to decode

    def decode(self, colour: bool = False, shrink: int = 1) -> Image:
        """Grey, or BGR with `colour`. A JPEG is quicker at a `shrink` of 2 or 4."""
        flags = (cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE) | _SHRINK_FLAGS[shrink]
        with suppress(cv2.error):
            if (image := cv2.imdecode(np.frombuffer(self.data, np.uint8), flags)) is not None:
                return np.asarray(image, np.uint8)
        raise InputError("the picture is damaged or cut short")


def check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise TooLargeError(f"{width} × {height} is more than the limit of {max_pixels:,} pixels")


def open_picture(data: bytes, max_pixels: int = MAX_PIXELS) -> EncodedPicture:
    is_jpeg = data.startswith(b"\xff\xd8")
    scans = list(islice(_SCAN.finditer(data), _MAX_JPEG_SCANS + 1)) if is_jpeg else []
    if len(scans) > _MAX_JPEG_SCANS:
        raise TooLargeError(f"the JPEG has more than the limit of {_MAX_JPEG_SCANS} scans")
    width, height = _stated_size(data, max_pixels)
    check_size(width, height, max_pixels)
    plain = len(scans) == 1 and data.find(b"Exif", 0, scans[0].start()) < 0
    return EncodedPicture(data, (width, height), plain)


def _stated_size(data: bytes, max_pixels: int) -> tuple[int, int]:
    try:  # on a small frame, Pillow takes longer over the header than the decoding does
        height, width, _, _ = simplejpeg.decode_jpeg_header(data, strict=False)
        return width, height
    except (ValueError, KeyError):
        pass
    for kind in (JpegImageFile, PngImageFile, WebPImageFile, BmpImageFile):
        try:
            return kind(_Header(data)).size
        except DecompressionBombError:
            raise TooLargeError(f"the picture is over the limit of {max_pixels:,} pixels") from None
        except (SyntaxError, OSError, ValueError):  # SyntaxError is "not my format"
            continue
    raise InputError("expected a JPEG, PNG, WebP or BMP picture")


def decode_picture(data: bytes, colour: bool = False) -> Image:
    return open_picture(data).decode(colour)


def stored_upright(data: bytes, suffix: str) -> bytes:
    """The same file, unless its EXIF turns it: then one whose pixels are turned instead."""
    if b"exif" not in data.lower():
        return data
    upright = decode_picture(data, colour=True)
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION
    stored = np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), flags))
    return data if np.array_equal(upright, stored) else cv2.imencode(suffix, upright)[1].tobytes()
