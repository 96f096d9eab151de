"""Which frames of a video are most worth labelling."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from facewire.batch import TrackSettings, tracked
from facewire.errors import InputError
from facewire.formats.media.video import read_frames
from facewire.formats.model import load_model
from facewire.tracking.result import Face
from facewire.types import Progress, Shapes

# The oddest shapes are the ones picked, and a slip of the tracker or a blurred frame is odd too.
_DOUBTFUL_SHARE = 0.1
# Faces are sifted a batch at a time, so a long video needs no more memory than a short one. Each
# sifting keeps more than will be chosen, as what is odd so far may prove common.
_BATCH, _KEPT_PER_CHOICE = 3000, 4


def suggest_frames(
    video: Path, count: int, taken: Collection[int], progress: Progress
) -> dict[int, Face]:
    """Up to `count` frames unlike each other and those `taken`, with the generic model's faces."""
    return choose(_faces_in(video, progress), count, taken)


def _faces_in(video: Path, progress: Progress) -> Iterator[tuple[int, Face]]:
    settings = TrackSettings(load_model("generic"), smoothing=False)
    for frame, result in tracked(read_frames(video, progress=progress), settings):
        for face in result.faces:
            yield frame.index, Face(face.id, face.confidence, face.points, face.visibility)


def choose(
    faces: Iterable[tuple[int, Face]], count: int, taken: Collection[int]
) -> dict[int, Face]:
    """`faces` come with their frames' numbers."""
    faces, kept = iter(faces), dict[int, Face]()
    while batch := dict(islice(faces, _BATCH)):
        kept = _sifted(kept, min(_KEPT_PER_CHOICE * count, max(count, _BATCH // 3)), taken)
        kept |= _trusted(batch, count, taken)
    if not kept:
        raise InputError("no face was found in the video")
    return {n: face for n, face in _sifted(kept, count, taken).items() if n not in taken}


def _trusted(faces: dict[int, Face], count: int, taken: Collection[int]) -> dict[int, Face]:
    confidences = [face.confidence for face in faces.values()]
    spare_share = min(_DOUBTFUL_SHARE, max(0, 1 - (count + len(taken)) / len(faces)))
    floor = np.quantile(confidences, spare_share, method="lower")
    return {n: face for n, face in faces.items() if face.confidence >= floor or n in taken}


def _sifted(faces: dict[int, Face], count: int, taken: Collection[int]) -> dict[int, Face]:
    """Those that are taken, and the `count` others that are most varied, in their order."""
    if not faces:
        return faces
    numbers, shapes = list(faces), np.array([face.points for face in faces.values()])
    fixed = [place for place, number in enumerate(numbers) if number in taken]
    places = sorted([*fixed, *most_varied(shapes, count, fixed)])
    return {numbers[place]: faces[numbers[place]] for place in places}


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
