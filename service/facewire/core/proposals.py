"""Places where a face might be."""

import cmath
import math
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np

from facewire.boosted.proposer import WINDOW_PX, WINDOW_UNIT_PX, Proposer, scan
from facewire.core.frame import Frame
from facewire.shapes.patch import fill_patch
from facewire.shapes.procrustes import Similarity
from facewire.types import Gray, Pixels

_MOST_WINDOWS = 40  # of one scan, which bounds the cost of a picture full of face-like things
_FITS_A_SCAN, _PIXELS_A_FIT = 0.5, 9000
_MARGIN_PX = WINDOW_PX // 3  # so that a face may reach past the region, or the frame


class Proposal(NamedTuple):
    log_odds: float
    view: int
    placement: Similarity  # of a face of unit size, in the frame


class Scan(NamedTuple):
    """A search of one region for faces of about one size and roll."""

    middle: complex
    extent: complex  # the region's width and height, along the image's axes
    unit_px: float
    roll_rad: float = 0.0

    @property
    def size(self) -> tuple[int, int]:
        """The height and width of the upright picture that is searched."""
        cos, sin = abs(math.cos(self.roll_rad)), abs(math.sin(self.roll_rad))
        extent = self.extent * WINDOW_UNIT_PX / self.unit_px
        sides = extent.imag * cos + extent.real * sin, extent.real * cos + extent.imag * sin
        return int(sides[0]) + 2 * _MARGIN_PX, int(sides[1]) + 2 * _MARGIN_PX

    @property
    def cost(self) -> float:
        """In fits of a face."""
        return _FITS_A_SCAN + math.prod(self.size) / _PIXELS_A_FIT

    def cut(self, pixels: Pixels) -> tuple[Gray, Similarity]:
        """That picture, and the way from it back to the image."""
        small = np.empty(self.size, np.uint8)
        factor = cmath.rect(self.unit_px / WINDOW_UNIT_PX, self.roll_rad)
        shift = self.middle - factor * complex(small.shape[1] - 1, small.shape[0] - 1) / 2
        fill_patch(small, pixels, factor, shift)
        return small, Similarity(factor, shift)


class Proposals:
    """Those of several scans of one frame. Most are never wanted, so each is made when it is."""

    def __init__(self, proposer: Proposer, frame: Frame, least_log_odds: float) -> None:
        self._proposer, self._pixels, self._least = proposer, frame.pixels, least_log_odds
        self._to_frame = frame.to_image.inverse()
        self._windows: list[tuple[list[float], Similarity]] = []

    def __len__(self) -> int:
        return len(self._windows)

    def add(self, where: Scan) -> None:
        small, back = where.cut(self._pixels)
        found = scan(self._proposer, small, self._least)
        if len(found) > _MOST_WINDOWS:
            found = found[np.argsort(-found[:, 0])[:_MOST_WINDOWS]]
        self._windows += zip(found.tolist(), repeat(self._to_frame.after(back)))

    def __iter__(self) -> Iterator[Proposal]:
        """The likeliest first."""
        for window, back in sorted(self._windows, key=lambda it: -it[0][0]):
            log_odds, x, y, growth, roll_rad, view = window
            factor = cmath.rect(WINDOW_UNIT_PX * math.exp(min(growth, 1)), roll_rad)
            yield Proposal(log_odds, int(view), back.after(Similarity(factor, complex(x, y))))


def same_place(one: Similarity, other: Similarity, units: float = 0.6) -> bool:
    small, large = sorted((one.scale, other.scale))
    return abs(one.shift - other.shift) < units * large and large < 1.7 * small


def best_of_each_place(likeliest_first: Iterable[Proposal], most: int) -> list[Proposal]:
    """Proposals in one place are rivals if they agree on the view and, roughly, on the roll."""
    kept: list[Proposal] = []
    for proposal in likeliest_first:
        if len(kept) == most:
            break
        if not any(_rivals(proposal, other) for other in kept):
            kept.append(proposal)
    return kept


def _rivals(one: Proposal, other: Proposal) -> bool:
    if one.view != other.view or not same_place(one.placement, other.placement):
        return False
    return abs(cmath.phase(one.placement.factor * other.placement.factor.conjugate())) < 0.6
