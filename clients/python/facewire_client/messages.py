"""What the server says, as typed dictionaries."""

from typing import Any, Literal, NotRequired, TypedDict


class FacewireError(Exception):
    """The server refused something, a job failed, or the connection was lost."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return self.message


class Crop(TypedDict):
    x: int
    y: int
    width: int
    height: int
    scale: float


class Pose(TypedDict):
    yaw: float
    pitch: float
    roll: float
    position_mm: list[float]


class Face(TypedDict):
    id: int
    confidence: float
    points: list[list[float]]
    visibility: NotRequired[list[float]]
    pose: NotRequired[Pose]
    expression: NotRequired[dict[str, float]]
    mask: NotRequired[list[list[float]]]


class Result(TypedDict):
    frame: int
    time_ms: float
    faces: list[Face]
    crop: NotRequired[Crop | None]


class Ready(TypedDict):
    points: list[str]
    outlines: list[list[int]]
    mask_triangles: list[list[int]]
    expressions: list[str]
    limits: dict[str, float]


class Job(TypedDict):
    id: str
    kind: str
    dataset: str
    dataset_id: str
    model: str | None
    model_id: str | None
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    progress: float
    step: str | None
    error: str | None
    report: dict[str, Any] | None


class Options(TypedDict, total=False):
    """How to track. Whatever is left out has the server's default."""

    model: str
    max_faces: int
    smoothing: bool
    focal_px: float
    mask: bool
