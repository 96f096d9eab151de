"""What can be asked of a worker, and what is said about a job."""

from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, Field, TypeAdapter

from facewire.formats.label_sets.label_file import MAX_FRAMES
from facewire.tracking.tracker import FOCAL_RANGE_PX, MAX_FACES
from facewire.training import Recipe, TunableRecipe

SUGGESTED_FRAMES = 19
_DAY_S = 24 * 3600
MAX_BUDGET_S = _DAY_S

# How many from each queue one worker runs at once. A search only waits for its candidates, which
# are in the training queue; were it there too, it would hold the place that they need.
QUEUES = {"video": 2, "training": 1, "search": 1}


class _Request(BaseModel, extra="forbid", allow_inf_nan=False):
    dataset: str
    # Fields with `exclude` matter only until the job is accepted, and are not stored.
    dataset_etag: str | None = Field(default=None, exclude=True)

    @property
    def confirms(self) -> bool:
        return False


class SuggestRequest(_Request):
    queue: ClassVar = "video"
    kind: Literal["suggest"]
    count: int = Field(default=SUGGESTED_FRAMES, ge=1, le=MAX_FRAMES)


class TrackOptions(BaseModel, extra="forbid", allow_inf_nan=False):
    queue: ClassVar = "video"
    model: str = "generic"
    max_faces: int = Field(default=1, ge=1, le=MAX_FACES)
    smoothing: bool = True
    focal_px: float | None = Field(default=None, ge=FOCAL_RANGE_PX[0], le=FOCAL_RANGE_PX[1])


class TrackRequest(_Request, TrackOptions):
    kind: Literal["track"]


class UploadRequest(TrackOptions):
    """A `track` job on a video that comes with the request."""

    kind: Literal["track"] = "track"
    name: str = Field(default="video", min_length=1, max_length=1024)  # in the tables
    max_faces: int = Field(default=4, ge=1, le=MAX_FACES)
    keep_s: float = Field(default=7 * _DAY_S, gt=0, le=90 * _DAY_S)  # from the job's end


class _Training(_Request):
    model: str
    seed: int = Field(default=0, ge=0, lt=2**31)
    confirm: bool = Field(default=False, exclude=True)
    replaces: str | None = Field(default=None, exclude=True)  # a model's id; null, for none

    @property
    def confirms(self) -> bool:
        return self.confirm


class TrainRequest(_Training):
    queue: ClassVar = "training"
    kind: Literal["train"]
    recipe: Recipe = "personal"


class OptimiseRequest(_Training):
    queue: ClassVar = "search"
    kind: Literal["optimise"]
    recipe: TunableRecipe = "personal"
    budget_s: float = Field(default=600, gt=0, le=MAX_BUDGET_S)


JobRequest = Annotated[
    SuggestRequest | TrackRequest | TrainRequest | OptimiseRequest, Field(discriminator="kind")
]
REQUEST: TypeAdapter[JobRequest | UploadRequest] = TypeAdapter(JobRequest | UploadRequest)

Report = dict[str, Any]
State = Literal["queued", "running", "done", "failed", "cancelled"]


class Job(BaseModel):
    id: str
    kind: str
    dataset: str | None = None
    dataset_id: str | None = None
    name: str | None = None  # of the video, for a job that has no dataset
    model: str | None = None
    model_id: str | None = None  # of the model that it saved
    created_at: datetime
    expires_at: datetime | None = None
    state: State
    progress: float = 0
    step: str | None = None
    error: str | None = None
    report: Report | None = None
    # What it may replace: a video's file, a model's id or None. Version 0.1 did not note it.
    seen: list[str | None] = Field(default=[], exclude=True)
    is_storing: bool = Field(default=False, exclude=True)

    @property
    def has_ended(self) -> bool:
        return self.state not in ("queued", "running")

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= datetime.now(UTC)

    def saves(self, model: str) -> bool:
        return self.kind in ("train", "optimise") and self.model == model
