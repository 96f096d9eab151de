"""What every source of frames gives."""

from dataclasses import dataclass

from facewire.types import Gray, Image


@dataclass(frozen=True, slots=True)
class DecodedFrame:
    index: int  # from 0
    time_ms: float  # since the first frame
    image: Image
    source: str | None = None  # the file's name, for a picture, or for a video in a folder
    pixel_aspect: float = 1.0  # a pixel's width over its height
    # Beside a colour image: as it is decoded alone, since grey made from colours differs a little.
    grey: Gray | None = None
