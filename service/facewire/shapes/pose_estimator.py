"""Where a face is, how large, and which way it turns, read straight from its 2D shape."""

import math
from typing import NamedTuple

from facewire.kernels import kernel
from facewire.shapes.procrustes import Similarity
from facewire.types import Floats, Points


class RoughPose(NamedTuple):
    placement: Similarity  # of an upright face of unit size, centred on 0
    yaw_deg: float  # from the line of sight, as is the pitch
    pitch_deg: float


class PoseEstimator(NamedTuple):
    """Each axis of the head, as the camera sees it, is a weighted sum of the points."""

    weights: Floats  # (3, points): across, down and backwards; each axis is one face unit long

    def read(self, shape: Points) -> RoughPose:
        factor, centre, yaw_deg, pitch_deg = estimate_pose(self, shape)
        return RoughPose(Similarity(factor, centre), yaw_deg, pitch_deg)


@kernel
def estimate_pose(estimator: PoseEstimator, shape: Points) -> tuple[complex, complex, float, float]:
    weights = estimator.weights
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
    across, back = across * right.conjugate(), back * right.conjugate()
    yaw = math.atan2(-back.real, across.real)
    pitch = math.atan2((across.conjugate() * back).imag, abs(down) * unit)
    return unit * right, centre * (1 / len(shape)), math.degrees(yaw), math.degrees(pitch)
