"""Where a face is, how large, and which way it turns, read straight from its 2D shape."""

import math
from dataclasses import dataclass

from facewire.checks import require_shape
from facewire.kernels import kernel
from facewire.shapes.procrustes import Similarity
from facewire.types import Floats, Points


@dataclass(frozen=True, eq=False)
class PoseEstimator:
    """Each axis of the head, as the camera sees it, is a weighted sum of the points."""

    weights: Floats  # (3, points): across, down and backwards; each axis is one face unit long

    def __post_init__(self) -> None:
        require_shape(self.weights, 3, None)

    def read(self, shape: Points) -> tuple[Similarity, float]:
        """The placement of an upright face of unit size centred on 0, and the yaw in degrees."""
        factor, centre, yaw_deg = read_axes(shape, self.weights)
        return Similarity(factor, centre), yaw_deg

    def yaw_deg(self, shape: Points) -> float:
        return read_axes(shape, self.weights)[2]


@kernel
def read_axes(shape: Points, weights: Floats) -> tuple[complex, complex, float]:
    centre = across = down = back = 0j
    for i in range(len(shape)):
        z = complex(shape[i, 0], shape[i, 1])
        centre += z
        across += weights[0, i] * z
        down += weights[1, i] * z
        back += weights[2, i] * z
    # Any rotation leaves the squares of three projected unit axes summing to 2.
    unit = math.sqrt((abs(across) ** 2 + abs(down) ** 2 + abs(back) ** 2) / 2)
    right = down * -1j * (1 / (abs(down) + 1e-9))
    yaw = math.atan2(-(back * right.conjugate()).real, (across * right.conjugate()).real)
    return unit * right, centre * (1 / len(shape)), math.degrees(yaw)
