"""The part of a frame that a tracker needs."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Crop:
    """A region of the whole frame, in its pixels; the picture sent is that region times `scale`."""

    x: int
    y: int
    width: int
    height: int
    scale: float
