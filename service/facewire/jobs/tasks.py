"""The work of each job on a copy of its dataset. Any of it may be cut short and run again."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

import cv2

from facewire.batch import TrackSettings, track_file
from facewire.errors import InputError
from facewire.formats.label_sets.label_file import Annotation, Mark
from facewire.formats.media.video import read_frames
from facewire.jobs.requests import Optimise, Report, Suggest, Track, Train
from facewire.shapes.scheme import IBUG68
from facewire.store.datasets import Dataset
from facewire.store.disk import flush, publish
from facewire.store.folder import DataFolder
from facewire.tracking.result import Face
from facewire.training.suggest import suggest_frames
from facewire.types import Progress


def suggest(folder: DataFolder, dataset: Dataset, request: Suggest, progress: Progress) -> Report:
    taken = {n for frame in dataset.manifest.frames if (n := frame.video_frame) is not None}
    faces = suggest_frames(
        dataset.video, request.count, taken, lambda share, _: progress(0.8 * share, "tracking")
    )
    pictures = _pictures(dataset.video, faces, progress)
    manifest = folder.datasets.add_guesses(request.dataset, dataset.video.name, pictures)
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


def track(
    folder: DataFolder, dataset: Dataset, request: Track, results: Path, progress: Progress
) -> Report:
    model = folder.models.load(request.model)
    settings = TrackSettings(model, request.max_faces, request.smoothing, request.focal_px)
    with folder.disk.scratch() as scratch:
        files = [scratch / "results.jsonl", scratch / "results.csv"]
        try:
            counts = track_file(dataset.video, files, settings, progress)
        except InputError:  # a video that is cut short fails the job, but keeps its results so far
            _keep(filter(Path.exists, files), results)
            raise
        _keep(files, results)
    return {"frames": counts.frames, "frames_with_face": counts.frames_with_face}


def _keep(files: Iterable[Path], results: Path) -> None:
    results.mkdir(exist_ok=True)
    flush(results.parent)
    for file in files:
        publish(file, results / file.name)


def train(
    folder: DataFolder,
    dataset: Dataset,
    request: Train | Optimise,
    progress: Progress,
    search: Report | None = None,
) -> Report:
    """`search` is the report of a finished search, whose best genes are used."""
    from facewire.training import recipes  # an idle worker need not hold XGBoost in memory

    video = dataset.video if dataset.manifest.video else None
    genome = search["best_genome"] if search else None
    model = recipes.train(dataset.labels(), request.recipe, video, request.seed, genome, progress)
    progress(1, "saving the model")  # the last chance to be cancelled
    folder.models.save(request.model, model)
    return {**model.card["report"], **(search or {})}
