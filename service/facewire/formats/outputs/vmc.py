"""The Virtual Motion Capture protocol, which avatar programs listen to: OSC over UDP."""

from collections.abc import Iterator

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import build_msg
from scipy.spatial.transform import Rotation

from facewire.formats.outputs.rotation import eye_directions, head_rotations
from facewire.mask.channels import FULL_LOOK_DEG
from facewire.tracking.result import Face, Result

PORT = 39539
# Receivers apply a bone's position too, and zero would sink the head into the neck.
_BONES_M = {"Head": (0, 0.08, 0), "RightEye": (0.02, 0.06, 0.02), "LeftEye": (-0.02, 0.06, 0.02)}
# Every VRM avatar has these presets; only some have ARKit's shapes. `Joy` would shut the eyes too.
_PRESETS = {
    "A": "jawOpen",
    "U": "mouthPucker",
    "O": "mouthFunnel",
    "Blink_L": "eyeBlinkLeft",
    "Blink_R": "eyeBlinkRight",
}


def vmc_packet(result: Result, names: str) -> bytes:
    """One bundle a frame. With no face it holds only the signs of life."""
    bundle = OscBundleBuilder(IMMEDIATELY)
    bundle.add_content(build_msg("/VMC/Ext/OK", [1]))
    bundle.add_content(build_msg("/VMC/Ext/T", [result.time_ms / 1000]))
    for message in _face_messages(result.faces[0], names) if result.faces else ():
        bundle.add_content(message)
    return bundle.build().dgram


def _face_messages(face: Face, names: str) -> Iterator[OscMessage]:
    if face.pose:
        # Unity's three axes are all opposite to the camera's, which leaves a rotation as it is.
        head = head_rotations([face.pose])
        turns = np.vstack([head.as_quat(), _eyes_in_head(face, head).as_quat()]).tolist()
        for (bone, place_m), turn in zip(_BONES_M.items(), turns, strict=True):
            yield build_msg("/VMC/Ext/Bone/Pos", [bone, *map(float, place_m), *turn])
    if face.expression:
        for name, value in _shapes(face.expression, names).items():
            yield build_msg("/VMC/Ext/Blend/Val", [name, float(value)])
        yield build_msg("/VMC/Ext/Blend/Apply", [])


def _eyes_in_head(face: Face, head: Rotation) -> Rotation:
    """The right eye's and the left's. With no gaze they follow the channels, which ease to 0."""
    if face.gaze:
        x, y, z = head[0].inv().apply(eye_directions([face], head)[0]).T
        return Rotation.from_euler("YX", np.c_[-np.arctan2(x, -z), np.arcsin(y.clip(-1, 1))])

    def look_deg(way: str, opposite: str, side: str) -> float:
        read = face.expression or {}
        return FULL_LOOK_DEG * (read.get(way + side, 0) - read.get(opposite + side, 0))

    angles_deg = [
        (
            sign * look_deg("eyeLookOut", "eyeLookIn", side),
            look_deg("eyeLookDown", "eyeLookUp", side),
        )
        for side, sign in (("Right", 1), ("Left", -1))
    ]
    return Rotation.from_euler("YX", angles_deg, degrees=True)


def _shapes(expression: dict[str, float], names: str) -> dict[str, float]:
    """One set only: a receiver that knew two would add them up."""
    if names == "vrm":
        return {preset: expression[channel] for preset, channel in _PRESETS.items()}
    if names == "perfect-sync":
        return {name[0].upper() + name[1:]: value for name, value in expression.items()}
    return expression
