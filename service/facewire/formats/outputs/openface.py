"""Results as OpenFace 2 writes them: its columns, units and signs."""

import codecs
import csv
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from facewire.formats.media.frame import DecodedFrame
from facewire.formats.outputs import Write
from facewire.formats.outputs.rotation import head_rotation
from facewire.tracking.model import Model
from facewire.tracking.result import Face, Pose, Result

_FIRST_COLUMNS = ("frame", "face_id", "timestamp", "confidence", "success")
_POSE_COLUMNS = ("pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz")


@contextmanager
def openface_writer(file: BinaryIO, model: Model, max_faces: int) -> Iterator[Write]:
    """A row for each face; a frame with none gets a row of zeros, as in OpenFace."""
    point_columns = [f"{axis}_{point}" for axis in "xy" for point in range(len(model.scheme))]
    header = [*_FIRST_COLUMNS, *_POSE_COLUMNS, *point_columns]

    def write(frame: DecodedFrame, result: Result) -> None:
        nonlocal header
        source = [_as_text(frame.source)] if frame.source else []
        if header:
            table.writerow(header + ["source"] * len(source))
            header = []
        for face_id, *measures in list(map(_face_cells, result.faces)) or [no_face]:
            face_id = face_id if max_faces > 1 else "0"  # as OpenFace's single-face program has it
            seconds = f"{result.time_ms / 1000:.3f}"
            table.writerow([result.frame + 1, face_id, seconds, *measures, *source])

    no_face = ["0"] * (len(header) - 2)
    table = csv.writer(codecs.getwriter("utf-8")(file), lineterminator="\n")
    yield write


def _face_cells(face: Face) -> list[str]:
    pose = _pose_cells(face.pose) if face.pose else [""] * len(_POSE_COLUMNS)
    points = [f"{value:.1f}" for value in face.points.T.ravel().tolist()]
    return [str(face.id - 1), f"{face.confidence:.2f}", "1", *pose, *points]


def _pose_cells(pose: Pose) -> list[str]:
    # OpenFace's matrix is Rx·Ry·Rz, so its angles are not ours with other signs.
    angles = head_rotation(pose).as_euler("XYZ")
    return [f"{mm:.1f}" for mm in pose.position_mm] + [f"{radians:.3f}" for radians in angles]


def _as_text(name: str) -> str:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name
