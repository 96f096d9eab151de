"""Judging a recipe on frames that it did not learn from."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from facewire.formats.labels import Labels
from facewire.shapes.scheme import IBUG68, PointScheme
from facewire.tracking.model import Core, Method
from facewire.tracking.personal import Personal
from facewire.tracking.track import Track
from facewire.training.lessons import Lesson, upright
from facewire.training.per_point import part
from facewire.types import Floats, Indices, Points, Progress, Shapes

_TRUSTS = np.linspace(0, 1, 11, dtype=np.float32)
_POOLING = 2.0  # how much all the points say in the trust of one, against its own labels
_SAME_POINT = 0.08  # in face units
_SUSPECT_PERCENT, _SUSPECT_MEDIANS = 6.0, 4.0


class Fold(NamedTuple):
    method: Method
    held: list[Lesson]  # left out of its training


def train_folds(
    fit: Callable[[list[Lesson], Progress], Method],
    lessons: list[Lesson],
    taught: list[Lesson],
    count: int,
    progress: Progress,
) -> list[Fold]:
    """Each lesson is left out once. `taught` is the same lessons without their blunders."""
    folds, count = [], min(count, len(lessons))
    for number in range(count):
        kept = [lesson for n, lesson in enumerate(taught) if n % count != number]
        method = fit(kept, part(progress, number / count, (number + 1) / count))
        folds.append(Fold(method, lessons[number::count]))
    return folds


def place(core: Core, method: Method, lesson: Lesson) -> Points:
    """The points that a tracker would report on first seeing this face."""
    follower = method.follower(core)
    sighting = follower.locate(lesson.frame, lesson.sighting.points_px) or lesson.sighting
    return Track(1, follower, sighting, smoothing=False).report(lesson.frame).points


def misses_percent(core: Core, folds: list[Fold], twins: Indices | None = None) -> Shapes:
    """For each left-out frame, from its labels to the tracked points (or to their `twins`)."""
    chosen = slice(None) if twins is None else twins
    rows = [
        100 * (place(core, method, lesson)[chosen] - lesson.points_px) / lesson.unit_px
        for method, held in folds
        for lesson in held
    ]
    return np.array(rows, np.float32)


def find_twins(scheme: PointScheme, lessons: list[Lesson]) -> Indices:
    """The generic model's point that each label means, by its name or place; -1 for none."""
    labels, cores = upright(lessons)
    twins = np.empty(len(scheme), np.int32)
    for point, name in enumerate(scheme.names):
        apart = np.nanmedian(np.linalg.norm(cores - labels[:, point, None], axis=2), axis=0)
        twin = IBUG68.names.index(name) if name in IBUG68.names else apart.argmin()
        twins[point] = twin if name in IBUG68.names or apart[twin] < _SAME_POINT else -1
    return twins


def temper(core: Core, folds: list[Fold], twins: Indices) -> Callable[[Method], Method]:
    """Learn how far each point can trust a personal model, and answer the way to apply that.

    A point that does clearly worse than its twin on left-out frames is given its twin's place.
    So are all that have twins, unless they do better on the whole.
    """

    def misses(trust: float) -> Shapes:
        trusts, nobody = np.full(len(twins), trust, np.float32), np.full(len(twins), -1, np.int32)
        tried = [Fold(_tempered(method, trusts, nobody), held) for method, held in folds]
        return misses_percent(core, tried)

    none, full = misses(0), misses(1)
    errors = np.array([mean_errors(none + trust * (full - none)) for trust in _TRUSTS])
    relative = errors / (errors.mean(axis=0) + 1e-9)
    trust = _TRUSTS[(relative + _POOLING * relative.mean(axis=1, keepdims=True)).argmin(axis=0)]
    gains = np.linalg.norm(generic_misses(core, folds, twins), axis=2)
    gains -= np.linalg.norm(none + trust[:, None] * (full - none), axis=2)
    doubts = np.nanstd(gains, axis=0) / np.sqrt((~np.isnan(gains)).sum(axis=0))
    worse = np.nanmean(gains, axis=0) < -doubts
    yielded = np.where(worse | (np.nansum(gains[:, twins >= 0]) <= 0), twins, -1)
    return lambda method: _tempered(method, trust, yielded)


def generic_misses(core: Core, folds: list[Fold], twins: Indices) -> Shapes:
    return misses_percent(core, [Fold(Method(), held) for _, held in folds], twins)


def mean_errors(misses: Shapes) -> Floats:
    return np.asarray(np.nanmean(np.linalg.norm(misses, axis=2), axis=0))


def _tempered(method: Method, trust: Floats, twins: Indices) -> Method:
    assert isinstance(method, Personal)
    weights, own = method.anchors.weights, twins < 0
    weights = np.where(own[:, None], weights, np.eye(weights.shape[1], dtype=np.float32)[twins])
    return replace(method, anchors=replace(method.anchors, weights=weights), trust=trust * own)


def describe(core: Core, labels: Labels, folds: list[Fold], twins: Indices) -> dict[str, Any]:
    """The report. Errors are means, in percent of the face unit."""
    misses, held = misses_percent(core, folds), [it.source for fold in folds for it in fold.held]
    errors = np.linalg.norm(misses, axis=2)
    report: dict[str, Any] = {"left_out_error": _plain(np.nanmean(errors))}
    if (twins >= 0).all():
        generic = np.linalg.norm(generic_misses(core, folds, twins), axis=2)
        report["generic_error"] = _plain(np.nanmean(generic))
    points = dict(zip(labels.scheme.names, map(_plain, mean_errors(misses)), strict=True))
    suspects = _suspects(labels.scheme, [frame.name for frame in held], errors)
    unused = [frame.name for frame in labels.frames if frame not in held]
    return report | {"points": points, "suspect_frames": suspects, "unused_frames": unused}


def _suspects(scheme: PointScheme, names: list[str], errors: Floats) -> list[dict[str, Any]]:
    """Frames with labels far from where the other frames say they should be; the worst first."""
    usual = np.maximum(np.nanmedian(errors, axis=0), np.nanmedian(errors))
    limits = np.maximum(_SUSPECT_PERCENT, _SUSPECT_MEDIANS * usual)
    suspects: list[dict[str, Any]] = []
    for name, row in zip(names, errors, strict=True):
        if wrong := [point for point in np.argsort(-row) if row[point] > limits[point]]:
            points = [scheme.names[point] for point in wrong]
            suspects.append({"name": name, "error": _plain(row[wrong[0]]), "points": points})
    return sorted(suspects, key=lambda suspect: -suspect["error"])


def _plain(error: Any) -> float:
    return round(float(error), 3)
