"""The details file of one video: how it was tracked, and all that the study's tables need."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field, NonNegativeFloat

import facewire
from facewire.formats.model import locate_model
from facewire.tracking.action_units import ACTION_UNITS

Count = Annotated[int, Field(ge=0, le=2**53)]
Event = Literal["blink", "smile", "talk", "look_away", "nod", "shake", "absent"]
EVENTS: tuple[Event, ...] = get_args(Event)
FIGURES = (  # of a person's summary
    *("in_view_s", "in_view_share", "eyes_seen_s", "mouth_seen_s", "quality", "blinks"),
    *("blinks_per_min", "smile_share", "talk_share", "look_away_share", "nods", "nods_per_min"),
    *("shakes", "shakes_per_min", "head_motion_deg_s"),
    *(f"{unit}_mean" for unit in ACTION_UNITS),
)


class _Part(BaseModel, frozen=True, allow_inf_nan=False):
    pass


class StudySettings(_Part, frozen=True):
    model: str
    max_faces: int
    smoothing: bool = True
    focal_px: float | None = None
    pictures: bool = False


class Setup(_Part, frozen=True):
    """All but the video that decides the results."""

    version: str
    model_sha256: str
    core_sha256: str  # every model finds and reads faces with the core of `generic`
    settings: StudySettings

    @classmethod
    def of(cls, model_file: bytes, settings: StudySettings) -> "Setup":
        return cls(
            version=facewire.__version__,
            model_sha256=hashlib.sha256(model_file).hexdigest(),
            core_sha256=sha256_of(locate_model("generic")),
            settings=settings,
        )


class VideoFacts(_Part, frozen=True):
    sha256: str
    bytes: int
    codec: str
    width: int
    height: int
    fps: NonNegativeFloat
    duration_s: float = Field(ge=0, le=2**53)
    frames: Count
    frames_with_face: Count


class Findings(_Part, frozen=True):
    person: int
    summary: dict[str, Count | float | None]
    events: list[tuple[Event, float, float]]  # with its start and end, in seconds
    timeline_svg: str
    picture_jpeg: str | None = None  # in base64


class Details(Setup, frozen=True):
    facewire_study: Literal[1] = 1  # the version of this format
    video: VideoFacts
    table_bytes: int
    doubts: list[str]
    people: list[Findings]

    def follows(self, setup: Setup) -> bool:
        return all(getattr(self, name) == value for name, value in setup)

    def to_json(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"


class VideoEntry(_Part, frozen=True):
    """A video of a study: its details, or why it has none."""

    name: str
    details: Details | None = None
    error: str | None = None


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
