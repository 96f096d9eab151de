"""Judging a recipe on frames that it did not learn from. Errors are in percent of the face unit."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.ma import masked_invalid

from facewire.core.model import Core
from facewire.errors import InputError
from facewire.formats.label_sets.frames import Labels
from facewire.methods.base import Method
from facewire.shapes.scheme import PointScheme
from facewire.tracking.model import Model
from facewire.tracking.people import Person
from facewire.tracking.result import Face
from facewire.tracking.track import Track
from facewire.training.personal.examples import Example, LabelledExample, never_placed
from facewire.training.progress import part
from facewire.types import Flags, Floats, Indices, Progress, Shapes

# A label is suspect if it misses by this much, and by so many of its point's median misses.
_SUSPECT_PERCENT, _SUSPECT_MEDIANS = 6.0, 4.0
_HIDDEN_SLACK = 3.0  # where a point cannot be seen, the model is likelier than the label to err


class Fold(NamedTuple):
    method: Method
    held: list[LabelledExample]  # left out of its training
    untaught: Flags  # the points that none of its examples had


def train_folds(
    fit: Callable[[Sequence[Example], Progress], Method],
    examples: list[LabelledExample],
    taught: list[LabelledExample],
    count: int,
    progress: Progress,
) -> list[Fold]:
    """Each example is left out once. `taught` is the same examples without their blunders."""
    folds, count = [], min(count, len(examples))
    for number in range(count):
        kept = [example for n, example in enumerate(taught) if n % count != number]
        method = fit(kept, part(progress, number / count, (number + 1) / count))
        untaught = never_placed(kept)
        folds.append(
            Fold(method, [it.without(untaught) for it in examples[number::count]], untaught)
        )
    if np.isnan([example.points_px for fold in folds for example in fold.held]).all():
        raise InputError("too few labels to check a model: place the same points in each picture")
    return folds


def first_sight(core: Core, method: Method, example: Example) -> Face:
    """What a tracker would report on first seeing this face."""
    names = tuple(map(str, range(method.point_count(core.locator))))
    model = Model(PointScheme(names), {}, core, core.locator, method)
    track = Track(model, Person(core), example.sighting, smoothing=False)
    track.advance(example.frame)
    return track.face(1)


def misses_percent(core: Core, folds: list[Fold]) -> Shapes:
    """(left-out frames, points, 2), from the labels to the tracked points."""
    faces = ((first_sight(core, method, it), it) for method, held, _ in folds for it in held)
    return np.array([example.misses_percent(face.points) for face, example in faces])


def generic_errors(core: Core, folds: list[Fold], twins: Indices) -> Floats:
    """(left-out frames, points); meaningless for a point that has no twin."""
    faces = ((first_sight(core, Method(), it), it) for _, held, _ in folds for it in held)
    misses = [example.misses_percent(face.points[twins]) for face, example in faces]
    return np.asarray(np.linalg.norm(misses, axis=2))


def describe(core: Core, labels: Labels, folds: list[Fold], twins: Indices) -> dict[str, Any]:
    """The report, in plain numbers; each is a mean. It omits a point that could not be checked."""
    faces = [(first_sight(core, method, it), it) for method, held, _ in folds for it in held]
    errors = np.linalg.norm([it.misses_percent(face.points) for face, it in faces], axis=2)
    report: dict[str, Any] = {"left_out_error": _plain(np.nanmean(errors))}
    if (twins >= 0).all():
        report["generic_error"] = _plain(np.nanmean(generic_errors(core, folds, twins)))
    by_point = zip(labels.scheme.names, masked_invalid(errors).mean(axis=0).tolist(), strict=True)
    used = {example.source for _, example in faces}
    return report | {
        "points": {name: _plain(error) for name, error in by_point if error is not None},
        "suspect_frames": _suspects(labels.scheme, faces, errors),
        "unused_frames": [frame.name for frame in labels.frames if frame not in used],
    }


def _suspects(
    scheme: PointScheme, faces: list[tuple[Face, LabelledExample]], errors: Floats
) -> list[dict[str, Any]]:
    """Frames with labels far from where the other frames say they should be; the worst first."""
    overall = np.nanmedian(errors)  # one more row, so that even an unchecked point has a median
    usual = np.nanmedian(np.vstack([errors, np.full_like(errors[0], overall)]), axis=0).clip(
        overall
    )
    limits = np.maximum(_SUSPECT_PERCENT, _SUSPECT_MEDIANS * usual)
    suspects: list[dict[str, Any]] = []
    for (face, example), row in zip(faces, errors, strict=True):
        hidden = example.source.hidden | (face.visibility is not None and face.visibility < 0.7)
        wrong = row > limits * np.where(hidden, _HIDDEN_SLACK, 1)
        if points := [scheme.names[point] for point in np.argsort(-row) if wrong[point]]:
            error = _plain(row[wrong].max())
            suspects.append({"name": example.source.name, "error": error, "points": points})
    return sorted(suspects, key=lambda suspect: -suspect["error"])


def _plain(error: Any) -> float:
    return round(float(error), 3)
