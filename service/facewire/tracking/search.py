"""What one stream scans in each frame: for missing faces, or for rivals of those it follows."""

import math
from collections.abc import Iterator, Sequence

from facewire.core import scans
from facewire.core.finding import LEAST_ROLLED
from facewire.core.frame import Frame
from facewire.core.proposals import Scan
from facewire.core.scans import ROLLED, UPRIGHT, Sweep
from facewire.shapes.procrustes import Similarity
from facewire.tracking.stir import Stir

# How often a place that has changed is visited: for upright faces, large rolled ones, and small
# rolled ones.
UPRIGHT_S, _ROLLED_S, _SMALL_ROLLED_S = 0.2, 0.45, 6.0
_WITH_A_FACE = 0.1  # the pace of the search for rolled faces, while some face is in view
# The pace at which all places are visited, changed or not: with no face in view, and with one.
_STILL_ALONE, _STILL_WITH_A_FACE = 0.1, 0.05
_BACKGROUND = 1 / 3  # a face this much smaller than all that are followed waits for that pace
_WATCH_GAP_S = 0.09
_SPARE_FITS_A_SECOND = 200  # beyond what the upright sweep takes: this bounds the cost
RIVALS_S = 2.0


class _Watch:
    """A sweep that visits each place once after it has changed."""

    def __init__(self, sweep: Sweep, stir: Stir) -> None:
        self.sweep, self._stir = sweep, stir
        self._visits = dict.fromkeys(sweep.scans, 0)  # by the stir's time, the oldest first

    def due(self, least_px: float) -> Iterator[Scan]:
        if next(iter(self._visits.values()), math.inf) < self._stir.last_change:
            for scan in self.sweep.due():
                since, self._visits[scan] = self._visits.pop(scan), self._stir.now
                if scan.unit_px > least_px and (part := self._stir.narrowed(scan, since)):
                    yield part


class Search:
    def __init__(self, width: int, height: int) -> None:
        self._size, self._stir, self._unwatched_s = (width, height), Stir(width, height), math.inf
        self._sizes_px = scans.sizes_px(width, height, scans.STREAM_DETAIL_PX)
        large_px = [it for it in self._sizes_px if it > LEAST_ROLLED * min(width, height)]
        plans = (
            (self._sizes_px, UPRIGHT, UPRIGHT_S),
            (large_px, ROLLED, _ROLLED_S),
            (self._sizes_px[len(large_px) :], ROLLED, _SMALL_ROLLED_S),
        )
        self._quick = [_Watch(self._sweep(*plan), self._stir) for plan in plans]
        self._slow = [self._sweep(*plan) for plan in plans]
        self._rivals: dict[int, Sweep] = {}
        self.fits_a_second = self._slow[0].fits_a_second + _SPARE_FITS_A_SECOND

    def for_missing(self, frame: Frame, followed: list[Similarity]) -> Iterator[Scan]:
        """The most promising first."""
        self._unwatched_s += frame.elapsed_s
        if self._unwatched_s > _WATCH_GAP_S:
            self._stir.look(frame.pixels, followed)
            self._unwatched_s = 0.0
        rolled, still = (_WITH_A_FACE, _STILL_WITH_A_FACE) if followed else (1.0, _STILL_ALONE)
        for quick, slow, pace in zip(self._quick, self._slow, (1.0, rolled, rolled), strict=True):
            quick.sweep.earn(pace * frame.elapsed_s)
            slow.earn(still * pace * frame.elapsed_s)
        least_px = _BACKGROUND * min([it.scale for it in followed], default=0)
        for quick, slow in zip(self._quick, self._slow, strict=True):
            yield from quick.due(least_px)
            yield from slow.due()

    def look_again(self) -> None:
        """As if all had changed. A face that is lost may be anywhere, and still."""
        self._stir.stir_all()

    def for_rivals(self, elapsed_s: float, least_px: float) -> Iterator[Scan]:
        """Only large faces can be rivals, and those cost little to look for."""
        sizes_px = [it for it in self._sizes_px if it * scans.SIZE_STEP**0.5 > least_px]
        if len(sizes_px) not in self._rivals:
            self._rivals[len(sizes_px)] = self._sweep(sizes_px, UPRIGHT, RIVALS_S)
        self._rivals[len(sizes_px)].earn(elapsed_s)
        return self._rivals[len(sizes_px)].due()

    def _sweep(self, sizes_px: list[float], rolls_rad: Sequence[float], period_s: float) -> Sweep:
        each = (scans.covering(*self._size, size_px, rolls_rad) for size_px in sizes_px)
        return Sweep([scan for some in each for scan in some], period_s)
