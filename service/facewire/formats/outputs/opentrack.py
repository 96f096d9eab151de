"""opentrack's "UDP over network" input, which passes a head's pose on to games."""

import struct

from facewire.tracking.result import Result

PORT = 4242


def opentrack_packet(result: Result) -> bytes | None:
    """Centimetres, then degrees. With no face there is none, and opentrack keeps the last pose."""
    if not (pose := result.faces[0].pose if result.faces else None):
        return None
    x_cm, y_cm, z_cm = pose.position_mm / 10
    # As opentrack's own webcam tracker has them: y is up, and yaw turns the nose to image left.
    return struct.pack("<6d", x_cm, -y_cm, z_cm, -pose.yaw, pose.pitch, pose.roll)
