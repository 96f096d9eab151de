"""The accuracy of a model with default settings, from a cold start."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2
import numpy as np

from benchmarks.cases import HEADS, SHARED, case, focal_px_of, real_clips, score
from facewire import Result, Tracker
from facewire.formats.media.video import read_frames
from facewire.shapes.scheme import IBUG68

Figures = dict[str, float]
CASES = ("wide", "midway", "hand", "still", "real")
_INNER = IBUG68.select("brow", "nose", "eye", "lip", "mouth")
_BLINK_OPENING, _BLINK_SEEN, _BLINK_SLACK_FRAMES = 0.5, 0.5, 2


def clips_of(name: str) -> list[Path]:
    return real_clips() if name == "real" else [case(name, head) for head in HEADS]


def track(clip: Path, model: str = "generic", **options: object) -> list[Result]:
    tracker = Tracker(model, focal_px=focal_px_of(clip), **options)
    return [tracker.update(frame.image, frame.time_ms) for frame in read_frames(clip)]


def case_figures(name: str, run: Callable[[Path], Path | Iterable[Result]] = track) -> Figures:
    """The mean over the case's clips; false faces are summed."""
    scores = defaultdict(list)
    for clip in clips_of(name):
        for measure, value in score(run(clip), clip).items():
            scores[measure].append(value)
    return {m: (np.sum if m == "false_faces" else np.mean)(v) for m, v in scores.items()}


def _pictures(folder: str) -> list[tuple[np.ndarray, np.ndarray]]:
    return [
        (cv2.imread(str(path)), np.loadtxt(path.with_suffix(".pts"), skiprows=3, comments="}") - 1)
        for path in sorted((SHARED / "data" / folder).glob("*.jpg"))
    ]


def picture_figures(model: str = "generic") -> Figures:
    errors = []
    corners = IBUG68.select("eye_right_outer", "eye_left_outer")
    for image, labels in _pictures("300w"):
        faces = Tracker(model, max_faces=4).update(image).faces
        misses = [np.linalg.norm(face.points - labels, axis=1).mean() for face in faces]
        errors.append(min(misses, default=np.nan) / np.linalg.norm(np.subtract(*labels[corners])))
    profiles = _pictures("profiles")
    return {
        "300w_error": 100 * np.nanmean(errors),
        "300w_found": 100 * np.isfinite(errors).mean(),
        "profiles_from_labels": 100 * np.mean([_holds(model, *p, True) for p in profiles]),
        "profiles_cold": 100 * np.mean([_holds(model, *p, False) for p in profiles]),
    }


def _holds(model: str, image: np.ndarray, labels: np.ndarray, from_labels: bool) -> bool:
    tracker = Tracker(model)
    tracker.reset(labels if from_labels else None)
    faces = [tracker.update(image) for _ in range(10 if from_labels else 1)][-1].faces
    misses = [np.linalg.norm(face.points - labels, axis=1)[_INNER].mean() for face in faces]
    return any(miss < 0.08 * np.ptp(labels[:, 1]) for miss in misses)


def blink_figures(model: str = "generic") -> Figures:
    """A blink is a run of frames with the labels' eyes under half their median opening.

    It is seen if the mean of the two blink channels passes 0.5 within two frames of it. A run above
    0.5 is false if the labels' opening stays above 0.7 of its median all through.
    """
    blinks = seen = false = 0
    upper = IBUG68.select("eye_right_upper", "eye_left_upper")
    lower = [IBUG68.names.index(IBUG68.names[n].replace("upper", "lower")) for n in upper]
    for clip in real_clips():
        truth = np.load(clip.with_suffix(".npz"))
        gaps = np.linalg.norm(truth["points"][:, upper] - truth["points"][:, lower], axis=2)
        opening = np.where(truth["visible"].any(axis=1), gaps.mean(axis=1) / truth["unit"], np.nan)
        opening /= np.nanmedian(opening)
        shut = np.array([_closure(result) for result in track(clip, model)]) > _BLINK_SEEN
        dips = _runs(opening < _BLINK_OPENING)
        blinks, seen = blinks + len(dips), seen + sum(shut[run].any() for run in dips)
        false += sum(bool((opening[run] > 0.7).all()) for run in _runs(shut))
    return {"blinks": blinks, "blinks_seen": seen, "false_blinks": false}


def _closure(result: Result) -> float:
    expression = (result.faces and result.faces[0].expression) or {}
    return (expression.get("eyeBlinkLeft", 0) + expression.get("eyeBlinkRight", 0)) / 2


def _runs(flags: np.ndarray) -> list[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return [slice(max(a - _BLINK_SLACK_FRAMES, 0), b + _BLINK_SLACK_FRAMES) for a, b in edges]


def group_figures(model: str = "generic") -> Figures:
    results = track(SHARED / "data/clips/group.avi", model, max_faces=4)
    counts = [len(result.faces) for result in results]
    return {
        "group_ids": len({face.id for result in results for face in result.faces}),
        "group_most_faces": max(counts),
        "group_frames_with_three": 100 * np.mean(np.equal(counts, 3)),
    }
