"""Which frame of a video each labelled picture is.

A name is only a hint: some tools count from 0 and some from 1, and some keep one frame a second.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from facewire.errors import InputError
from facewire.formats.label_sets.frames import LabelledFrame, Labels
from facewire.formats.media.video import read_frames
from facewire.types import Floats, Gray, Progress

_SLIPS = (0, -1, 1)  # from a name's number to the frame's, the likeliest first
_SIDE_PX = 48
# Correlations around the labelled points. A frame that was saved as a JPEG scores over the first.
_SURELY_SAME, _SAME = 0.995, 0.98


def placed_in(video: Path, labels: Labels, progress: Progress | None = None) -> Labels:
    """The labels with their true `video_frame`, or None for a picture that is not in the video."""
    if labels.video == video:
        return labels

    def images(start: float = 0) -> Iterator[Gray]:
        def report(share: float, _: str) -> None:
            if progress:
                progress(start + share / 2, "finding the labelled frames")

        return (frame.image for frame in read_frames(video, progress=report))

    pictures = [it for it in labels.frames if not np.isnan(it.points_px).all()]
    numbers = _by_number(images(), [it for it in pictures if it.video_frame is not None])
    numbers |= _by_looks(images(0.5), [it for it in pictures if it not in numbers])
    for picture in (it for it in pictures if it not in numbers and _claims_a_frame(it)):
        same_size = picture.image.shape == next(read_frames(video)).image.shape
        cause = ", nor any other" if same_size else ": they differ in size"
        raise InputError(f"{picture.name} is not frame {picture.video_frame} of this video{cause}")
    frames = tuple(replace(it, video_frame=numbers.get(it)) for it in labels.frames)
    return Labels(labels.scheme, frames, video)


def _claims_a_frame(picture: LabelledFrame) -> bool:
    name = PurePosixPath(picture.name).name.lower()
    return picture.video_frame is not None and name.startswith("frame")


def _by_number(images: Iterable[Gray], pictures: list[LabelledFrame]) -> dict[LabelledFrame, int]:
    """One slip holds for all, so the pictures that show a movement decide for those that do not."""
    named = np.array([picture.video_frame for picture in pictures], int)
    candidates = named[:, None] + _SLIPS
    likeness = np.zeros(candidates.shape)
    for number, image in enumerate(islice(images, candidates.max(initial=-1) + 1)):
        for place, slip in np.argwhere(candidates == number):
            likeness[place, slip] = _likeness(pictures[place], image)
    slip = likeness.sum(axis=0).argmax()
    sure = np.flatnonzero(likeness[:, slip] >= _SURELY_SAME)
    return {pictures[place]: int(candidates[place, slip]) for place in sure}


def _by_looks(images: Iterable[Gray], pictures: list[LabelledFrame]) -> dict[LabelledFrame, int]:
    """Whole thumbnails find the nearest frame cheaply; the face then says if it is the same."""
    if not pictures:
        return {}
    thumbnails = np.array([_thumbnail(picture.image) for picture in pictures])
    nearest = np.full(len(pictures), -np.inf)
    found: dict[LabelledFrame, tuple[float, int]] = {}
    for number, image in enumerate(images):
        scores = thumbnails @ _thumbnail(image)
        for place in np.flatnonzero(scores > nearest):
            nearest[place] = scores[place]
            found[pictures[place]] = _likeness(pictures[place], image), number
    return {picture: number for picture, (likeness, number) in found.items() if likeness >= _SAME}


def _likeness(picture: LabelledFrame, image: Gray) -> float:
    if picture.image.shape != image.shape:
        return 0.0
    low, high = np.nanmin(picture.points_px, axis=0), np.nanmax(picture.points_px, axis=0)
    middle = ((low + high) / 2).clip(0, np.array(image.shape[::-1]) - 1)
    reach = max(0.6 * (high - low).max(), min(image.shape) / 8, 1)  # the points may be few
    (left, top), (right, bottom) = (middle + np.array([[-reach], [reach]])).clip(0).astype(int)
    ours, theirs = (_thumbnail(it[top:bottom, left:right]) for it in (picture.image, image))
    return float(ours @ theirs)


def _thumbnail(image: Gray) -> Floats:
    """Of unit length and zero mean, so that brightness and contrast do not count."""
    small = cv2.resize(image, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA).ravel()
    centred = small.astype(np.float32) - np.float32(small.mean())
    return np.asarray(centred / max(np.linalg.norm(centred), np.float32(1)), np.float32)
