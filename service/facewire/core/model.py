"""The core: what every model stands on. It finds a face, locates and judges it, and reads it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from facewire.boosted.proposer import Proposer
from facewire.checks import require, require_below, require_shape
from facewire.core.frame import Frame
from facewire.core.judge import Judge, Sighting
from facewire.core.locator import Locator
from facewire.core.observer import Observer, Parts
from facewire.core.reader import Reader
from facewire.held import Held, hold
from facewire.mask.model import Mask
from facewire.shapes.scheme import IBUG68
from facewire.types import Points

FOLLOW_DRIFT, FIND_DRIFT = 0.1, 0.04  # in face units: a fit that moves further is made again


class Thresholds(NamedTuple):
    """What the scores of one trained core mean."""

    # The proposer's log-odds that earn a fit: in a picture, and in a stream's endless sweep.
    proposed: float
    swept: float
    # The judge's log-odds: to be new in a stream; in a picture, which holds far fewer non-faces;
    # to come back to its place; to be kept; and to be worth another fit.
    sure: float
    pictured: float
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

    @cached_property
    def parts(self) -> Held[Parts]:
        networks, needs = (self.locator.held, self.judge.held, self.reader.held), self.thresholds
        return hold(Parts(*networks, hopeful=needs.hopeful, likely=needs.likely))

    def sight(
        self, frame: Frame, near_px: Points, drift: float, mirrored: bool = False
    ) -> Sighting | None:
        return Observer(self.parts).sight(frame, near_px, drift, mirrored)
