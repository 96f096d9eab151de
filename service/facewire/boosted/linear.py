"""A level's linear part: from all the features to all the outputs, through a narrow waist."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facewire.checks import require_shape
from facewire.kernels import kernel
from facewire.types import Features, Floats

BLEND_DEG = 6.0  # how wide the seam between two experts is


@dataclass(frozen=True, eq=False)
class Linear:
    """One expert for each band of yaw. Weights are bytes, since reading them is the cost."""

    borders_deg: Floats  # (experts - 1,), rising
    weights: NDArray[np.int8]  # (experts, rank, features)
    basis: Floats  # (experts, rank, outputs)
    bias: Floats  # (experts, outputs)

    def __post_init__(self) -> None:
        require_shape(self.weights, None, None, None)
        require_shape(self.borders_deg, len(self.weights) - 1)
        require_shape(self.basis, *self.weights.shape[:2], None)
        require_shape(self.bias, len(self.weights), self.basis.shape[2])

    def predict(self, features: Features, yaw_deg: float = 0.0) -> Floats:
        return multiply(features, yaw_deg, self.borders_deg, self.weights, self.basis, self.bias)


@kernel
def multiply(
    features: Features,
    yaw_deg: float,
    borders_deg: Floats,
    weights: NDArray[np.int8],
    basis: Floats,
    bias: Floats,
) -> Floats:
    outputs = np.zeros(bias.shape[1], np.float32)
    remaining = 1.0
    for expert in range(len(weights)):
        beyond = 0.0
        if expert < len(borders_deg):
            beyond = min(max((yaw_deg - borders_deg[expert]) / BLEND_DEG + 0.5, 0.0), 1.0)
        share, remaining = np.float32(remaining - beyond), beyond
        if share <= 0:
            continue
        for output in range(len(outputs)):
            outputs[output] += share * bias[expert, output]
        for row in range(weights.shape[1]):
            dot = np.int32(0)  # the casts let the compiler use 16-bit multiplies
            for i in range(len(features)):
                dot = np.int32(dot + np.int32(weights[expert, row, i]) * np.int32(features[i]))
            strength = share * np.float32(dot)
            for output in range(len(outputs)):
                outputs[output] += strength * basis[expert, row, output]
    return outputs
