"""Refuse now what is sure to fail later, or would overwrite what its sender has not seen."""

from collections.abc import Iterable
from pathlib import Path

from facewire.errors import ConflictError, InputError, TooLargeError
from facewire.formats.media.video import read_frames
from facewire.jobs.requests import Job, OptimiseRequest, TrainRequest
from facewire.store.dataset import Dataset
from facewire.store.expectation import Expectation
from facewire.store.manifest import Manifest
from facewire.store.models import ModelStore


def check_suggestion(manifest: Manifest, video: Path, count: int) -> None:
    try:
        manifest.check_room(count, next(read_frames(video)).image.size)
    except TooLargeError as error:
        have = len(manifest.frames)
        raise TooLargeError(f"with {count:,} frames beside its {have:,}: {error}") from None


def check_labels(dataset: Dataset, request: TrainRequest | OptimiseRequest) -> None:
    frames = dataset.manifest.labelled
    for frame in frames:
        dataset.picture(frame)
    if isinstance(request, OptimiseRequest) and all(f.video_frame is None for f in frames):
        raise InputError("optimise needs frames of the video, named like frame00042.png")


def claim_model(
    models: ModelStore, request: TrainRequest | OptimiseRequest, unfinished: Iterable[Job]
) -> str | None:
    """The id of the model that the job is to replace."""
    if "replaces" not in request.model_fields_set:
        return models.check_room(request.model)
    if any(job.saves(request.model) for job in unfinished):
        raise ConflictError(f"a job that has not ended is already training {request.model!r}")
    return models.check_room(request.model, Expectation.exactly(request.replaces))
