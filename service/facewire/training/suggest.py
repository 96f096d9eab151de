"""Which frames of a video are most worth labelling."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from facewire.errors import InputError
from facewire.formats.media.video import read_frames
from facewire.tracker import Tracker
from facewire.tracking.result import Face
from facewire.types import Progress, Shapes

# The oddest shapes are the ones picked, and a slip of the tracker or a blurred frame is odd too.
_DOUBTFUL_SHARE = 0.1


def suggest_frames(
    video: Path, count: int, taken: Collection[int], progress: Progress
) -> dict[int, Face]:
    """Up to `count` frames unlike each other and those `taken`, with the generic model's faces."""
    tracker, faces = Tracker(smoothing=False), {}
    for frame in read_frames(video, progress=progress):
        for face in tracker.update(frame.image, frame.time_ms).faces:
            faces[frame.index] = Face(face.id, face.confidence, face.points, face.visibility)
    if not faces:
        raise InputError("no face was found in the video")
    confidences = [face.confidence for face in faces.values()]
    spare_share = min(_DOUBTFUL_SHARE, max(0, 1 - (count + len(taken)) / len(faces)))
    floor = np.quantile(confidences, spare_share, method="lower")
    numbers = [n for n, face in faces.items() if face.confidence >= floor or n in taken]
    shapes = np.array([faces[number].points for number in numbers])
    places = most_varied(shapes, count, [place for place, n in enumerate(numbers) if n in taken])
    return {numbers[place]: faces[numbers[place]] for place in sorted(places)}


def most_varied(shapes: Shapes, count: int, taken: Collection[int] = ()) -> list[int]:
    """Farthest-point sampling, blind to position, size and roll; it starts at the most typical."""
    units = shapes @ np.array([1, 1j])
    units -= units.mean(axis=1, keepdims=True)
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    likeness = np.zeros(len(units))  # to the nearest shape that has been taken or chosen

    def take(place: int) -> int:
        np.maximum(likeness, abs(units @ units[place].conj()), out=likeness)
        likeness[place] = np.inf
        return place

    for place in taken:
        take(place)
    chosen = [] if taken else [take(int(abs(units @ units.mean(axis=0).conj()).argmax()))]
    while len(chosen) < min(count, len(units) - len(taken)):
        chosen.append(take(int(likeness.argmin())))
    return chosen
