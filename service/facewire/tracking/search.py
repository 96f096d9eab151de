"""What one stream scans in each frame: for missing faces, or for rivals of those it follows."""

from collections.abc import Sequence

from facewire.core import scans
from facewire.core.finding import LEAST_ROLLED
from facewire.core.proposals import Scan
from facewire.core.scans import ROLLED, UPRIGHT, Sweep

# How often every place is visited: for upright faces, large rolled ones, and small rolled ones.
UPRIGHT_S, _ROLLED_S, _SMALL_ROLLED_S = 0.2, 0.45, 6.0
_WITH_A_FACE = 0.3  # the pace of the search for rolled faces, while some face is in view
RIVALS_S = 1.0


class Search:
    def __init__(self, width: int, height: int) -> None:
        self._size = width, height
        self._sizes_px = scans.sizes_px(width, height, scans.STREAM_DETAIL_PX)
        large_px = [it for it in self._sizes_px if it > LEAST_ROLLED * min(width, height)]
        self._upright = self._sweep(self._sizes_px, UPRIGHT, UPRIGHT_S)
        self._rolled = (
            self._sweep(large_px, ROLLED, _ROLLED_S),
            self._sweep(self._sizes_px[len(large_px) :], ROLLED, _SMALL_ROLLED_S),
        )
        self._rivals: dict[int, Sweep] = {}

    def for_missing(self, elapsed_s: float, alone: bool) -> list[Scan]:
        rolled_s = elapsed_s if alone else _WITH_A_FACE * elapsed_s
        return self._upright.due(elapsed_s) + [
            it for own in self._rolled for it in own.due(rolled_s)
        ]

    def for_rivals(self, elapsed_s: float, least_px: float) -> list[Scan]:
        """Only large faces can be rivals, and those cost little to look for."""
        sizes_px = [it for it in self._sizes_px if it * scans.SIZE_STEP**0.5 > least_px]
        if len(sizes_px) not in self._rivals:
            self._rivals[len(sizes_px)] = self._sweep(sizes_px, UPRIGHT, RIVALS_S)
        return self._rivals[len(sizes_px)].due(elapsed_s)

    def _sweep(self, sizes_px: list[float], rolls_rad: Sequence[float], period_s: float) -> Sweep:
        each = (scans.covering(*self._size, size_px, rolls_rad) for size_px in sizes_px)
        return Sweep([scan for some in each for scan in some], period_s)
