import os
import pty
import signal
import socket
import struct
import subprocess
import time
from itertools import islice

import cv2
import numpy as np
import pytest
from pythonosc.osc_bundle import OscBundle
from scipy.spatial.transform import Rotation

from facewire import Tracker
from facewire.formats.media.live import read_camera
from facewire.formats.media.video import read_frames
from harness.serving import FACEWIRE
from tests.videos import write_video


@pytest.fixture(scope="module")
def video(tmp_path_factory, portrait):
    """A frame with a face, and two seconds later one without."""
    path = tmp_path_factory.mktemp("bridge") / "a.mp4"
    return write_video(path, [portrait, 0 * portrait], times_ms=[0, 2000])


@pytest.fixture
def bridge(run_facewire, video):
    """Run the bridge to a listener of our own, and give the packets that came."""

    def run(count, *flags):
        with socket.socket(type=socket.SOCK_DGRAM) as listener:
            listener.bind(("127.0.0.1", 0))
            listener.settimeout(5)
            start_s = time.monotonic()
            done = run_facewire("bridge", video, "--port", listener.getsockname()[1], *flags)
            assert done.returncode == 0 and time.monotonic() - start_s > 2, done.stderr
            return [listener.recv(65536) for _ in range(count)]

    return run


def test_opentrack_gets_centimetres_and_degrees(bridge, video):
    (packet,) = bridge(1, "--to", "opentrack", "--mirror")
    pose = Tracker().update(next(read_frames(video)).image[:, ::-1]).faces[0].pose
    expected = [*pose.position_mm / (10, -10, 10), -pose.yaw, pose.pitch, pose.roll]
    assert struct.unpack("<6d", packet) == pytest.approx(expected)


def test_vmc_gets_the_head_the_shapes_and_signs_of_life(bridge, video):
    seen, unseen = (list(OscBundle(packet)) for packet in bridge(2))
    assert [(m.address, m.params) for m in unseen] == [("/VMC/Ext/OK", [1]), ("/VMC/Ext/T", [2])]
    _, _, bone, _, _, *values, apply = seen
    (face,) = Tracker().update(next(read_frames(video)).image).faces
    turn = Rotation.from_euler("YXZ", [-face.pose.yaw, -face.pose.pitch, face.pose.roll], True)
    assert (bone.address, bone.params[0]) == ("/VMC/Ext/Bone/Pos", "Head")
    assert np.allclose(Rotation.from_quat(bone.params[4:]).as_matrix(), turn.as_matrix(), atol=1e-5)
    assert {value.address for value in values} == {"/VMC/Ext/Blend/Val"}
    shapes = dict(value.params for value in values)
    assert list(shapes.values()) == pytest.approx(list(face.expression.values()))
    assert "JawOpen" in shapes and apply.address == "/VMC/Ext/Blend/Apply"


def test_enter_takes_the_resting_face(tmp_path, portrait):
    video = write_video(tmp_path / "a.mp4", [portrait] * 120, times_ms=range(0, 60_000, 500))
    keyboard, terminal = pty.openpty()
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(120)
        flags = "--port", str(listener.getsockname()[1]), "--shapes", "arkit"
        command = *FACEWIRE, "bridge", video, *flags
        with subprocess.Popen(command, stdin=terminal, stderr=subprocess.PIPE) as process:
            packets = iter(lambda: OscBundle(listener.recv(65536)), None)
            shapes = (dict(m.params for m in it if m.address.endswith("Val")) for it in packets)
            assert next(shapes)["mouthSmileLeft"] > 0.3
            os.write(keyboard, b"\n")
            assert any(it["mouthSmileLeft"] < 0.1 for it in islice(shapes, 10))
            process.send_signal(signal.SIGINT)
            assert b"now your resting face" in process.stderr.read() and process.wait() == 130
    os.close(keyboard)
    os.close(terminal)


def test_a_camera_is_asked_for_its_mode_and_keeps_its_buffers(monkeypatch, video):
    asked, notes, file = {}, [], cv2.VideoCapture(video)

    class Camera:
        """It has one mode, that of the file."""

        isOpened, get, read, release = file.isOpened, file.get, file.read, file.release
        set = asked.__setitem__

    monkeypatch.setattr(cv2, "VideoCapture", lambda number: Camera)
    assert next(read_camera(0, (1280, 720), 60, notes.append)).image.shape == (512, 512, 3)
    mode = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS
    assert [asked[it] for it in mode] == [1280, 720, 60] and cv2.CAP_PROP_BUFFERSIZE not in asked
    assert notes[0].startswith("Camera 0 gives 512 x 512 at")


def test_a_missing_camera_is_named(run_facewire):
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        run = run_facewire("bridge", 99, "--port", listener.getsockname()[1], "--fps", 60)
    assert run.returncode == 1 and "camera 99" in run.stderr and "WARN" not in run.stderr
