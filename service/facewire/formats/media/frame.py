"""What every source of frames gives."""

from dataclasses import dataclass

from facewire.types import Image


@dataclass(frozen=True, slots=True)
class DecodedFrame:
    index: int  # from 0
    time_ms: float  # since the first frame
    image: Image
    source: str | None = None  # the file's name, if this is a picture that stands alone
