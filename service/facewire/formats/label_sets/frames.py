"""Pictures with points that a person placed: what every label format reads and writes."""

from dataclasses import dataclass
from pathlib import Path

from facewire.shapes.scheme import PointScheme
from facewire.types import Flags, Gray, Points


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
