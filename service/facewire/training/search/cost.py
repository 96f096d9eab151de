"""The cost of a genome (Eq. 14): track the video, and start again at each labelled frame."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from facewire.errors import InputError
from facewire.formats.label_sets.frames import Labels
from facewire.formats.label_sets.placing import placed_in
from facewire.formats.media.frame import DecodedFrame
from facewire.formats.model import load_model
from facewire.tracker import Tracker
from facewire.tracking.model import Model
from facewire.training import TunableRecipe
from facewire.training.genes import Genome
from facewire.training.personal.examples import LabelledExample, find_examples
from facewire.training.personal.squaring import square_frames, square_labels
from facewire.training.progress import part, quietly
from facewire.training.recipes import CrossValidation
from facewire.types import Points, Progress

SCALE = 0.2  # the paper's s, for errors in percent of the face unit


def candidate_cost(
    labels: Labels,
    video: Path,
    recipe: TunableRecipe,
    genome: Genome,
    seed: int = 0,
    progress: Progress = quietly,
) -> float:
    """From 0 to 1. Each labelled frame is reached by a model that was trained without it."""
    generic = load_model("generic")
    with threadpool_limits(1):
        labels = square_labels(placed_in(video, labels, part(progress, 0, 0.02)), video)
        examples = find_examples(generic, labels, part(progress, 0.02, 0.05))
        if all(example.source.video_frame is None for example in examples):
            raise InputError("a search needs labelled pictures that are frames of the video")
        validation = CrossValidation(generic.core, labels.scheme, examples, recipe, genome, seed)
        folds, _ = validation.cross_train(part(progress, 0.05, 0.9))
    stops: dict[int, tuple[Model, LabelledExample]] = {}
    for method, held, _ in folds:
        model = Model(labels.scheme, {}, generic.core, generic.locator, method)
        stops |= {n: (model, it) for it in held if (n := it.source.video_frame) is not None}
    frames = square_frames(video, lambda share, _: progress(0.9 + share / 10, "tracking"))
    restarts = {number: (model, example.points_px) for number, (model, example) in stops.items()}
    costs = []
    for number, points_px in track_between_labels(frames, restarts):
        errors = np.linalg.norm(stops[number][1].misses_percent(points_px), axis=1)
        if not np.isnan(errors).all():
            costs.append(1 - np.exp(-SCALE * np.nanmean(errors)))
    return round(float(np.mean(costs or [1.0])), 6)


def track_between_labels(
    frames: Iterable[DecodedFrame], stops: Mapping[int, tuple[Model, Points]]
) -> Iterator[tuple[int, Points]]:
    """The paper's protocol. `stops` has, by frame, the model that tracks up to it and its labels.

    Yields where the points were on reaching each stop: infinitely far, if the face was lost.
    """
    remaining, start_px = iter(frames), None
    for number, (model, labels_px) in sorted(stops.items()):
        tracker = Tracker(model, smoothing=False)
        tracker.reset(start_px)
        for frame in remaining:
            faces = tracker.update(frame.image, frame.time_ms).faces
            if frame.index == number:
                break
        points_px = faces[0].points if faces else np.full_like(labels_px, np.inf)
        yield number, points_px
        start_px = np.where(np.isnan(labels_px), points_px, labels_px)
        start_px = start_px if np.isfinite(start_px).all() else None
