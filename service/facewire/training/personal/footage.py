"""The video that the labelled frames come from, and what its other frames can teach."""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from facewire.core.frame import Frame
from facewire.core.model import FIND_DRIFT
from facewire.shapes.patch import UNIT_PX
from facewire.tracker import Tracker
from facewire.tracking.model import Model
from facewire.training.personal.examples import Example, LabelledExample
from facewire.training.personal.left_out import Fold, first_sight
from facewire.training.personal.squaring import square_frames
from facewire.types import Gray, Points, Progress

_MOST_FRAMES = 3600  # read for their faces
_MOST_FACES = 160  # kept, evenly spaced
_CORNERS = np.array([(-2, -2), (2, 2)])  # of what is kept of a frame, in face units
_SURE, _DOUBTFUL_FRAMES = 0.95, 15


def unlabelled_faces(
    generic: Model, video: Path, examples: list[LabelledExample], progress: Progress
) -> list[Example]:
    """Faces from all over the video; their points are the generic model's until `model_label`."""
    tracker, stride = Tracker(generic, smoothing=False), 1
    kept: dict[int, Example | None] = {}
    # Of several people, only the labelled one may teach: that id, from a labelled frame on.
    placed = {n: it for it in examples if (n := it.source.video_frame) is not None}
    frames = square_frames(video, lambda share, _: progress(share, "tracking the video"))
    labelled_id = None
    for frame in islice(frames, _MOST_FRAMES if placed else 0):
        if example := placed.get(frame.index):
            tracker.reset(example.sighting.fit.points_px)
        faces = tracker.update(frame.image, frame.time_ms).faces
        if example:
            labelled_id = faces[0].id if faces else None
        elif faces and faces[0].id != labelled_id:
            # A change of person takes some frames to show.
            kept = {n: face for n, face in kept.items() if n < frame.index - _DOUBTFUL_FRAMES}
        elif faces and frame.index % stride == 0 and faces[0].confidence > _SURE:
            kept[frame.index] = _close_up(generic, frame.image, faces[0].points)
        if len(kept) > _MOST_FACES:
            stride *= 2
            kept = {number: face for number, face in kept.items() if number % stride == 0}
    return list(filter(None, kept.values()))


def _close_up(generic: Model, image: Gray, points_px: Points) -> Example | None:
    """Only the face is kept, at no more than four times a patch's size, to bound the memory."""
    placement = generic.locator.estimator.read(points_px).placement
    unit_px, middle = placement.scale, np.array((placement.shift.real, placement.shift.imag))
    shrink = 1 << int(np.log2(max(unit_px / (2 * UNIT_PX), 1)))
    (left, top), (right, bottom) = (middle + _CORNERS * unit_px).clip(0).astype(int)
    face = cv2.resize(
        image[top:bottom, left:right], None, None, 1 / shrink, 1 / shrink, cv2.INTER_AREA
    )
    frame = Frame.still(np.array(face))
    near_px = ((points_px - (left, top)) / shrink).astype(np.float32)
    sighting = generic.core.sight(frame, near_px, FIND_DRIFT)
    return Example(frame, sighting, near_px) if sighting else None


def model_label(generic: Model, folds: list[Fold], face: Example) -> Example:
    """The folds' models err in different ways, so their mean is a better teacher than any one."""
    guesses = np.array([first_sight(generic.core, fold.method, face).points for fold in folds])
    guesses[np.array([fold.untaught for fold in folds])] = np.nan
    return face.with_points(np.ma.masked_invalid(guesses).mean(axis=0).filled(np.nan))
