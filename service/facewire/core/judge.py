"""Judging a fit: whether it is a face, and which of its points show."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facewire.boosted.network import Network, evaluate
from facewire.core.frame import Canvas
from facewire.core.locator import Fit, in_frame
from facewire.held import Held, hold
from facewire.kernels import clamp, frozen, kernel, mean_of
from facewire.shapes.procrustes import IDENTITY, place_of
from facewire.types import Floats, Indices

_LEAST_SHOWN, _UNSEEN_COST = 0.25, 12.0  # a share of the points; log-odds, where none shows


class Sighting(NamedTuple):
    fit: Fit
    log_odds: float  # that this is a face, well fitted
    visibility: Floats


_NONE = np.zeros(0, np.float32)
NO_SIGHTING = Sighting(
    Fit(
        points_px=_NONE.reshape(0, 2),
        clear=_NONE,
        placement=IDENTITY,
        yaw_deg=0.0,
        pitch_deg=0.0,
        patch=np.zeros((0, 0), np.uint8),
        to_frame=IDENTITY,
        mirrored=False,
        features=np.zeros(0, np.int16),
        contrast=0.0,
        drift=math.inf,
    ),
    log_odds=-math.inf,
    visibility=_NONE,
)


@dataclass(frozen=True, eq=False)
class Judge:
    network: Network  # answers the log-odds of a face, and then that each point shows
    point_mirror: Indices

    @cached_property
    def held(self) -> "HeldJudge":
        return hold(frozen((self.network, self.point_mirror)))


HeldJudge = Held[tuple[Network, Indices]]


@kernel
def judge(held: HeldJudge, fit: Fit, canvas: Canvas) -> Sighting:
    network, point_mirror = held.value
    outputs, visibility = evaluate(network, fit.features), np.empty(len(fit.clear), np.float32)
    for point in range(len(visibility)):
        log_odds = outputs[1 + (point_mirror[point] if fit.mirrored else point)]
        inside = in_frame(place_of(fit.points_px, point), canvas)
        visibility[point] = 1 / (1 + math.exp(-log_odds)) if inside else 0
    # A cover with next to nothing around it could hide a face, or anything else.
    unseen = clamp(1 - mean_of(visibility) / _LEAST_SHOWN, 0.0, 1.0)
    return Sighting(fit, outputs[0] - _UNSEEN_COST * unseen, visibility)


@kernel
def confidence_of(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
