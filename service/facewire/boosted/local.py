"""A linear predictor for each point, on that point's own features."""

from dataclasses import dataclass

import numpy as np

from facewire.checks import require_shape
from facewire.kernels import kernel
from facewire.types import Features, Floats


@dataclass(frozen=True, eq=False)
class LocalLinear:
    weights: Floats  # (points, 2, features of a point), which lie point after point
    bias: Floats  # (points, 2)

    def __post_init__(self) -> None:
        require_shape(self.weights, None, 2, None)
        require_shape(self.bias, len(self.weights), 2)

    def predict(self, features: Features) -> Floats:
        """(points, 2). The owner makes sure that there are enough features."""
        return _predict(features, self.weights, self.bias)


@kernel
def _predict(features: Features, weights: Floats, bias: Floats) -> Floats:
    moves, width = bias.copy(), weights.shape[2]
    for point in range(len(weights)):
        own = features[point * width : (point + 1) * width]
        for axis in range(2):
            dot = np.float32(0)
            for i in range(width):
                dot += weights[point, axis, i] * np.float32(own[i])
            moves[point, axis] += dot
    return moves
