import numpy as np
import pytest
from pythonosc.osc_bundle import OscBundle
from scipy.spatial.transform import Rotation

from facewire.formats.outputs.vmc import vmc_packet
from facewire.mask.channels import CHANNELS
from facewire.tracking.result import Face, Gaze, Pose, Result

FORWARD = (0, 0, 1)  # an avatar's, in Unity; x is its right, and y is up
SIN, COS = np.sin(np.radians(21)), np.cos(np.radians(21))


def sent(address, names="perfect-sync", pose=(0, 0, 0), gaze=None, **channels):
    expression = dict.fromkeys(CHANNELS, 0.0) | channels
    face = Face(1, 1, np.zeros((1, 2)), None, Pose(*pose, np.zeros(3)), expression, gaze=gaze)
    bundle = OscBundle(vmc_packet(Result(0, 0, [face]), names))
    return {it.params[0]: it.params[1:] for it in bundle if it.address.endswith(address)}


def looks(**face):
    """Where the avatar's right and left eyes look, with its head's turn included."""
    turns = {bone: Rotation.from_quat(it[3:]) for bone, it in sent("Pos", **face).items()}
    return np.array([(turns["Head"] * turns[it]).apply(FORWARD) for it in ("RightEye", "LeftEye")])


@pytest.mark.parametrize(
    ("names", "moved"),
    [
        ("perfect-sync", {"JawOpen", "MouthSmileLeft"}),
        ("arkit", {"jawOpen", "mouthSmileLeft"}),
        ("vrm", {"A"}),
    ],
)
def test_one_set_of_names_is_sent(names, moved):
    shapes = sent("Val", names, jawOpen=0.5, mouthSmileLeft=1)
    assert {name for name, (value,) in shapes.items() if value} == moved


@pytest.mark.parametrize("pose", [(0, 0, 0), (30, -15, 20)])
def test_the_eyes_follow_the_gaze_however_the_head_turns(pose):
    assert np.allclose(looks(pose=pose, gaze=Gaze(21, 0, 0)), (-SIN, 0, COS), atol=1e-5)
    assert np.allclose(looks(pose=pose, gaze=Gaze(0, 21, 0)), (0, SIN, COS), atol=1e-5)


@pytest.mark.parametrize("gaze", [Gaze(0, 0, 0), None])
def test_the_channels_cross_the_eyes(gaze):
    crossed = looks(gaze=gaze, eyeLookInLeft=0.6, eyeLookInRight=0.6)
    assert np.allclose(crossed, [(-SIN, 0, COS), (SIN, 0, COS)], atol=1e-5)


def test_with_no_gaze_each_eye_follows_its_channels():
    assert np.allclose(looks(eyeLookUpLeft=0.6), [FORWARD, (0, SIN, COS)], atol=1e-5)
