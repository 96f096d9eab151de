"""The core: what every model stands on. It finds a face, locates and judges it, and reads it."""

from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from facewire.boosted.proposer import Proposer
from facewire.checks import require, require_below, require_shape
from facewire.core.frame import Frame
from facewire.core.judge import Judge, Sighting
from facewire.core.locator import Locator
from facewire.core.reader import LOG_ERROR, Reader, Reading
from facewire.mask.model import Mask
from facewire.shapes.scheme import IBUG68
from facewire.types import Floats, Points

FOLLOW_DRIFT, FIND_DRIFT = 0.1, 0.04  # in face units: a fit that moves further is made again
_MOST_FITS = 4
_INNER = len(IBUG68.select("jaw"))  # where the points within the face begin
_PLAIN_CLEAR, _PLAIN_LOG_ERROR = 0.9, 1.1


class Thresholds(NamedTuple):
    """What the scores of one trained core mean."""

    # The proposer's log-odds that earn a fit: in a picture, and in a stream's endless sweep.
    proposed: float
    swept: float
    # The judge's log-odds: to be new in a stream; in a picture, which holds far fewer non-faces;
    # there, if it is large and the only one; to come back to its place; to be kept; and to be
    # worth another fit.
    sure: float
    pictured: float
    large: float
    likely: float
    kept: float
    hopeful: float
    # The likeness of two signatures: to be taken back at one's place; to be known anywhere; and
    # the most that is asked of a followed face.
    near: float
    known: float
    same: float


@dataclass(frozen=True, eq=False)
class Core:
    locator: Locator
    judge: Judge
    proposer: Proposer
    reader: Reader
    mask: Mask
    thresholds: Thresholds
    detail_px: float  # the face unit at which a crop holds all that the core can use

    def __post_init__(self) -> None:
        count, features = self.locator.point_count, self.locator.feature_count
        require(count == len(IBUG68), "the core tracks other points")
        self.mask.check(count)
        self.judge.network.check(features, 1 + count)
        require_shape(self.judge.point_mirror, count)
        require_below(self.judge.point_mirror, count)
        self.proposer.check(count)
        self.reader.check(features, count)

    def sight(
        self, frame: Frame, near_px: Points, drift: float, mirrored: bool = False
    ) -> Sighting | None:
        """Fit again from each answer while it is over `drift` from its start, or in doubt."""
        for _ in range(_MOST_FITS):
            fit = self.locator.locate(frame, near_px, mirrored)
            if fit is None:
                return None
            sighting = self.judge(fit, frame.canvas)
            if not sighting.log_odds > self.thresholds.hopeful:
                return None
            if fit.drift < drift and sighting.log_odds > 0:
                break
            near_px, mirrored = fit.points_px, fit.mirrored
        return sighting

    def signature(self, sighting: Sighting, reading: Reading) -> Floats | None:
        """None unless the face is seen plainly enough to be told from others."""
        plain = (
            sighting.log_odds > self.thresholds.likely
            and reading.levels[LOG_ERROR] < _PLAIN_LOG_ERROR
        )
        if plain and fmean(sighting.fit.clear[_INNER:].tolist()) > _PLAIN_CLEAR:
            return self.reader.signature(reading)
        return None
