"""When and where to look for missing faces, so that no one frame pays for a whole search."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from facewire.boosted.proposer import Proposer
from facewire.core.proposals import FRONTAL, Proposal, Region, propose, viola_jones
from facewire.shapes.procrustes import Similarity
from facewire.types import Image

SWEEP_S = 0.2  # every size and place is visited this often
LEAST_UNIT_PX = 24.0  # finds faces from about 35 px wide
_STREAM_DETAIL_PX, _PICTURE_DETAIL_PX = 1280, 4096  # past this side, the least face grows with it
_SIZE_STEP = 2 ** (1 / 3)
_BAND_AREA = 300.0  # in square face units: about the most that one scan covers
_SWEEP_CASCADE_PX = 80


class Scan(NamedTuple):
    region: Region
    unit_px: float
    share: float  # of the cost of all the scans of a frame


def plan(height: int, width: int, detail_px: int) -> list[Scan]:
    """Scans that cover a frame at every size of face, largest first."""
    side = max(height, width)
    # Small frames can afford smaller faces.
    unit_px = LEAST_UNIT_PX * min(max(side / 288, 2 / 3), max(side / detail_px, 1))
    scans = []
    while unit_px < min(height, width) / 1.3:
        area = height * width / unit_px**2
        bands = max(min(round(area / _BAND_AREA), int(height / unit_px / 6)), 1)
        for band in range(bands):
            top, bottom = band * height / bands - unit_px, (band + 1) * height / bands + unit_px
            scans.append(Scan(Region(0, int(top), width, math.ceil(bottom)), unit_px, area / bands))
        unit_px *= _SIZE_STEP
    whole = sum(scan.share for scan in scans)
    return [scan._replace(share=scan.share / whole) for scan in reversed(scans)]


def octaves(proposer: Proposer, image: Image) -> Iterator[list[Proposal]]:
    """A whole picture's proposals, an octave of sizes at a time: the small ones cost the most."""
    scans = plan(len(image), image.shape[1], _PICTURE_DETAIL_PX)
    for _, octave in groupby(
        scans, lambda scan: int(math.log2(scans[0].unit_px / scan.unit_px) + 0.1)
    ):
        yield [p for scan in octave for p in propose(proposer, image, scan.region, scan.unit_px)]


def near(proposer: Proposer, image: Image, placement: Similarity) -> list[Proposal]:
    unit_px, (x, y) = placement.scale, (placement.shift.real, placement.shift.imag)
    reach = 2.8 * unit_px
    region = Region(int(x - reach), int(y - reach), int(x + reach), int(y + reach))
    sizes_px = unit_px / _SIZE_STEP, unit_px, unit_px * _SIZE_STEP
    return [
        proposal for size_px in sizes_px for proposal in propose(proposer, image, region, size_px)
    ]


class Sweep:
    """Goes round all the scans of a stream, a few in each frame."""

    def __init__(self, proposer: Proposer) -> None:
        self._proposer, self._size = proposer, (0, 0)
        self._scans: list[Scan] = []
        self._next, self._credit = 0, 0.0

    def advance(self, image: Image, elapsed_s: float) -> list[Proposal]:
        """The part of a round that this much time has earned."""
        if self._size != image.shape[:2]:
            self._size, self._next = image.shape[:2], 0
            self._scans = plan(*self._size, _STREAM_DETAIL_PX)
        self._credit, proposals = min(self._credit + elapsed_s / SWEEP_S, 1.0), []
        while self._scans and self._credit > 0:
            if not self._next:
                proposals += viola_jones(image, FRONTAL, _SWEEP_CASCADE_PX)
            region, unit_px, share = self._scans[self._next]
            proposals += propose(self._proposer, image, region, unit_px)
            self._credit, self._next = self._credit - share, (self._next + 1) % len(self._scans)
        # This goes on for as long as a face is missing, so only good proposals earn a fit.
        return [proposal for proposal in proposals if proposal.score >= 0]
