"""The Virtual Motion Capture protocol, which avatar programs listen to: OSC over UDP."""

from collections.abc import Iterator

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import build_msg

from facewire.formats.outputs.rotation import head_rotation
from facewire.tracking.result import Face, Result

PORT = 39539
# Receivers apply a bone's position too, and zero would sink the head into the neck.
_HEAD_ABOVE_NECK_M = (0.0, 0.08, 0.0)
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
        turn = head_rotation(face.pose).as_quat().tolist()
        yield build_msg("/VMC/Ext/Bone/Pos", ["Head", *_HEAD_ABOVE_NECK_M, *turn])
    if face.expression:
        for name, value in _shapes(face.expression, names).items():
            yield build_msg("/VMC/Ext/Blend/Val", [name, float(value)])
        yield build_msg("/VMC/Ext/Blend/Apply", [])


def _shapes(expression: dict[str, float], names: str) -> dict[str, float]:
    """One set only: a receiver that knew two would add them up."""
    if names == "vrm":
        return {preset: expression[channel] for preset, channel in _PRESETS.items()}
    if names == "perfect-sync":
        return {name[0].upper() + name[1:]: value for name, value in expression.items()}
    return expression
