"""Results as a table: OpenFace 2's columns, units and signs, and then our own columns."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import StringIO
from math import nan
from operator import itemgetter
from typing import BinaryIO

import numpy as np

from facewire.formats.media.frame import DecodedFrame
from facewire.formats.outputs import Write
from facewire.formats.outputs.rotation import eye_directions, head_rotations
from facewire.mask.channels import CHANNELS
from facewire.shapes.scheme import IBUG68, PointScheme
from facewire.tracking.action_units import ACTION_UNITS, seen_levels
from facewire.tracking.model import Model
from facewire.tracking.result import Face, Result
from facewire.types import Doubles

Columns = dict[str, int]  # each name, with its decimals

_POSE: Columns = {f"pose_T{axis}": 1 for axis in "xyz"} | {f"pose_R{axis}": 3 for axis in "xyz"}
_GAZE: Columns = {f"gaze_{eye}_{axis}": 4 for eye in "01" for axis in "xyz"}
_GAZE |= {"gaze_angle_x": 3, "gaze_angle_y": 3}
_READINGS: Columns = {f"{unit}_r": 2 for unit in ACTION_UNITS}
_READINGS |= {f"{unit}_c": 0 for unit in sorted((*ACTION_UNITS, "AU28"))}
_READINGS |= dict.fromkeys(CHANNELS, 3) | {"person": 0, "quality": 2}
_LIP_SUCK = [CHANNELS.index(name) for name in ("mouthRollLower", "mouthRollUpper")]  # AU28
_UNREAD, _NO_UNITS = dict.fromkeys(CHANNELS, nan), dict.fromkeys(ACTION_UNITS, nan)
_units_in_order = itemgetter(*ACTION_UNITS)
_FRAMES_AT_ONCE = 256


@contextmanager
def openface_writer(file: BinaryIO, model: Model, max_faces: int) -> Iterator[Write]:
    """A row for each face, and one for a frame with none."""
    table, waiting = _Table(model.scheme, max_faces), list[tuple[str | None, Result]]()
    has_header = False

    def write(frame: DecodedFrame, result: Result) -> None:
        nonlocal has_header
        if not has_header:
            file.write(table.header(with_source=bool(frame.source)).encode())
            has_header = True
        waiting.append((frame.source, result))
        if len(waiting) == _FRAMES_AT_ONCE:
            flush()

    def flush() -> None:
        file.write("".join(table.rows(waiting)).encode())
        waiting.clear()

    yield write
    flush()


class _Table:
    """A row is the frame, the face's first cells, the source if there is one, and the rest."""

    def __init__(self, scheme: PointScheme, max_faces: int) -> None:
        self._one_face = max_faces == 1
        numbered = {f"{axis}_{point}": 1 for axis in "xy" for point in range(len(scheme))}
        # The prefix keeps a user's name apart from the other columns, and from being a formula.
        self._named = {f"point_{name}_{axis}": 1 for name in scheme.names for axis in "xy"}
        if scheme.names == IBUG68.names:
            self._named = {}
        self._first = {"confidence": 2, "success": 0} | _POSE | numbered
        self._rest = _GAZE | _READINGS | self._named

    def header(self, with_source: bool) -> str:
        source = ["source"] if with_source else []
        return _quoted(["frame", "face_id", "timestamp", *self._first, *source, *self._rest]) + "\n"

    def rows(self, results: Sequence[tuple[str | None, Result]]) -> Iterator[str]:
        faces = [face for _, result in results for face in result.faces]
        cells = self._cells(faces)
        # OpenFace's zeros, where programs expect them; but a zero would pass for a reading.
        no_face = 0, ",".join("0" * len(self._first)), "," * (len(self._rest) - 1)
        for source, result in results:
            named = f"{_quoted([as_text(source)])}," if source else ""
            for face_id, first, rest in [next(cells) for _ in result.faces] or [no_face]:
                start = f"{result.frame + 1},{face_id},{result.time_ms / 1000:.3f}"
                yield f"{start},{first},{named}{rest}\n"

    def _cells(self, faces: list[Face]) -> Iterator[tuple[int, str, str]]:
        points = np.array([face.points for face in faces])
        pose, gaze = _pose_and_gaze(faces)
        sure = [(face.confidence, 1) for face in faces]
        first = np.hstack([sure, pose, points.transpose(0, 2, 1).reshape(len(faces), -1)])
        named = points.reshape(len(faces), -1)[:, : len(self._named)]
        rest = np.hstack([gaze, _readings(faces), named])
        ids = [0 if self._one_face else face.id - 1 for face in faces]
        yield from zip(ids, _lines(first, self._first), _lines(rest, self._rest), strict=True)


def _pose_and_gaze(faces: list[Face]) -> tuple[Doubles, Doubles]:
    pose, gaze = (np.full((len(faces), len(columns)), nan) for columns in (_POSE, _GAZE))
    if rows := [row for row, face in enumerate(faces) if face.pose]:
        poses = [face.pose for face in faces if face.pose]
        heads = head_rotations(poses)
        # OpenFace's matrix is Rx·Ry·Rz, so its angles are not ours with other signs.
        angles = heads.as_euler("XYZ")
        pose[rows] = np.hstack([[it.position_mm for it in poses], angles])
        eyes = eye_directions([faces[row] for row in rows], heads)
        both = eyes.sum(axis=1)
        gaze[rows] = np.hstack([eyes.reshape(-1, 6), np.arctan2(both[:, :2], -both[:, 2:])])
    return pose, gaze


def _readings(faces: list[Face]) -> Doubles:
    channels = np.array([seen_levels(it.expression or _UNREAD, it.unseen or ()) for it in faces])
    units = np.array([_units_in_order(_NO_UNITS | (it.action_units or {})) for it in faces]).round(
        2
    )
    lip_suck = channels[:, _LIP_SUCK].min(axis=1)
    # Present from 1 and from a half; the floor of NaN is NaN.
    levels = np.insert(units, np.searchsorted(ACTION_UNITS, "AU28"), 2 * lip_suck, axis=1)
    ours = [(face.id, nan if face.quality is None else face.quality) for face in faces]
    return np.hstack([units, np.floor(levels.clip(0, 1)), channels, ours])


def _lines(numbers: Doubles, columns: Columns) -> list[str]:
    """NaN is an empty cell."""
    template = ",".join(f"%.{decimals}f" for decimals in columns.values())
    return [(template % tuple(row)).replace("nan", "") for row in numbers.tolist()]


def _quoted(cells: list[str]) -> str:
    line = StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


def as_text(name: str) -> str:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name
