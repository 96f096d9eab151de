"""A stream's faces: who is followed, who has gone, and who has arrived."""

import math
from itertools import count
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from facewire.core.finding import Finder, overlap
from facewire.core.frame import Frame, camera_for
from facewire.core.proposals import same_place
from facewire.core.scans import Sweep
from facewire.core.sighting import FIND_DRIFT, KEEP, SURE, Sighting, settle
from facewire.errors import InputError
from facewire.methods.base import Follower
from facewire.shapes.procrustes import Similarity
from facewire.tracking.crop import Crop, crop_around
from facewire.tracking.model import Model
from facewire.tracking.result import Result
from facewire.tracking.track import Track
from facewire.types import Image, Points

MAX_FACES = 16
FOCAL_RANGE_PX = (10.0, 100_000.0)
FRAME_MS = 1000 / 30
_REMEMBER_S = 3.0  # a face that comes back to its place within this time keeps its id
_ROAM_UNITS_S = 8.0  # how fast that place widens, from 2.5 face units to 6
_LOOK_NEAR_S, _LEAP_S = 0.5, 0.1  # how long a lost face is sought where it was, and hardest
_WHOLE = Similarity(1 + 0j, 0j)


class StreamTracker:
    def __init__(
        self,
        model: Model,
        max_faces: int = 1,
        smoothing: bool = True,
        focal_px: float | None = None,
    ) -> None:
        if not (isinstance(max_faces, int | np.integer) and 1 <= max_faces <= MAX_FACES):
            raise InputError(f"max_faces must be 1 to {MAX_FACES}, got {max_faces!r}")
        low, high = FOCAL_RANGE_PX
        if focal_px is not None and not low <= focal_px <= high:
            raise InputError(f"focal_px must be {low:g} to {high:g}, got {focal_px}")
        self.model = model
        self._max_faces, self._smoothing, self._focal_px = max_faces, smoothing, focal_px
        self._size = (0, 0)
        self._camera = camera_for(1, 1)
        self.reset()

    def reset(self, points: ArrayLike | None = None) -> None:
        """Start afresh: from these points if given, or else with a search of the whole picture."""
        self._given_px = None if points is None else self._checked(points)
        self._sweep = Sweep(self.model.core.proposer)
        self._tracks: list[Track] = []
        self._lost: list[Track] = []
        self._ids = count(1)
        self._frame_count = 0
        self._time_ms = -FRAME_MS

    def set_neutral(self) -> int:
        """Take the faces as they are now for their resting faces; answers how many there are."""
        for track in self._tracks:
            track.head.set_neutral()
        return len(self._tracks)

    def clear_neutral(self) -> None:
        """Undo `set_neutral`, also for people who are out of view."""
        for track in self._tracks + self._lost:
            track.head.clear_neutral()

    def next_crop(self) -> Crop | None:
        """All that the next frame needs to hold; None, for the whole, while a face is sought."""
        if self._room:
            return None
        return crop_around([face.placement for face in self._seen], *self._size)

    def update(
        self, image: Image, time_ms: float | None = None, crop: Crop | None = None
    ) -> Result:
        """Track one grey or BGR frame; with `crop`, the image is only that part of the frame."""
        _check_image(image)
        to_image = self._place(image, crop)
        frame = Frame(image, to_image, *self._size, self._camera, self._tick(time_ms))
        self._follow(frame)
        if self._room:
            self._find(frame, whole=crop is None)
        self._tracks.sort(key=_size_px, reverse=True)
        self._frame_count += 1
        faces = [track.report(frame) for track in self._tracks]
        return Result(self._frame_count - 1, self._time_ms, faces)

    def _checked(self, points: ArrayLike) -> Points:
        expected = f"expected {len(self.model.scheme)} points, each a finite x and y"
        try:
            points_px = np.array(points, np.float64)
        except (TypeError, ValueError, OverflowError):
            raise InputError(expected) from None
        if points_px.shape != (len(self.model.scheme), 2) or not (abs(points_px) < 1e6).all():
            raise InputError(expected)
        return points_px.astype(np.float32, order="C")

    def _tick(self, time_ms: float | None) -> float:
        """The seconds since the last frame; a clock that stalls or steps back counts one frame."""
        time_ms = self._time_ms + FRAME_MS if time_ms is None else time_ms
        if not (isinstance(time_ms, float | Real) and math.isfinite(time_ms)):
            raise InputError(f"time_ms must be a finite number, got {time_ms!r}")
        elapsed_ms, self._time_ms = float(time_ms) - self._time_ms, float(time_ms)
        return min(max(elapsed_ms, 1.0) if elapsed_ms > 0 else FRAME_MS, 60_000.0) / 1000

    def _place(self, image: Image, crop: Crop | None) -> Similarity:
        height, width = image.shape[:2]
        if crop:
            room = self._size[0] - crop.x, self._size[1] - crop.y
            if min(crop.x, crop.y) < 0 or not (
                0 < crop.width <= room[0] and 0 < crop.height <= room[1]
            ):
                raise InputError("the crop must lie inside the last whole frame")
            return crop.to_image(width, height)
        if (width, height) != self._size:
            self._resize(width, height)
        return _WHOLE

    def _resize(self, width: int, height: int) -> None:
        """A stream that changes its size most likely still shows the same scene."""
        zoom = Similarity(width / (self._size[0] or width) + 0j, 0j)
        self._size = width, height
        self._camera = camera_for(width, height, self._focal_px)
        self._lost, self._tracks = self._lost + self._tracks, []
        for track in self._lost:
            seen = track.sighting
            track.sighting = seen._replace(
                points_px=zoom(seen.points_px), placement=zoom.after(seen.placement)
            )

    def _follow(self, frame: Frame) -> None:
        followed: list[Track] = []
        for track in self._tracks:
            (followed if track.follow(frame) else self._lost).append(track)
        # Where two have met on one face, it belongs to the one that moved less.
        self._tracks = []
        for track in sorted(followed, key=lambda track: track.moved_units):
            at = track.sighting.placement
            met = any(overlap(at, other.sighting.placement) for other in self._tracks)
            (self._lost if met else self._tracks).append(track)
        if self._lost:
            self._lost = [t for t in self._lost[-MAX_FACES:] if t.missing_s < _REMEMBER_S]
            for track in self._lost:
                track.missing_s += frame.elapsed_s

    def _find(self, frame: Frame, whole: bool) -> None:
        if self._given_px is not None:
            follower, given_px, self._given_px = self._follower(), self._given_px, None
            sighting = settle(follower.locate, frame, follower.begin(given_px), FIND_DRIFT)
            if sighting and sighting.log_odds >= KEEP:
                self._admit(follower, sighting)
                self._tracks[-1].proven = True
        for track in list(self._lost):
            before_s = track.missing_s - frame.elapsed_s
            if self._room and track.proven and track in self._lost and before_s < _LOOK_NEAR_S:
                finder = Finder(self.model.core, frame, self._seen)
                self._welcome(frame, finder.near(track.sighting, leap=before_s < _LEAP_S))
        if room := self._room:
            finder = Finder(self.model.core, frame, self._seen)
            if not self._frame_count:
                self._welcome(frame, finder.everywhere(room))
            elif whole:
                self._welcome(frame, finder.sweep(self._sweep, room))

    def _welcome(self, frame: Frame, faces: list[Sighting]) -> None:
        for face in faces[: self._room]:
            if len(self._tracks) == self._max_faces:
                if face.log_odds < SURE:
                    continue
                self._tracks.remove(next(track for track in self._tracks if not track.proven))
            follower = self._follower()
            self._admit(follower, follower.locate(frame, face.points_px) or face)

    def _admit(self, follower: Follower, sighting: Sighting) -> None:
        at = sighting.placement
        known = [
            track
            for track in self._lost
            if same_place(
                track.sighting.placement, at, min(2.5 + _ROAM_UNITS_S * track.missing_s, 6)
            )
        ]
        if known:
            track = min(known, key=lambda track: abs(track.sighting.placement.shift - at.shift))
            self._lost.remove(track)
            track.resume(follower, sighting)
        else:
            track = Track(next(self._ids), follower, sighting, self._smoothing)
        self._tracks.append(track)

    def _follower(self) -> Follower:
        return self.model.method.follower(self.model.core)

    @property
    def _room(self) -> int:
        return self._max_faces - sum([track.proven for track in self._tracks])

    @property
    def _seen(self) -> list[Sighting]:
        return [track.sighting for track in self._tracks]


def _size_px(track: Track) -> float:
    return track.sighting.placement.scale


def _check_image(image: Image) -> None:
    if not isinstance(image, np.ndarray):
        raise InputError(f"expected a grey or BGR uint8 array, got {type(image).__name__}")
    if (
        image.dtype != np.uint8
        or image.ndim < 2
        or image.shape[2:] not in ((), (3,))
        or not image.size
    ):
        raise InputError(f"expected a grey or BGR uint8 array, got {image.dtype} {image.shape}")
