"""Crops and encodes frames. The only module that needs Pillow."""

from io import BytesIO
from typing import TYPE_CHECKING, TypeAlias

from PIL import Image

from facewire_client.messages import Crop

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Pixels: TypeAlias = "Image.Image | NDArray[np.uint8]"  # an array is grey or BGR, as in OpenCV


def size_of(frame: Pixels) -> tuple[int, int]:
    if isinstance(frame, Image.Image):
        return frame.size
    if frame.dtype != "uint8" or frame.ndim < 2 or frame.shape[2:] not in ((), (3,)):
        raise ValueError(f"expected a grey or BGR uint8 array, got {frame.dtype} {frame.shape}")
    return frame.shape[1], frame.shape[0]


def encode(frame: Pixels, crop: Crop | None, quality: int) -> bytes:
    """A grey JPEG of the crop, or of the whole frame."""
    width, height = size_of(frame)
    crop = crop or Crop(x=0, y=0, width=width, height=height, scale=1)
    region = _cut(frame, crop["x"], crop["y"], crop["width"], crop["height"]).convert("L")
    size = round(region.width * crop["scale"]), round(region.height * crop["scale"])
    jpeg = BytesIO()
    region.resize(size, Image.Resampling.HAMMING).save(jpeg, "JPEG", quality=quality)
    return jpeg.getvalue()


def _cut(frame: Pixels, x: int, y: int, width: int, height: int) -> Image.Image:
    if isinstance(frame, Image.Image):
        return frame.crop((x, y, x + width, y + height))
    mode, stored = ("L", "L") if frame.ndim == 2 else ("RGB", "BGR")
    region = frame[y : y + height, x : x + width]
    return Image.frombytes(mode, (width, height), region.tobytes(), "raw", stored)
