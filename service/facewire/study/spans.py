"""Stretches of frames, and the ways to find them in a reading."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import grey_opening

from facewire.study.series import Times
from facewire.types import Doubles, Flags


class Span(NamedTuple):
    start: int
    stop: int  # the first frame after it

    def of(self, values: Doubles) -> Doubles:
        return values[self.start : self.stop]

    def length_s(self, times: Times) -> float:
        return float(times.edges_s[self.stop] - times.edges_s[self.start])

    def pause_s(self, later: "Span", times: Times) -> float:
        return Span(self.stop, later.start).length_s(times)


def runs(flags: Flags) -> list[Span]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [Span(*pair) for pair in edges.reshape(-1, 2).tolist()]


def above(values: Doubles, holds: float, reaches: float) -> list[Span]:
    """Two levels, so that a reading which hovers at either does not come and go."""
    return [span for span in runs(values >= holds) if span.of(values).max() >= reaches]


def joined(spans: list[Span], times: Times, pause_s: float, least: int = 1) -> list[Span]:
    """Each series of at least so many spans with no longer pause, as one."""
    chains: list[list[Span]] = []
    for span in spans:
        if chains and chains[-1][-1].pause_s(span, times) <= pause_s:
            chains[-1].append(span)
        else:
            chains.append([span])
    return [Span(chain[0].start, chain[-1].stop) for chain in chains if len(chain) >= least]


def lasting(spans: list[Span], times: Times, least_s: float) -> list[Span]:
    return [span for span in spans if round(span.length_s(times), 3) >= least_s]


def brief_part(values: Doubles, times: Times, longest_s: float) -> Doubles:
    """How far a reading rises above its surroundings, where it is back within `longest_s`."""
    whole = bridged(values)
    return np.asarray(values - grey_opening(whole, times.frames_in(longest_s), mode="nearest"))


def bridged(values: Doubles) -> Doubles:
    """With straight lines across what was not seen, for filters that cannot take NaN."""
    seen = np.flatnonzero(~np.isnan(values))
    if not len(seen):
        return np.zeros_like(values)
    return np.asarray(np.interp(np.arange(len(values)), seen, values[seen]))
