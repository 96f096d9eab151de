"""One level of the hierarchy: sample, predict each point's offset, move."""

from typing import NamedTuple

import numpy as np

from facewire.boosted.linear import Linear, add_experts
from facewire.boosted.network import Network, evaluate
from facewire.boosted.support import CellSupport, sample_cells
from facewire.boosted.trees import Trees, add_leaves
from facewire.checks import require
from facewire.kernels import kernel
from facewire.types import Features, Floats, Points

POINT_OUTPUTS = 3  # the change in x, in y, and in the chance of being clear
MOST_LEVELS = 16


class Level(NamedTuple):
    """Its three predictors add up, and any may be empty."""

    support: CellSupport
    linear: Linear
    trees: Trees
    network: Network

    def check(self, point_count: int) -> None:
        require(self.support.point_count == point_count, "a level tracks other points")
        self.support.check()
        if len(self.linear.weights):
            self.linear.check(self.support.size, POINT_OUTPUTS * point_count)
        self.trees.check(self.support.size, POINT_OUTPUTS * point_count)
        if len(self.network.weights):
            self.network.check(self.support.size, POINT_OUTPUTS * point_count)


@kernel
def step(
    level: Level, sums: Floats, shape: Points, clear: Floats, yaw_deg: float, pitch_deg: float
) -> Features:
    """Update `shape` and `clear` in place, and answer what was sampled."""
    features = sample_cells(level.support, sums, shape, clear)
    move(level, features, shape, clear, yaw_deg, pitch_deg)
    return features


@kernel
def move(
    level: Level, features: Features, shape: Points, clear: Floats, yaw_deg: float, pitch_deg: float
) -> None:
    if len(level.network.weights):
        outputs = evaluate(level.network, features)
    else:
        outputs = np.zeros(POINT_OUTPUTS * len(shape), np.float32)
    add_experts(outputs, level.linear, features, yaw_deg, pitch_deg)
    add_leaves(outputs, level.trees, features)
    for point in range(len(shape)):
        at = POINT_OUTPUTS * point
        shape[point, 0] += outputs[at]
        shape[point, 1] += outputs[at + 1]
        clear[point] = min(max(clear[point] + outputs[at + 2], 0), 1)
