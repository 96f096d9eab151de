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
from facewire.kernels import frozen, kernel
from facewire.types import Features, Floats, Indices, Points

_LEAST_SHOWN, _UNSEEN_COST = 0.25, 12.0  # a share of the points; log-odds, where none shows


class Sighting(NamedTuple):
    fit: Fit
    log_odds: float  # that this is a face, well fitted
    visibility: Floats

    @property
    def confidence(self) -> float:
        return (1 + math.tanh(self.log_odds / 2)) / 2


@dataclass(frozen=True, eq=False)
class Judge:
    network: Network  # answers the log-odds of a face, and then that each point shows
    point_mirror: Indices

    @cached_property
    def _held(self) -> Held[tuple[Network, Indices]]:
        return hold(frozen((self.network, self.point_mirror)))

    def __call__(self, fit: Fit, canvas: Canvas) -> Sighting:
        visibility, (width, height, _) = np.empty(len(fit.clear), np.float32), canvas
        log_odds = _judge(
            self._held, fit.features, fit.mirrored, fit.points_px, width, height, visibility
        )
        return Sighting(fit, log_odds, visibility)


@kernel
def _judge(
    judge: Held[tuple[Network, Indices]],
    features: Features,
    mirrored: bool,
    points_px: Points,
    width: int,
    height: int,
    visibility: Floats,
) -> float:
    network, point_mirror = judge.value
    outputs = evaluate(network, features)
    for point in range(len(visibility)):
        log_odds = outputs[1 + (point_mirror[point] if mirrored else point)]
        inside = in_frame(points_px[point, 0], points_px[point, 1], width, height)
        visibility[point] = 1 / (1 + np.exp(-log_odds)) if inside else 0
    # A cover with next to nothing around it could hide a face, or anything else.
    return float(outputs[0] - _UNSEEN_COST * max(1 - float(visibility.mean()) / _LEAST_SHOWN, 0))
