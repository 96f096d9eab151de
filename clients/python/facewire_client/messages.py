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


class Facing(TypedDict):
    yaw: float
    pitch: float


class Pose(TypedDict):
    yaw: float
    pitch: float
    roll: float
    position_mm: list[float]
    facing: Facing
    matrix: NotRequired[list[list[float]]]


class Gaze(TypedDict):
    yaw: float
    pitch: float
    from_camera_deg: float


class Face(TypedDict):
    id: int
    confidence: float
    points: list[list[float]]  # unless `fields` leaves it out
    visibility: NotRequired[list[float]]
    pose: NotRequired[Pose]
    expression: NotRequired[dict[str, float]]
    mask: NotRequired[list[list[float]]]
    unseen: NotRequired[list[str]]
    irises: NotRequired[list[list[float]]]
    gaze: NotRequired[Gaze]
    quality: NotRequired[float]
    action_units: NotRequired[dict[str, float]]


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
    dataset: str | None
    dataset_id: str | None
    name: str | None  # of the video, for a job that has no dataset
    created_at: str
    expires_at: str | None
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
    fields: str  # such as "pose,expression", or "all"
