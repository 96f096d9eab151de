"""When and where to look for missing faces, so that no one frame pays for a whole search."""

import math
from collections.abc import Callable
from functools import partial

from facewire.boosted.proposer import VIEWS, Proposer
from facewire.shapes.procrustes import Similarity
from facewire.tracking.proposals import Proposal, Region, propose, viola_jones
from facewire.types import Image

SWEEP_S = 0.2  # every size and place is visited this often
LEAST_UNIT_PX = 24.0  # finds faces from about 35 px wide
_FULL_DETAIL_PX = 1280  # in a stream with a longer side, the least face grows in proportion
_PICTURE_DETAIL_PX = 4096
_SIZE_STEP = 2 ** (1 / 3)
_BAND_AREA = 300.0  # in square face units: the most that one scan covers
_SWEEP_CASCADE_PX, _PICTURE_CASCADE_PX = 80, 240

Scan = Callable[[Image], list[Proposal]]


class Search:
    def __init__(self, proposer: Proposer) -> None:
        self._proposer = proposer
        self._size = (0, 0)
        self._scans: list[tuple[float, Scan]] = []
        self._next = 0
        self._credit = 0.0  # in sweeps

    def everywhere(self, image: Image) -> list[Proposal]:
        scans = self._plan(*image.shape[:2], _PICTURE_DETAIL_PX)
        return [proposal for _, scan in scans for proposal in scan(image)]

    def second_opinion(self, image: Image) -> list[Proposal]:
        return [p for view in range(VIEWS) for p in viola_jones(image, view, _PICTURE_CASCADE_PX)]

    def near(self, image: Image, placement: Similarity) -> list[Proposal]:
        unit_px, (x, y) = abs(placement.turn), (placement.shift.real, placement.shift.imag)
        reach = 2.8 * unit_px
        region = Region(int(x - reach), int(y - reach), int(x + reach), int(y + reach))
        sizes_px = unit_px / _SIZE_STEP, unit_px, unit_px * _SIZE_STEP
        return [p for size_px in sizes_px for p in propose(self._proposer, image, region, size_px)]

    def sweep(self, image: Image, elapsed_s: float) -> list[Proposal]:
        """The part of the sweep that this much time has earned; large faces come first."""
        if self._size != image.shape[:2]:
            self._size, self._next = image.shape[:2], 0
            self._scans = self._plan(*self._size, _FULL_DETAIL_PX)
            self._scans.append((0.0, partial(viola_jones, view=1, side_px=_SWEEP_CASCADE_PX)))
        self._credit = min(self._credit + elapsed_s / SWEEP_S, 1.0)
        proposals = []
        for _ in self._scans:
            if self._credit <= 0:
                break
            share, scan = self._scans[self._next]
            proposals += scan(image)
            self._credit, self._next = self._credit - share, (self._next + 1) % len(self._scans)
        # This goes on for as long as a face is missing, so only good proposals earn a fit.
        return [proposal for proposal in proposals if proposal.score >= 0]

    def _plan(self, height: int, width: int, detail_px: int) -> list[tuple[float, Scan]]:
        """Scans that cover the frame, each with its share of the cost."""
        unit_px = min(
            LEAST_UNIT_PX * max(max(height, width) / detail_px, 1), max(height, width) / 12
        )
        unit_px = max(unit_px, LEAST_UNIT_PX * 2 / 3)
        scans: list[tuple[float, Scan]] = []
        while unit_px < min(height, width) / 1.3:
            area = height * width / unit_px**2
            bands = max(min(round(area / _BAND_AREA), int(height / unit_px / 6)), 1)
            for band in range(bands):
                top, bottom = band * height / bands - unit_px, (band + 1) * height / bands + unit_px
                region = Region(0, int(top), width, math.ceil(bottom))
                scans.append(
                    (area / bands, partial(propose, self._proposer, region=region, unit_px=unit_px))
                )
            unit_px *= _SIZE_STEP
        whole = sum(area for area, _ in scans)
        return [(area / whole, scan) for area, scan in reversed(scans)]
