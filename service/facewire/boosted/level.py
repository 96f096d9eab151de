"""One level of the hierarchy: sample, predict each point's offset, move."""

from dataclasses import dataclass

import numpy as np

from facewire.boosted.linear import Linear
from facewire.boosted.support import CellSupport, View
from facewire.boosted.trees import Trees
from facewire.checks import require, require_below
from facewire.kernels import kernel
from facewire.types import Features, Floats, Points

POINT_OUTPUTS = 3  # the change in x, in y, and in the chance of being clear


@dataclass(frozen=True, eq=False)
class Level:
    """The outputs are three for each point, then any cues that the linear part also reads."""

    support: CellSupport
    linear: Linear | None
    trees: Trees | None  # a group for each point, with its first one, two or three outputs

    def __post_init__(self) -> None:
        points, size = self.support.point_count, self.support.size
        if self.linear:
            require(self.linear.weights.shape[2] == size, "weights and features differ in number")
            require(self.cue_count >= 0, "a level has too few outputs")
        if self.trees:
            require_below(self.trees.feature_ids, size)
            groups, _, _, outputs = self.trees.leaves.shape
            require(groups == points and outputs <= POINT_OUTPUTS, "trees do not match the points")

    @property
    def cue_count(self) -> int:
        point_outputs = POINT_OUTPUTS * self.support.point_count
        return self.linear.bias.shape[1] - point_outputs if self.linear else 0

    def predict(self, features: Features, yaw_deg: float = 0.0) -> Floats:
        if self.linear:
            outputs = self.linear.predict(features, yaw_deg)
        else:
            outputs = np.zeros(POINT_OUTPUTS * self.support.point_count, np.float32)
        if self.trees:
            _add_groups(outputs, self.trees.predict(features))
        return outputs

    def step(self, view: View, shape: Points, clear: Floats, yaw_deg: float = 0.0) -> Floats:
        """Update `shape` and `clear` in place, and return all the outputs."""
        outputs = self.predict(self.support.sample(view, shape, clear), yaw_deg)
        move(shape, clear, outputs)
        return outputs


@kernel
def _add_groups(outputs: Floats, sums: Floats) -> None:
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
