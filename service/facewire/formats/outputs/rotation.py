"""A pose's angles as a rotation, from which other programs' conventions are derived."""

from typing import TYPE_CHECKING

from facewire.tracking.result import Pose

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation


def head_rotation(pose: Pose) -> "Rotation":
    """From the head's axes to the camera's."""
    from scipy.spatial.transform import Rotation  # slow to load, and JSON lines do without it

    return Rotation.from_euler("YXZ", (-pose.yaw, -pose.pitch, pose.roll), degrees=True)
