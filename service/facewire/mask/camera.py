"""The camera, and directions as it sees them. Its axes are x right, y down and z away."""

import math
from typing import NamedTuple

from facewire.kernels import kernel

Vector = tuple[float, float, float]


class Camera(NamedTuple):
    focal_px: float
    centre_px: complex


@kernel
def angles_deg(direction: Vector) -> tuple[float, float]:
    """The yaw and pitch of a unit vector: 0, 0 is back along z."""
    x, y, z = direction
    return math.degrees(math.atan2(x, -z)), math.degrees(math.atan2(-y, math.hypot(x, z)))


@kernel
def from_sight_line(direction: Vector, x: float, y: float, z: float) -> Vector:
    """From the axes of a camera aimed at x, y, z to this one's. Negate x and y to go back."""
    inverse = 1 / math.sqrt(x * x + y * y + z * z)
    x, y, z = x * inverse, y * inverse, z * inverse
    a, b, c = direction
    along = a * x + b * y
    gain = c - along / (1 + z)
    return a + x * gain, b + y * gain, c * z - along
