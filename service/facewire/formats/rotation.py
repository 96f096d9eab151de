"""A pose's angles as a matrix, from which other programs' conventions are derived."""

from math import cos, radians, sin

import numpy as np

from facewire.tracking.result import Pose
from facewire.types import Doubles


def rotation_matrix(pose: Pose) -> Doubles:
    """Ry(−yaw)·Rx(−pitch)·Rz(roll), on the camera's axes."""
    y, x, z = radians(-pose.yaw), radians(-pose.pitch), radians(pose.roll)
    about_y = np.array([[cos(y), 0, sin(y)], [0, 1, 0], [-sin(y), 0, cos(y)]])
    about_x = np.array([[1, 0, 0], [0, cos(x), -sin(x)], [0, sin(x), cos(x)]])
    about_z = np.array([[cos(z), -sin(z), 0], [sin(z), cos(z), 0], [0, 0, 1]])
    return np.asarray(about_y @ about_x @ about_z)
