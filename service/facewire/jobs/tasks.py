"""The work of each job on a copy of its dataset. Any of it may be cut short and run again."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import cv2

from facewire.errors import ChangedError, ConflictError, InputError, UnavailableError
from facewire.formats.label_sets.label_file import Annotation, Mark
from facewire.formats.media.video import read_frames
from facewire.formats.model import model_bytes
from facewire.jobs.client import Jobs
from facewire.jobs.requests import (
    Job,
    OptimiseRequest,
    Report,
    SuggestRequest,
    TrainRequest,
)
from facewire.shapes.scheme import IBUG68
from facewire.store.dataset import Dataset, read_dataset
from facewire.store.datasets import stage
from facewire.store.expectation import Expectation
from facewire.store.files import flush, publish
from facewire.store.models import model_id
from facewire.tracking.result import Face
from facewire.training.suggest import suggest_frames
from facewire.types import Progress

_RETRY_S = 1


@dataclass(frozen=True)
class Task:
    jobs: Jobs
    job_id: str
    progress: Progress

    @property
    def inputs(self) -> Path:
        return self.jobs.inputs / self.job_id

    @cached_property
    def dataset(self) -> Dataset:
        return read_dataset(self.inputs)

    @contextmanager
    def storing(self, model_id: str | None = None) -> Iterator[Job]:
        """Waits for a database that is down: only it knows whether the job was cancelled."""
        with ExitStack() as stack:
            while True:
                try:
                    job = stack.enter_context(self.jobs.storing(self.job_id, model_id))
                    break
                except UnavailableError:
                    time.sleep(_RETRY_S)
            yield job

    def keep(self, files: Iterable[Path]) -> None:
        results = self.jobs.results / self.job_id
        results.mkdir(exist_ok=True)
        flush(results.parent)
        for file in files:
            publish(file, results / file.name)


def suggest(task: Task, request: SuggestRequest) -> Report:
    folder, video, progress = task.jobs.folder, task.dataset.video, task.progress
    taken = {n for frame in task.dataset.manifest.frames if (n := frame.video_frame) is not None}
    faces = suggest_frames(
        video, request.count, taken, lambda share, _: progress(0.8 * share, "tracking")
    )
    with folder.disk.scratch() as staged:
        new = stage(staged, _pictures(video, faces, progress))
        with task.storing() as job:
            manifest = folder.datasets.add_guesses(request.dataset, video, staged, new, job.seen)
    return {"frames": [frame.id for frame in manifest.frames if frame.video_frame in faces]}


def _pictures(
    video: Path, faces: Mapping[int, Face], progress: Progress
) -> Iterator[tuple[Annotation, bytes]]:
    count = max(faces, default=-1) + 1
    for frame in islice(read_frames(video, colour=True), count):
        progress(0.8 + 0.2 * frame.index / count, "saving frames")
        if face := faces.get(frame.index):
            hidden = [False] * len(IBUG68) if face.visibility is None else face.visibility < 0.5
            rows = zip(IBUG68.names, face.points.tolist(), hidden, strict=True)
            marks = {name: Mark(x, y, bool(flag)) for name, (x, y), flag in rows}
            height, width = frame.image.shape[:2]
            annotation = Annotation(f"frame{frame.index:05}.png", marks, (width, height))
            yield annotation, cv2.imencode(".png", frame.image)[1].tobytes()


def train(
    task: Task, request: TrainRequest | OptimiseRequest, search: Report | None = None
) -> Report:
    """`search` is the report of a finished search, whose best genes are used."""
    from facewire.training import recipes  # an idle worker need not hold XGBoost in memory

    dataset, genome = task.dataset, search["best_genome"] if search else None
    video = dataset.video if dataset.manifest.video else None
    model = recipes.train(
        dataset.labels(), request.recipe, video, request.seed, genome, task.progress
    )
    task.progress(1, "saving the model")
    _save(task, request.model, model_bytes(model))
    return {**model.card["report"], **(search or {})}


def _save(task: Task, name: str, data: bytes) -> None:
    """Over the model that was there when the job was accepted, or that an earlier job saved."""
    models = task.jobs.folder.models
    with task.storing(model_id(data)) as job:
        try:
            present = models.to_replace(name)
            if job.seen and present not in (None, *job.seen):
                earlier = (one for one in task.jobs.newest() if one.created_at <= job.created_at)
                if present not in (one.model_id for one in earlier if one.saves(name)):
                    raise ChangedError(f"the model {name!r} was replaced while this job ran")
            models.save(name, data, Expectation.exactly(present))
        except (ChangedError, ConflictError) as error:
            with task.jobs.folder.disk.scratch() as scratch:
                (scratch / "results.fwm").write_bytes(data)
                task.keep(scratch.iterdir())
            raise InputError(f"{error}, so the job's model is kept as its results.fwm") from None
