"""When and where to look for missing faces, so that no one frame pays for a whole search."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

from facewire.core.proposals import Scan
from facewire.shapes.procrustes import Similarity

LEAST_UNIT_PX = 24.0  # finds faces from about 35 px wide
STREAM_DETAIL_PX, PICTURE_DETAIL_PX = 1280, 4096  # past this side, the least face grows with it
SIZE_STEP = 2 ** (1 / 3)
UPRIGHT = (0.0,)
ROLLED = tuple(step * math.pi / 4 for step in (1, -1, 2, -2, 3, -3, 4))
_BAND_AREA = 300.0  # in square face units: about the most that one scan covers
_NEAR_UNITS = 5.6  # the side of the square in which a lost face is sought


def sizes_px(width: int, height: int, detail_px: int) -> list[float]:
    """The face units to look for, largest first. Small frames can afford smaller faces."""
    side = max(height, width)
    least_px = LEAST_UNIT_PX * min(max(side / 288, 2 / 3), max(side / detail_px, 1))
    count = math.ceil(math.log(min(height, width) / 1.1 / least_px, SIZE_STEP))
    return [least_px * SIZE_STEP**step for step in reversed(range(count))]


@lru_cache(maxsize=256)
def covering(width: int, height: int, unit_px: float, rolls_rad: Sequence[float]) -> list[Scan]:
    """Scans of a whole frame, in bands that overlap by a face."""
    bands = max(min(round(height * width / unit_px**2 / _BAND_AREA), int(height / unit_px / 6)), 1)
    extent = complex(width, min(height / bands + unit_px, height))
    middles = [complex(width / 2, (band + 0.5) * height / bands) for band in range(bands)]
    return [Scan(middle, extent, unit_px, roll) for roll in rolls_rad for middle in middles]


def around(placement: Similarity) -> list[Scan]:
    unit_px, roll_rad = placement.scale, math.atan2(placement.factor.imag, placement.factor.real)
    extent = _NEAR_UNITS * unit_px * (1 + 1j) / (abs(math.cos(roll_rad)) + abs(math.sin(roll_rad)))
    return [Scan(placement.shift, extent, unit_px * SIZE_STEP**n, roll_rad) for n in (-1, 0, 1)]


class Sweep:
    """Goes round some scans once in a period, a few in each frame."""

    def __init__(self, scans: list[Scan], period_s: float) -> None:
        costs = [scan.cost for scan in scans]
        self.scans, self._period_s, self.fits_a_second = scans, period_s, sum(costs) / period_s
        self._costs_s = [cost / self.fits_a_second for cost in costs]
        self._next, self._credit_s = 0, 0.0

    def earn(self, elapsed_s: float) -> None:
        self._credit_s = min(self._credit_s + elapsed_s, self._period_s)

    def due(self) -> Iterator[Scan]:
        """The part of a round that has been earned. What is not taken now stays due."""
        while self.scans and self._credit_s > 0:
            number, self._next = self._next, (self._next + 1) % len(self.scans)
            self._credit_s -= self._costs_s[number]
            yield self.scans[number]
