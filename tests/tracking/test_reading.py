"""Gaze, expression and what is unseen, on the portrait of a woman who smiles at the camera."""

import json

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from facewire import InputError, Tracker
from facewire.formats.media.video import read_frames
from facewire.mask.channels import CHANNELS
from facewire.shapes.scheme import IBUG68, other_side
from facewire.tracking.action_units import ACTION_UNITS
from facewire.tracking.result import FACE_FIELDS, choose_fields
from facewire_client import messages
from tests.staging import last_faces, stage


@pytest.fixture(scope="module")
def frame(portrait):
    return stage(portrait, (320, 240, 160))


@pytest.fixture(scope="module")
def face(frame):
    return Tracker().update(frame).faces[0]


def test_one_picture_shows_the_smile_the_parted_lips_and_the_gaze(face):
    assert tuple(face.expression) == CHANNELS and len(CHANNELS) == 51 and face.unseen == []
    assert min(face.expression["mouthSmileLeft"], face.expression["mouthSmileRight"]) > 0.5
    assert max(face.expression["eyeBlinkLeft"], face.expression["mouthFrownLeft"]) < 0.2
    assert tuple(face.action_units) == ACTION_UNITS and len(ACTION_UNITS) == 17
    assert min(face.action_units["AU12"], face.action_units["AU25"]) > 1 > face.action_units["AU04"]
    assert face.gaze.from_camera_deg < 10
    for iris, side in zip(face.irises, ("right", "left"), strict=True):
        assert iris == pytest.approx(face.points[IBUG68.select(f"eye_{side}")].mean(axis=0), abs=4)


def test_a_mirror_swaps_left_and_right(frame, face):
    [twin] = Tracker().update(frame[:, ::-1]).faces
    swapped = {other_side(name): level for name, level in twin.expression.items()}
    assert swapped == pytest.approx(face.expression, abs=0.15)
    assert (twin.gaze.yaw, twin.gaze.pitch) == pytest.approx(
        (-face.gaze.yaw, face.gaze.pitch), abs=2
    )


def test_irises_moved_to_image_right_turn_the_gaze_that_way(frame, face):
    places = np.float32(np.dstack(np.meshgrid(np.arange(640), np.arange(480))))
    nearness = sum(
        np.exp(-np.square((places - iris) / (11, 7)).sum(axis=2)) for iris in face.irises
    )
    places[..., 0] -= 5 * nearness
    [looking] = Tracker().update(cv2.remap(frame, places, None, cv2.INTER_LINEAR)).faces
    assert looking.gaze.yaw > face.gaze.yaw + 8
    for name in "eyeLookOutLeft", "eyeLookInRight":
        assert looking.expression[name] > face.expression[name] + 0.15


def test_gaze_and_facing_are_told_from_the_line_to_the_camera_too(portrait):
    centred, aside = (Tracker().update(stage(portrait, (x, 240, 130))).faces[0] for x in (320, 530))
    assert aside.gaze.yaw < centred.gaze.yaw - 15
    assert aside.gaze.from_camera_deg == pytest.approx(centred.gaze.from_camera_deg, abs=2)
    assert aside.pose.facing.yaw == pytest.approx(centred.pose.facing.yaw, abs=2)


def test_the_matrix_is_the_pose(face):
    matrix, pose = face.pose.matrix, face.pose
    turn = Rotation.from_euler("YXZ", (-pose.yaw, -pose.pitch, pose.roll), degrees=True)
    assert matrix[:3, :3] == pytest.approx(turn.as_matrix(), abs=1e-3)
    assert matrix[3].tolist() == [0, 0, 0, 1]
    assert matrix[:3, 3] == pytest.approx(pose.position_mm, abs=40)


@pytest.mark.parametrize("shade", [15, 130, 240])
def test_a_masked_mouth_is_unseen_from_a_cold_start_and_reads_nothing(frame, face, shade):
    masked = cv2.fillConvexPoly(frame.copy(), np.int32(face.points[[*range(1, 16), 29]]), shade)
    [covered] = Tracker().update(masked).faces
    mouth = {name for name in CHANNELS if name.startswith(("mouth", "jaw"))}
    assert mouth <= set(covered.unseen) and "eyeBlinkLeft" not in covered.unseen
    assert not any(covered.expression[name] for name in mouth)
    assert "AU12" not in covered.action_units and covered.gaze


def test_one_eye_is_enough_for_the_gaze_and_dark_lenses_leave_none(frame, face):
    tracker, shaded = Tracker(), frame.copy()
    tracker.update(frame)
    cv2.ellipse(shaded, (face.irises[0].tolist(), (60, 44), 0), 15, -1)
    [one] = last_faces(tracker, shaded)
    assert "eyeBlinkRight" in one.unseen and "eyeBlinkLeft" not in one.unseen
    assert one.gaze.yaw == pytest.approx(face.gaze.yaw, abs=8)
    cv2.ellipse(shaded, (face.irises[1].tolist(), (60, 44), 0), 15, -1)
    [none] = last_faces(tracker, shaded)
    assert none.gaze is None and none.irises is None and none.expression["eyeBlinkLeft"] < 0.05


def test_a_reading_does_not_depend_on_where_the_stream_began(clip):
    images = [frame.image for frame in read_frames(clip)]

    def levels(first):
        tracker = Tracker()
        faces = [tracker.update(image).faces[0] for image in images[first:]]
        return np.array([list(face.expression.values()) for face in faces[-40:]])

    assert np.abs(levels(0) - levels(60)).max(axis=1).mean() < 0.06


def test_from_a_neutral_look_the_eyes_can_turn_both_ways(frame):
    """Against the turned head, the eyes look to one side; in the mirror, to the other."""
    tracker, mirrored = Tracker(), frame[:, ::-1]
    alone = [last_faces(Tracker(), it)[0].expression for it in (frame, mirrored)]
    turn = np.diff([it["eyeLookInLeft"] - it["eyeLookOutLeft"] for it in alone])[0]
    last_faces(tracker, frame)
    tracker.set_neutral()
    after = last_faces(tracker, mirrored, 30)[0].expression
    assert abs(turn) > 0.1
    assert after["eyeLookInLeft"] - after["eyeLookOutLeft"] == pytest.approx(turn, abs=0.04)


def test_a_held_smile_does_not_fade(frame):
    tracker = Tracker()
    first, last = (last_faces(tracker, frame, count)[0].expression for count in (9, 900))
    assert last["mouthSmileLeft"] == pytest.approx(first["mouthSmileLeft"], abs=0.02)


def test_a_learned_rest_only_lowers_a_channel_and_by_little(shared):
    image, tracker = next(read_frames(shared / "data/faults/cut.mp4")).image, Tracker()
    first, last = (last_faces(tracker, image, count)[0].expression for count in (4, 900))
    falls = [first[name] - last[name] for name in CHANNELS if not name.startswith("eyeLook")]
    assert min(falls) > -0.02 and 0.03 < max(falls) < 0.15


def test_the_gaze_is_told_from_the_line_to_the_eyes(face):
    x, y, z = face.pose.position_mm
    yaw, pitch = np.radians([face.gaze.yaw, face.gaze.pitch])
    gaze = np.sin(yaw) * np.cos(pitch), -np.sin(pitch), -np.cos(yaw) * np.cos(pitch)
    off_deg = np.degrees(np.arccos(-np.dot(gaze, (x, y, z)) / np.linalg.norm((x, y, z))))
    assert off_deg == pytest.approx(face.gaze.from_camera_deg, abs=0.1)


def test_fields_choose_what_a_face_carries(frame):
    result = Tracker().update(frame)

    def carried(names):
        return json.loads(result.to_json(fields=choose_fields(names)))["faces"][0]

    assert set(carried("pose, expression")) == {"id", "confidence", "pose", "expression"}
    assert set(carried("all")) - set(carried(None)) == {"action_units"}
    assert set(carried("all")["pose"]) - set(carried(None)["pose"]) == {"matrix"}
    assert carried("all") == json.loads(result.to_json())["faces"][0]
    with pytest.raises(InputError, match="no field 'mood'"):
        choose_fields("pose,mood")


def test_the_python_clients_types_name_every_field(frame):
    [face] = json.loads(Tracker().update(frame).to_json(with_mask=True))["faces"]
    assert set(face) == set(FACE_FIELDS) == set(messages.Face.__annotations__)
    assert set(face["pose"]) == set(messages.Pose.__annotations__)
    assert set(face["gaze"]) == set(messages.Gaze.__annotations__)
