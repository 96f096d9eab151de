"""What can be asked of a worker, and what is said about a job."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, Field, TypeAdapter

from facewire.formats.label_sets import MAX_FRAMES
from facewire.tracking.tracker import FOCAL_RANGE_PX, MAX_FACES
from facewire.training import Recipe, TunableRecipe

MAX_BUDGET_S = 24 * 3600

# How many from each queue one worker runs at once. A search only waits for its candidates, which
# are in the training queue; were it there too, it would hold the place that they need.
QUEUES = {"video": 2, "training": 1, "search": 1}


class _Request(BaseModel, extra="forbid", allow_inf_nan=False):
    dataset: str


class Suggest(_Request):
    queue: ClassVar = "video"
    kind: Literal["suggest"]
    count: int = Field(default=19, ge=1, le=MAX_FRAMES)


class Track(_Request):
    queue: ClassVar = "video"
    kind: Literal["track"]
    model: str = "generic"
    max_faces: int = Field(default=1, ge=1, le=MAX_FACES)
    smoothing: bool = True
    focal_px: float | None = Field(default=None, ge=FOCAL_RANGE_PX[0], le=FOCAL_RANGE_PX[1])


class _Training(_Request):
    model: str
    seed: int = Field(default=0, ge=0, lt=2**31)


class Train(_Training):
    queue: ClassVar = "training"
    kind: Literal["train"]
    recipe: Recipe = "personal"


class Optimise(_Training):
    queue: ClassVar = "search"
    kind: Literal["optimise"]
    recipe: TunableRecipe = "personal"
    budget_s: float = Field(default=600, gt=0, le=MAX_BUDGET_S)


Request = Annotated[Suggest | Track | Train | Optimise, Field(discriminator="kind")]
REQUEST: TypeAdapter[Request] = TypeAdapter(Request)

Report = dict[str, Any]
State = Literal["queued", "running", "done", "failed", "cancelled"]


class Job(BaseModel):
    id: str
    kind: str
    dataset: str
    model: str | None = None
    created_at: datetime
    state: State
    progress: float = 0
    step: str | None = None
    error: str | None = None
    report: Report | None = None
