"""Carrying labels to the frames around them by KLT flow, so that the video teaches too."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from facewire.errors import InputError
from facewire.formats.labels import LabelledFrame
from facewire.formats.video import Frame as VideoFrame
from facewire.formats.video import read_frames
from facewire.shapes.patch import PATCH_PX, PATCH_TO_UNIT
from facewire.shapes.procrustes import Similarity
from facewire.tracking.anchors import Anchors
from facewire.tracking.model import Core, Follower
from facewire.tracking.track import FIND_DRIFT, KEEP, settle
from facewire.training.lessons import Lesson, still_frame
from facewire.types import Gray, Points, Progress

_REACH = 6  # frames on each side of a labelled one
_EVERY = 2
_MOST_CARRIED = 240
_FINE = Similarity(0.5 + 0j, 0j)  # flow is found at twice a patch's resolution
_WINDOW_PX = 15
_ROUND_TRIP_PX, _FROM_ANCHOR_PX = 0.3, 2.0
_LEAST_LIKENESS = 0.8


def labelled_video(
    video: Path, lessons: list[Lesson], after: int, progress: Progress
) -> Iterator[tuple[VideoFrame, Lesson | None]]:
    """The frames up to `after` past the last labelled one, each with its lesson if it has one."""
    waiting = {n: it for it in lessons if (n := it.source.video_frame) is not None}
    last = max(waiting, default=0) + after
    for frame in read_frames(video):
        progress(frame.index / (last + 1), "reading the video")
        if lesson := waiting.pop(frame.index, None):
            _check_same(lesson.source, frame.image)
        yield frame, lesson
        if frame.index == last:
            return
    if waiting:
        name = waiting[min(waiting)].source.name
        raise InputError(f"{name} is past the end of the video, which has {frame.index + 1} frames")


def _check_same(labelled: LabelledFrame, image: Gray) -> None:
    small = [cv2.resize(it, (32, 32), None, 0, 0, cv2.INTER_AREA) for it in (labelled.image, image)]
    likeness = cv2.matchTemplate(small[0], small[1], cv2.TM_CCOEFF_NORMED).item()
    if labelled.image.shape != image.shape or likeness < _LEAST_LIKENESS:
        raise InputError(f"{labelled.name} is not frame {labelled.video_frame} of this video")


def spread(
    core: Core, anchors: Anchors, lessons: list[Lesson], video: Path, progress: Progress
) -> list[Lesson]:
    reach = min(_REACH, _MOST_CARRIED * _EVERY // (2 * len(lessons)))
    recent: deque[tuple[Gray, Lesson | None]] = deque(maxlen=2 * reach + 1)
    carried: list[Lesson] = []

    def carry_from(place: int) -> None:
        if lesson := recent[place][1]:
            images = [image for image, _ in recent]
            for side in images[:place][::-1], images[place + 1 :]:
                chain = _carry(core, anchors, lesson, side[:reach])
                carried.extend(islice(chain, _EVERY - 1, None, _EVERY))

    for frame, lesson in labelled_video(video, lessons, reach, progress):
        recent.append((frame.image, lesson))
        if len(recent) > reach:
            carry_from(len(recent) - reach - 1)
    for place in range(max(len(recent) - reach, 0), len(recent)):
        carry_from(place)
    return carried


def _carry(core: Core, anchors: Anchors, last: Lesson, images: Iterable[Gray]) -> Iterator[Lesson]:
    """A point is dropped for good once its flow fails a round trip or parts from its anchor."""
    for image in images:
        frame = still_frame(image)
        sighting = settle(Follower(core), frame, last.sighting.points_px, FIND_DRIFT)
        if sighting is None or sighting.log_odds < KEEP:
            return
        here = Lesson(last.source, frame, sighting, last.points_px)
        was, now = (it.sighting.placement.after(PATCH_TO_UNIT).after(_FINE) for it in (last, here))
        before, after = last.frame.cut(was, 2 * PATCH_PX), frame.cut(now, 2 * PATCH_PX)
        points = np.nan_to_num(was.inverse()(last.points_px))
        guesses = points + now.inverse()(anchors.place(sighting.points_px))
        guesses -= was.inverse()(anchors.place(last.sighting.points_px))
        flowed = _flow(before, after, points, guesses)
        round_trip = _flow(after, before, flowed, points) - points
        good = ~np.isnan(last.points_px[:, 0]) & (
            anchors.share(sighting.clear * sighting.facing) > 0.5
        )
        good &= np.linalg.norm(round_trip, axis=1) < _ROUND_TRIP_PX
        good &= np.linalg.norm(flowed - guesses, axis=1) < _FROM_ANCHOR_PX
        if not good.any():
            return
        last = here.with_points(np.where(good[:, None], now(flowed), np.nan))
        yield last


def _flow(before: Gray, after: Gray, points: Points, guesses: Points) -> Points:
    flowed, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        points,
        guesses.copy(),
        winSize=(_WINDOW_PX, _WINDOW_PX),
        maxLevel=0,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return np.where(found, flowed, np.float32(-1e3))
