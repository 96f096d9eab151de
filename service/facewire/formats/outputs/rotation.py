"""A pose's angles as a rotation, from which other programs' conventions are derived."""

from scipy.spatial.transform import Rotation

from facewire.tracking.result import Pose


def head_rotation(pose: Pose) -> Rotation:
    """From the head's axes to the camera's."""
    return Rotation.from_euler("YXZ", (-pose.yaw, -pose.pitch, pose.roll), degrees=True)
