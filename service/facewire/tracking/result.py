"""What a tracker says about one frame."""

from dataclasses import dataclass
from typing import Any

import orjson

from facewire.types import Floats, Points


@dataclass(slots=True)
class Pose:
    yaw: float  # degrees; above 0 the nose turns to image right
    pitch: float  # degrees; above 0 the nose lifts
    roll: float  # degrees; above 0 is clockwise
    position_mm: Floats  # midway between the outer eye corners: x right, y down, z away


@dataclass(slots=True)
class Face:
    id: int
    confidence: float
    points: Points
    visibility: Floats | None = None  # (n_points,), 0 to 1
    pose: Pose | None = None
    expression: dict[str, float] | None = None  # ARKit names, 0 to 1
    mask: Points | None = None  # the 3D mask's vertices in the picture, for drawing


@dataclass(slots=True)
class Result:
    frame: int
    time_ms: float
    faces: list[Face]  # largest first

    def to_json(self, with_mask: bool = False, **extra: Any) -> bytes:
        """One line of JSON, without the newline; `extra` adds top-level fields."""
        faces = [_face_fields(face, with_mask) for face in self.faces]
        fields = {"type": "result", "frame": self.frame, "time_ms": self.time_ms, "faces": faces}
        return orjson.dumps(fields | extra, option=orjson.OPT_SERIALIZE_NUMPY)


def _face_fields(face: Face, with_mask: bool) -> dict[str, Any]:
    names = Face.__slots__ if with_mask else Face.__slots__[:-1]
    return {name: value for name in names if (value := getattr(face, name)) is not None}
