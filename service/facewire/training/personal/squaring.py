"""A tracker makes a video's pixels square, so a model must learn from square ones too."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from facewire.formats.label_sets.frames import LabelledFrame, Labels
from facewire.formats.media.frame import DecodedFrame
from facewire.formats.media.video import read_frames
from facewire.shapes.stretch import stretched_image, stretched_px
from facewire.types import Progress


def square_frames(video: Path, progress: Progress) -> Iterator[DecodedFrame]:
    for frame in read_frames(video, progress=progress):
        yield replace(frame, image=stretched_image(frame.image, frame.pixel_aspect), pixel_aspect=1)


def square_labels(labels: Labels, video: Path) -> Labels:
    """Pictures of the video's size are taken to have its pixels."""
    first = next(read_frames(video))

    def squared(picture: LabelledFrame) -> LabelledFrame:
        if first.pixel_aspect == 1 or picture.image.shape != first.image.shape:
            return picture
        image = stretched_image(picture.image, first.pixel_aspect)
        points_px = stretched_px(picture.points_px, first.pixel_aspect)
        return replace(picture, image=image, points_px=points_px)

    return replace(labels, frames=tuple(map(squared, labels.frames)))
