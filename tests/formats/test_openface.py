import csv

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from facewire.formats.media.frame import DecodedFrame
from facewire.formats.model import load_model
from facewire.formats.outputs.openface import openface_writer
from facewire.tracking.result import Face, Pose, Result

POINTS = np.arange(136, dtype=np.float32).reshape(68, 2)
POSITION_MM = np.array([10, -5, 620], np.float32)


def written(folder, *faces, source=None):
    with (
        (folder / "a.csv").open("wb") as file,
        openface_writer(file, load_model("generic"), 4) as write,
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
    assert (first["x_67"], first["y_0"], len(first)) == ("134.0", "1.0", 147)
    assert (second["frame"], second["face_id"], second["pose_Rx"]) == ("4", "1", "")


def test_a_frame_with_no_face_has_its_row_and_a_name_stays_text(tmp_path):
    (row,) = written(tmp_path, source='=1+1,"Zoë".png')
    assert (row["frame"], row["success"], row["y_67"]) == ("4", "0", "0")
    assert row["source"] == '\'=1+1,"Zoë".png'


@settings(derandomize=True, deadline=None)
@given(st.floats(-100, 100), st.floats(-60, 60), st.floats(-180, 180))
def test_its_angles_give_the_same_rotation_as_ours(tmp_path_factory, yaw, pitch, roll):
    face = Face(1, 1, POINTS, pose=Pose(yaw, pitch, roll, POSITION_MM))
    (row,) = written(tmp_path_factory.getbasetemp(), face)
    theirs = Rotation.from_euler("XYZ", [float(row[f"pose_R{axis}"]) for axis in "xyz"])
    ours = Rotation.from_euler("YXZ", [-yaw, -pitch, roll], degrees=True)
    assert (theirs * ours.inv()).magnitude() < 0.002
