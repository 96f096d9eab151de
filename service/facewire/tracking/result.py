"""What a tracker says about one frame. Every interface takes its fields from `Face`."""

import math
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any, Self

import numpy as np
import orjson

from facewire.errors import InputError
from facewire.mask.channels import CHANNELS
from facewire.mask.mesh_file import load_mesh
from facewire.tracking.action_units import action_units, seen_levels
from facewire.tracking.record import BOTH_EYES, Record, unseen_channels
from facewire.types import Doubles, Floats, Points


@dataclass(slots=True)
class Facing:
    """Degrees from the line to the camera, with the signs of `Pose`."""

    yaw: float
    pitch: float


@dataclass(slots=True)
class Pose:
    yaw: float  # degrees; above 0 the nose turns to image right
    pitch: float  # degrees; above 0 the nose lifts
    roll: float  # degrees; above 0 is clockwise
    position_mm: Floats  # midway between the outer eye corners: x right, y down, z away
    facing: Facing | None = None
    matrix: Doubles | None = None  # (4, 4): from the head's own millimetres to camera axes


@dataclass(slots=True)
class Gaze:
    """Degrees in camera axes, with the signs of `Pose`."""

    yaw: float
    pitch: float
    from_camera_deg: float


class _Recorded:
    """The numbers that a tracker's face is made from. They are no fields."""

    __slots__ = ("_layout", "_numbers", "_record")
    _layout: np.dtype[np.void]
    _numbers: bytearray
    _record: Record | None

    def __post_init__(self) -> None:
        self._record = None

    @classmethod
    def recorded(cls, numbers: bytearray, layout: np.dtype[np.void]) -> Self:
        """Each field is made when it is first asked for."""
        face = object.__new__(cls)
        face._numbers, face._layout = numbers, layout
        return face

    def __getattr__(self, name: str) -> Any:
        if name == "_record":
            self._record = np.frombuffer(self._numbers, self._layout)[0]
            return self._record
        if name not in _MAKERS:
            raise AttributeError(f"a face has no {name!r}")
        record: Record = self._record
        value = _MAKERS[name](record) if name in _WITHOUT_MASK or record["fits"] else None
        setattr(self, name, value)
        return value

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        """A copy leaves unmade what is not made yet."""
        made = {}
        for name in (*self.__slots__, *_Recorded.__slots__):
            with suppress(AttributeError):
                made[name] = object.__getattribute__(self, name)
        if "_numbers" in made:
            made.pop("_record", None)
        return None, made


@dataclass(slots=True)
class Face(_Recorded):
    id: int
    confidence: float
    points: Points
    visibility: Floats | None = None  # (n_points,), 0 to 1
    pose: Pose | None = None
    expression: dict[str, float] | None = None  # ARKit names, 0 to 1
    mask: Points | None = None  # the 3D mask's vertices in the picture, for drawing
    unseen: list[str] | None = None  # the channels whose part of the face is hidden
    irises: Points | None = None  # the subject's right first
    gaze: Gaze | None = None
    quality: float | None = None

    @property
    def action_units(self) -> dict[str, float] | None:
        if self.expression is None:
            return None
        gap_units = math.nan if self._record is None else float(self._record["lip_gap_units"])
        return action_units(seen_levels(self.expression, self.unseen or ()), gap_units)

    def mesh_mm(self) -> Floats | None:
        """(vertices, 3): the dense head in this person's shape, in the head's own axes."""
        if (record := self._record) is None or self.expression is None:
            return None
        weights = np.concatenate([record[name] for name in ("slack", "traits", "levels")])
        return load_mesh().shaped_mm(weights, self.expression, self.unseen or ())


def _pose(record: Record) -> Pose:
    yaw, pitch, roll = record["angles_deg"].tolist()
    facing = Facing(*record["facing_deg"].tolist()[:2])
    return Pose(yaw, pitch, roll, record["position_mm"], facing, record["matrix"])


def _shows_an_eye(record: Record) -> bool:
    return int(record["hidden"]) & BOTH_EYES != BOTH_EYES


_WITHOUT_MASK: dict[str, Callable[[Record], Any]] = {
    "confidence": lambda it: float(it["confidence"]),
    "points": lambda it: it["points"],
    "visibility": lambda it: it["visibility"],
    "quality": lambda it: float(it["quality"]) if it["fits"] else 0.0,
}
_MAKERS = _WITHOUT_MASK | {
    "pose": _pose,
    "expression": lambda it: dict(zip(CHANNELS, it["channels"].tolist(), strict=False)),
    "mask": lambda it: it["mask"],
    "unseen": lambda it: list(unseen_channels(int(it["hidden"]))),
    "irises": lambda it: it["irises"] if _shows_an_eye(it) else None,
    "gaze": lambda it: Gaze(*it["gaze_deg"].tolist()) if _shows_an_eye(it) else None,
}
_MATRIX = "pose.matrix"
_ALWAYS = ("id", "confidence")
FACE_FIELDS = (*(it.name for it in fields(Face)), "action_units")
ALL_FIELDS = frozenset((*FACE_FIELDS, _MATRIX)) - {"mask"}  # which has an option of its own
DEFAULT_FIELDS = ALL_FIELDS - {"action_units", _MATRIX}


@lru_cache(maxsize=64)
def choose_fields(names: str | None) -> frozenset[str]:
    """What a face should carry, from a list such as "pose,expression"."""
    if names is None:
        return DEFAULT_FIELDS
    chosen, known = {name.strip() for name in names.split(",")} - {""}, (*FACE_FIELDS, _MATRIX)
    if unknown := chosen - {"all", *known}:
        raise InputError(f"no field {min(unknown)!r:.40}: choose from all, {', '.join(known)}")
    if "all" in chosen:
        chosen |= ALL_FIELDS
    if _MATRIX in chosen:
        chosen.add("pose")
    return frozenset(chosen - {"all"}).union(_ALWAYS)


@dataclass(slots=True)
class Result:
    frame: int
    time_ms: float
    faces: list[Face]  # largest first

    def to_json(
        self, with_mask: bool = False, fields: Collection[str] = ALL_FIELDS, **extra: Any
    ) -> bytes:
        """One line of JSON, without the newline; `extra` adds top-level fields."""
        names = [it for it in FACE_FIELDS if it in fields or (with_mask and it == "mask")]
        faces = [_plain(face, names) for face in self.faces]
        for face in faces:
            if "pose" in face:
                face["pose"] = _plain(face["pose"], _POSE_FIELDS[_MATRIX in fields])
        line = {"type": "result", "frame": self.frame, "time_ms": self.time_ms, "faces": faces}
        return orjson.dumps(line | extra, option=orjson.OPT_SERIALIZE_NUMPY)


_POSE_FIELDS = {True: [it.name for it in fields(Pose)]}
_POSE_FIELDS[False] = [name for name in _POSE_FIELDS[True] if name != "matrix"]


def _plain(part: object, names: list[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(part, name)) is not None}
