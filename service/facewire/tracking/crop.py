"""The part of a frame that a tracker needs."""

import math
from dataclasses import dataclass

from facewire.errors import InputError
from facewire.shapes.procrustes import Similarity

_REACH_UNITS = 1.5


@dataclass(frozen=True, slots=True)
class Crop:
    """A region of the whole frame, in its pixels; the picture sent is that region times `scale`."""

    x: int
    y: int
    width: int
    height: int
    scale: float

    def to_image(self, image_width: int, image_height: int) -> Similarity:
        """From the frame's pixels to those of the picture sent, whose size is rounded."""
        if (
            max(
                abs(image_width - self.width * self.scale),
                abs(image_height - self.height * self.scale),
            )
            > 1
        ):
            raise InputError(
                f"a {image_width} × {image_height} picture is not the crop at its scale"
            )
        scale = (image_width + image_height) / (self.width + self.height)
        middle = complex(self.x + (self.width - 1) / 2, self.y + (self.height - 1) / 2)
        return Similarity(
            scale + 0j, complex(image_width - 1, image_height - 1) / 2 - scale * middle
        )


def crop_around(
    placements: list[Similarity], width: int, height: int, detail_px: float
) -> Crop | None:
    """A region that holds these faces with room to move, at a face unit of `detail_px`."""
    units_px = [placement.scale for placement in placements]
    # A scale in sixteenths, on sides that are multiples of 16, gives a whole number of pixels.
    scale = min(math.ceil(16 * detail_px / min(units_px)), 16) / 16
    x, across = _extent([placement.shift.real for placement in placements], units_px, width)
    y, down = _extent([placement.shift.imag for placement in placements], units_px, height)
    return Crop(x, y, across, down, scale) if across and down else None


def _extent(middles_px: list[float], units_px: list[float], length: int) -> tuple[int, int]:
    low = min(at - _REACH_UNITS * unit for at, unit in zip(middles_px, units_px, strict=True))
    high = max(at + _REACH_UNITS * unit for at, unit in zip(middles_px, units_px, strict=True))
    size = min(math.ceil((high - low) / 16), length // 16) * 16
    # Starting on the same grid keeps a still face's pixels the same from frame to frame.
    return min(max(round((low + high - size) / 32) * 16, 0), length - size), size
