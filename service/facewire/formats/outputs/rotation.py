"""Heads' rotations and eyes' directions, from which other programs' conventions are derived.

Each takes many faces at once, since a call to SciPy costs far more than a face does.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from facewire.mask.channels import FULL_LOOK_DEG
from facewire.tracking.result import Face, Pose
from facewire.types import Doubles

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation


def head_rotations(poses: Sequence[Pose]) -> "Rotation":
    """From each head's axes to the camera's."""
    from scipy.spatial.transform import Rotation  # slow to load, and JSON lines do without it

    angles_deg = [(-pose.yaw, -pose.pitch, pose.roll) for pose in poses]
    return Rotation.from_euler("YXZ", np.reshape(angles_deg, (-1, 3)), degrees=True)


def directions(yaw_and_pitch_deg: Doubles) -> Doubles:
    """Unit vectors; 0, 0 is straight back along z."""
    yaw, pitch = np.radians(yaw_and_pitch_deg).T
    return np.stack([np.sin(yaw) * np.cos(pitch), -np.sin(pitch), -np.cos(yaw) * np.cos(pitch)], -1)


def eye_directions(faces: Sequence[Face], heads: "Rotation") -> Doubles:
    """(faces, 2, 3) in camera axes, the subject's right eye first; NaN for a face with no gaze.

    `gaze` is where both look, and the channels tell how far they turn in from that.
    """
    angles = [(face.gaze.yaw, face.gaze.pitch) if face.gaze else (np.nan,) * 2 for face in faces]
    gazes = directions(np.reshape(angles, (-1, 2)))
    inwards = np.tan(np.radians([_convergence_deg(face) for face in faces]))
    to_left = heads.as_matrix()[:, :, 0] * inwards[:, None]
    eyes = np.stack([gazes + to_left, gazes - to_left], axis=1)
    return np.asarray(eyes / np.linalg.norm(eyes, axis=2, keepdims=True))


def _convergence_deg(face: Face) -> float:
    read, unseen = face.expression, face.unseen or ()
    if not read or "eyeLookInLeft" in unseen or "eyeLookInRight" in unseen:
        return 0.0
    inwards = read["eyeLookInLeft"] + read["eyeLookInRight"]
    return FULL_LOOK_DEG * (inwards - read["eyeLookOutLeft"] - read["eyeLookOutRight"]) / 2
