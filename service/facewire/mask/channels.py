"""The expression channels: ARKit's, all but tongueOut. Left and right are the subject's."""

import numpy as np

from facewire.shapes.scheme import IBUG68, PointScheme

_PAIRS = (
    *("browDown", "browOuterUp", "cheekSquint", "eyeBlink", "eyeLookDown", "eyeLookIn"),
    *("eyeLookOut", "eyeLookUp", "eyeSquint", "eyeWide", "jaw", "mouth", "mouthDimple"),
    *("mouthFrown", "mouthLowerDown", "mouthPress", "mouthSmile", "mouthStretch", "mouthUpperUp"),
    "noseSneer",
)
_SINGLES = (
    *("browInnerUp", "cheekPuff", "jawForward", "jawOpen", "mouthClose", "mouthFunnel"),
    *("mouthPucker", "mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper"),
)
CHANNELS = tuple(
    sorted([name + side for name in _PAIRS for side in ("Left", "Right")] + [*_SINGLES])
)
FULL_LOOK_DEG = 35.0  # the turn of an eye at which an eyeLook channel reads 1

select_channels = PointScheme(CHANNELS).select
HAS_REST = ~np.char.startswith(CHANNELS, "eyeLook")  # a look is a direction, and no habit of a face
CHANNEL_MIRROR = PointScheme(CHANNELS).mirror_order()

# The parts of the face that can be hidden, by four points each; the subject's right comes first.
_PARTS = {
    "brow": ("brow_right_2", "brow_right_3", "brow_right_4", "brow_right_5"),
    "eye": ("eye_right_upper", "eye_right_lower"),
    "cheekSquint": ("eye_right_lower", "nose_right_1", "lip_corner_right"),
    "nose": ("nose_right", "nose_bridge_3", "nose_tip"),
    "": ("lip_corner_right", "lip_upper_right_2", "lip_lower_right_2", "mouth_lower_right"),
}
_RIGHT_POINTS = np.array([IBUG68.select(*names) for names in _PARTS.values()])
PART_POINTS = np.concatenate([_RIGHT_POINTS, IBUG68.mirror_order()[_RIGHT_POINTS]])
EYE_PARTS = (1, 1 + len(_PARTS))


def _parts_of(channel: str) -> tuple[int, int]:
    right = next(n for n, prefix in enumerate(_PARTS) if channel.startswith(prefix))
    left = right + len(_PARTS)
    if channel in _SINGLES or channel.removesuffix("Left").removesuffix("Right") in (
        "jaw",
        "mouth",
    ):
        return right, left
    return (left, left) if channel.endswith("Left") else (right, right)


CHANNEL_PARTS = np.array(list(map(_parts_of, CHANNELS)))  # a channel is seen if either of two is
