import csv
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from facewire.formats.media.frame import DecodedFrame
from facewire.formats.outputs.openface import openface_writer
from facewire.mask.channels import CHANNELS
from facewire.shapes.scheme import IBUG68, PointScheme
from facewire.tracking.result import Face, Gaze, Pose, Result

POINTS = np.arange(136, dtype=np.float32).reshape(68, 2)
POSITION_MM = np.array([10, -5, 620], np.float32)


def written(folder, *faces, source=None, max_faces=4, scheme=IBUG68):
    model = SimpleNamespace(scheme=scheme)
    with (
        (folder / "a.csv").open("wb") as file,
        openface_writer(file, model, max_faces) as write,
    ):
        write(DecodedFrame(3, 120, np.zeros((1, 1)), source), Result(3, 120, list(faces)))
    with (folder / "a.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_columns_units_and_signs(tmp_path):
    turned = Face(1, 0.974, POINTS, pose=Pose(30, 0, 0, POSITION_MM))
    first, second = written(tmp_path, turned, Face(2, 0.5, POINTS))
    assert list(first.items())[:5] == [
        ("frame", "4"),
        ("face_id", "0"),
        ("timestamp", "0.120"),
        ("confidence", "0.97"),
        ("success", "1"),
    ]
    assert (first["pose_Tz"], first["pose_Ry"]) == ("620.0", "-0.524")
    assert (first["x_67"], first["y_0"], list(first).index("y_67")) == ("134.0", "1.0", 146)
    assert (second["frame"], second["face_id"], second["pose_Rx"]) == ("4", "1", "")


def test_a_frame_with_no_face_has_its_row_and_a_name_stays_text(tmp_path):
    (row,) = written(tmp_path, source='=1+1,"Zoë".png')
    assert (row["frame"], row["success"], row["y_67"]) == ("4", "0", "0")
    assert list(row)[147] == "source" and not any(list(row.values())[148:])
    assert row["source"] == '\'=1+1,"Zoë".png'


def reading(pose=(0, 0, 0), gaze=None, unseen=(), **channels):
    expression = dict.fromkeys(CHANNELS, 0.0) | channels
    more = {"unseen": list(unseen), "gaze": gaze, "quality": 0.8}
    return Face(3, 1, POINTS, pose=Pose(*pose, POSITION_MM), expression=expression, **more)


def test_one_face_is_always_face_0_and_keeps_its_person(tmp_path):
    (row,) = written(tmp_path, reading(), max_faces=1)
    assert (row["face_id"], row["person"], row["quality"]) == ("0", "3", "0.80")


def test_gaze_has_openfaces_axes_and_the_image_left_eye_first(tmp_path):
    crossed = reading(gaze=Gaze(0, 0, 0), eyeLookInLeft=0.5, eyeLookInRight=0.5)
    rows = written(tmp_path, reading(gaze=Gaze(30, 0, 30)), reading(gaze=Gaze(0, 30, 30)), crossed)
    right, up, inwards = ([float(row[name]) for name in row if "gaze" in name] for row in rows)
    assert right == pytest.approx([0.5, 0, -0.866] * 2 + [0.524, 0], abs=1e-3)
    assert up == pytest.approx([0, -0.5, -0.866] * 2 + [0, -0.524], abs=1e-3)
    assert inwards == pytest.approx([0.301, 0, -0.954, -0.301, 0, -0.954, 0, 0], abs=1e-3)


def test_what_is_unseen_is_empty_and_the_rest_is_read(tmp_path):
    brows = [name for name in CHANNELS if name.startswith("brow")]
    lips = dict.fromkeys(
        ("mouthSmileLeft", "mouthSmileRight", "mouthRollLower", "mouthRollUpper"), 0.9
    )
    face = reading(unseen=brows, **lips)
    (row,) = written(tmp_path, face)
    assert {row[name] for name in (*brows, "AU01_r", "AU01_c", "gaze_0_x")} == {""}
    assert float(row["AU12_r"]) == pytest.approx(face.action_units["AU12"], abs=0.006)
    assert [row[f"AU{unit}_c"] for unit in (12, 26, 28, 45)] == ["1", "0", "1", "0"]
    assert (row["mouthSmileLeft"], row["jawOpen"]) == ("0.900", "0.000")


def test_a_trained_models_points_have_their_names_too(tmp_path):
    scheme = PointScheme(("1", '=mole, "nan"'))
    (row,) = written(tmp_path, Face(1, 1, POINTS[:2]), scheme=scheme)
    assert (row["x_1"], row["point_1_x"]) == ("2.0", "0.0")
    assert list(row.items())[-1] == ('point_=mole, "nan"_y', "3.0")


@settings(derandomize=True, deadline=None)
@given(st.floats(-100, 100), st.floats(-60, 60), st.floats(-180, 180))
def test_its_angles_give_the_same_rotation_as_ours(tmp_path_factory, yaw, pitch, roll):
    face = Face(1, 1, POINTS, pose=Pose(yaw, pitch, roll, POSITION_MM))
    (row,) = written(tmp_path_factory.getbasetemp(), face)
    theirs = Rotation.from_euler("XYZ", [float(row[f"pose_R{axis}"]) for axis in "xyz"])
    ours = Rotation.from_euler("YXZ", [-yaw, -pitch, roll], degrees=True)
    assert (theirs * ours.inv()).magnitude() < 0.002
