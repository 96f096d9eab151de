"""Situations that users of trackers report, as small rendered clips beside the checkout."""

import numpy as np
import pytest

from benchmarks.cases import FOCAL_PX, SHARED
from facewire import Tracker
from facewire.formats.media.video import read_frames
from facewire.shapes.scheme import IBUG68

pytestmark = pytest.mark.usefixtures("shared")


def faces_in(name, even=False):
    tracker = Tracker(focal_px=FOCAL_PX)
    frames = read_frames(SHARED / "data/faults" / name)
    results = (tracker.update(it.image, None if even else it.time_ms) for it in frames)
    return [next(iter(result.faces), None) for result in results]


def strongest(faces):
    return max(level for it in faces for name, level in it.expression.items() if "Look" not in name)


def test_a_cut():
    faces = faces_in("cut.mp4")
    shots = faces[:300], faces[315:450], faces[465:]
    assert [{face.id for face in shot} for shot in shots] == [{1}, {2}, {1}]
    assert strongest(filter(None, faces)) <= 0.4


def test_a_smile_from_the_start():
    faces = faces_in("smile_first.mp4")
    assert min(face.expression["mouthSmileLeft"] for face in faces[:300]) > 0.5
    assert strongest(faces[302:]) <= 0.4


def test_a_poster():
    faces = faces_in("poster.mp4")
    assert {face.id for face in faces[50:]} == {faces[0].id}
    assert faces[50].points == pytest.approx(faces[0].points, abs=5)


def test_sunglasses():
    for face in faces_in("sunglasses.mp4"):
        assert face.visibility[IBUG68.select("eye")].max() < 0.5
        assert {"eyeBlinkLeft", "eyeBlinkRight"} <= set(face.unseen) and face.gaze is None


def test_a_black_mask():
    faces = faces_in("black_mask.mp4")
    assert max(face.visibility[IBUG68.select("lip", "mouth")].max() for face in faces) < 0.5
    assert strongest(faces) <= 0.4


def test_lying_down():
    rolls_deg = np.array([face.pose.roll for face in faces_in("sideways.mp4")[15:]])
    assert abs(rolls_deg) == pytest.approx(90, abs=5)


def test_a_bowed_head():
    faces = faces_in("bowed.mp4")
    assert np.array([face.pose.pitch for face in faces[48:125]]) == pytest.approx(-45, abs=6)
    assert strongest(faces) <= 0.4


def test_bunched_time_stamps():
    bunched, even = (
        [face.pose.yaw for face in faces_in("bunched.mkv", it)] for it in (False, True)
    )
    assert bunched == pytest.approx(even, abs=1)
    assert max(bunched) == pytest.approx(40, abs=4)


def test_the_frames_edge():
    faces = faces_in("edge.mp4")
    assert np.array([face.pose.yaw for face in faces]) == pytest.approx(0, abs=3)
    assert strongest(faces) <= 0.4


def test_a_mirror_tag():
    width = next(read_frames(SHARED / "data/faults/mirror_tag.mp4")).image.shape[1]
    assert all(face.points[:, 0].mean() < width / 2 for face in faces_in("mirror_tag.mp4"))
