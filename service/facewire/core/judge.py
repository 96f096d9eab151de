"""Judging a fit: whether it is a face, and which of its points show."""

import math
from typing import NamedTuple

import numpy as np

from facewire.boosted.network import Network, evaluate
from facewire.core.frame import Canvas
from facewire.core.locator import Fit, in_frame
from facewire.kernels import kernel
from facewire.types import Features, Floats, Indices, Points


class Sighting(NamedTuple):
    fit: Fit
    log_odds: float  # that this is a face, well fitted
    visibility: Floats

    @property
    def confidence(self) -> float:
        return (1 + math.tanh(self.log_odds / 2)) / 2


class Judge(NamedTuple):
    network: Network  # answers the log-odds of a face, and then that each point shows
    point_mirror: Indices

    def __call__(self, fit: Fit, canvas: Canvas) -> Sighting:
        visibility = np.empty(len(fit.clear), np.float32)
        log_odds = _judge(self, fit.features, fit.mirrored, fit.points_px, canvas, visibility)
        return Sighting(fit, log_odds, visibility)


@kernel
def _judge(
    judge: Judge,
    features: Features,
    mirrored: bool,
    points_px: Points,
    canvas: Canvas,
    visibility: Floats,
) -> float:
    outputs = evaluate(judge.network, features)
    for point in range(len(visibility)):
        log_odds = outputs[1 + (judge.point_mirror[point] if mirrored else point)]
        inside = in_frame(points_px[point, 0], points_px[point, 1], canvas)
        visibility[point] = 1 / (1 + np.exp(-log_odds)) if inside else 0
    return float(outputs[0])
