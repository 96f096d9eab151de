"""The core at work on one face. What it sees stays with the kernels until Python asks for it."""

import math
from typing import NamedTuple

import numpy as np

from facewire.boosted.network import evaluate
from facewire.core.frame import Frame, Packed, packed, unpacked
from facewire.core.judge import NO_SIGHTING, HeldJudge, Sighting, judge
from facewire.core.locator import HeldLocator, locate
from facewire.core.reader import LOG_ERROR, NO_READING, HeldReader, Reading, read
from facewire.held import Held, fetch, hold
from facewire.kernels import kernel, mean_of, unit_into
from facewire.lanes import LANES, load, spread, total
from facewire.shapes.scheme import IBUG68
from facewire.types import Features, Floats, Points

_MOST_FITS = 4
_INNER = len(IBUG68.select("jaw"))  # where the points within the face begin
_PLAIN_CLEAR, _PLAIN_LOG_ERROR = 0.9, 1.1
# What Python needs of each frame's sighting: its log-odds, the fits that it took, whether it was
# mirrored, the factor and shift of its placement, and its yaw and pitch as one number.
Glimpse = tuple[float, int, bool, complex, complex, complex]


class Parts(NamedTuple):
    locator: HeldLocator
    judge: HeldJudge
    reader: HeldReader
    hopeful: float  # the log-odds that are worth another fit
    likely: float  # and those that a signature needs


_State = Held[tuple[Held[Parts], Held[Sighting], Held[Reading]]]


class Observer:
    def __init__(self, parts: Held[Parts], sighting: Sighting = NO_SIGHTING) -> None:
        self._parts, self.seen, self.reading = parts, hold(sighting), hold(NO_READING)
        self.fits = 0  # in all
        self._state = hold((parts, self.seen, self.reading))

    def glimpse(
        self,
        frame: Frame,
        near_px: Points,
        drift: float,
        mirrored: bool,
        least_log_odds: float = -math.inf,
    ) -> Glimpse:
        """Fit again from each answer while it is over `drift` from its start, or in doubt.

        `seen` takes the sighting only if it has more than `least_log_odds`.
        """
        glimpse = _glimpse(self._state, packed(frame), near_px, drift, mirrored, least_log_odds)
        self.fits += glimpse[1]
        return glimpse

    def sight(
        self, frame: Frame, near_px: Points, drift: float, mirrored: bool = False
    ) -> Sighting | None:
        log_odds, *_ = self.glimpse(frame, near_px, drift, mirrored)
        return fetch(self.seen) if log_odds > -math.inf else None

    def read(self, frame: Frame) -> float:
        """Put in `reading` what the face that was last seen shows.

        Answers how much its look has changed since the reading before: 0 for none, and at most 1.
        """
        return _read(self._state, packed(frame))

    def signature(self) -> Floats | None:
        """Of the last reading, as a unit vector; those of one person point much the same way.

        None unless the face is seen plainly enough to be told from others.
        """
        signature = np.empty(self._parts.value.reader.value.identity.last.shape[1], np.float32)
        return signature if _sign(self._state, signature) else None


@kernel
def _glimpse(
    state: _State, plain: Packed, near_px: Points, drift: float, mirrored: bool, least: float
) -> Glimpse:
    parts, seen, frame = state.value[0].value, state.value[1], unpacked(plain)
    for fits in range(1, _MOST_FITS + 1):
        fit = locate(parts.locator, frame, near_px, mirrored)
        sighting = judge(parts.judge, fit, frame.canvas)
        if not (fit.drift < math.inf and sighting.log_odds > parts.hopeful):
            break
        if (fit.drift < drift and sighting.log_odds > 0) or fits == _MOST_FITS:
            if sighting.log_odds > least:
                seen.value = sighting
            (factor, shift), pose_deg = fit.placement, complex(fit.yaw_deg, fit.pitch_deg)
            return sighting.log_odds, fits, fit.mirrored, factor, shift, pose_deg
        near_px, mirrored = fit.points_px, fit.mirrored
    return -math.inf, fits, mirrored, 0j, 0j, 0j


@kernel
def _read(state: _State, plain: Packed) -> float:
    held, seen, reading = state.value
    parts = held.value
    before = reading.value.features
    reading.value = read(parts.reader, unpacked(plain), seen.value.fit)
    return _change(before[: parts.reader.value.picks.shape[1]], reading.value.features)


@kernel
def _change(before: Features, now: Features) -> float:
    apart, whole = spread(0), spread(1)
    for at in range(0, len(before), LANES):
        one, other = load(before, at), load(now, at)
        apart, whole = apart + (one - other) * (one - other), whole + one * one + other * other
    return float(total(apart) / total(whole))


@kernel
def _sign(state: _State, signature: Floats) -> bool:
    held, seen, reading = state.value
    parts = held.value
    unit_into(signature, evaluate(parts.reader.value.identity, reading.value.features))
    return bool(
        seen.value.log_odds > parts.likely
        and reading.value.levels[LOG_ERROR] < _PLAIN_LOG_ERROR
        and mean_of(seen.value.fit.clear[_INNER:]) > _PLAIN_CLEAR
    )
