"""One level of the hierarchy: sample, predict each point's offset, move."""

from dataclasses import dataclass

import numpy as np

from facewire.boosted.linear import Linear
from facewire.boosted.local import LocalLinear
from facewire.boosted.pixels import PixelSupport
from facewire.boosted.support import CellSupport, View
from facewire.boosted.trees import Trees
from facewire.checks import require, require_below
from facewire.kernels import kernel
from facewire.types import Features, Floats, Points

POINT_OUTPUTS = 3  # the change in x, in y, and in the chance of being clear


@dataclass(frozen=True, eq=False)
class Level:
    """The outputs are three for each point, then any cues that the linear part also reads."""

    support: CellSupport | PixelSupport
    linear: Linear | LocalLinear | None
    trees: Trees | None  # point after point, in one group or one for each axis: its first outputs

    def __post_init__(self) -> None:
        points, size = self.support.point_count, self.support.size
        if isinstance(self.linear, Linear):
            require(self.linear.weights.shape[2] == size, "weights and features differ in number")
            require(self.cue_count >= 0, "a level has too few outputs")
        elif self.linear:
            rows, _, width = self.linear.weights.shape
            require(rows == points and rows * width <= size, "weights do not match the points")
        if self.trees:
            require_below(self.trees.feature_ids, size)
            groups, _, _, outputs = self.trees.leaves.shape
            fits = groups % points == 0 and groups * outputs <= POINT_OUTPUTS * points
            require(fits, "trees do not match the points")

    @property
    def cue_count(self) -> int:
        point_outputs = POINT_OUTPUTS * self.support.point_count
        return self.linear.bias.shape[1] - point_outputs if isinstance(self.linear, Linear) else 0

    def predict(self, features: Features, yaw_deg: float = 0.0) -> Floats:
        if isinstance(self.linear, Linear):
            outputs = self.linear.predict(features, yaw_deg)
        else:
            outputs = np.zeros(POINT_OUTPUTS * self.support.point_count, np.float32)
            if self.linear:
                add_groups(outputs, self.linear.predict(features))
        if self.trees:
            add_groups(outputs, self.trees.predict(features).reshape(self.support.point_count, -1))
        return outputs

    def step(self, view: View, shape: Points, clear: Floats, yaw_deg: float = 0.0) -> Floats:
        """Update `shape` and `clear` in place, and return all the outputs."""
        outputs = self.predict(self.support.sample(view, shape, clear), yaw_deg)
        move(shape, clear, outputs)
        return outputs


@kernel
def add_groups(outputs: Floats, sums: Floats) -> None:
    for point in range(len(sums)):
        for i in range(sums.shape[1]):
            outputs[POINT_OUTPUTS * point + i] += sums[point, i]


@kernel
def move(shape: Points, clear: Floats, outputs: Floats) -> None:
    for point in range(len(shape)):
        at = POINT_OUTPUTS * point
        shape[point, 0] += outputs[at]
        shape[point, 1] += outputs[at + 1]
        clear[point] = min(max(clear[point] + outputs[at + 2], 0), 1)
