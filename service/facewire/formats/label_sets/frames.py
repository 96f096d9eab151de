"""Pictures with points that a person placed: what every label format reads and writes."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from facewire.formats.label_sets.label_file import Annotation, Mark
from facewire.shapes.scheme import PointScheme
from facewire.types import Flags, Gray, Points

# Roboflow adds to a picture's name, and Label Studio puts a prefix before it.
_FRAME_NAME = re.compile(
    r"(?:[0-9a-f]{8}-)?(?:(?:frame[_-]?|img)(?P<from_0>[0-9]{1,9})|(?P<from_1>[0-9]{6}))"
    r"(?:_[a-z]{3,4}\.rf\.\w+)?",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    name: str  # the picture's file name
    image: Gray
    points_px: Points  # NaN where nobody placed the point
    hidden: Flags  # (n_points,): placed, but behind something
    video_frame: int | None  # counted from 0, if the picture comes from the video


@dataclass(frozen=True, eq=False)
class Labels:
    scheme: PointScheme
    frames: tuple[LabelledFrame, ...]
    video: Path | None = None  # the one that the frames' numbers have been checked against


def labelled_frame(scheme: PointScheme, annotation: Annotation, image: Gray) -> LabelledFrame:
    rows = np.array([annotation.marks.get(name, Mark(np.nan, np.nan)) for name in scheme.names])
    points_px, hidden, name = rows[:, :2].astype(np.float32), rows[:, 2] > 0, annotation.picture
    return LabelledFrame(name, image, points_px, hidden, video_frame_of(name))


def video_frame_of(picture_name: str) -> int | None:
    """What the name suggests; `placing` checks that against the video."""
    match = _FRAME_NAME.fullmatch(PurePosixPath(picture_name).stem)
    if match and match["from_1"]:  # as in 300-VW
        return int(match["from_1"]) - 1 if int(match["from_1"]) else None
    return int(match["from_0"]) if match else None
