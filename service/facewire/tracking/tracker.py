"""A stream's faces: who is followed, who has gone, and who has arrived."""

import math
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from facewire.errors import InputError
from facewire.mask.head import Camera
from facewire.shapes.procrustes import Similarity
from facewire.tracking.crop import Crop, crop_around
from facewire.tracking.frame import Frame
from facewire.tracking.model import Follower, Model
from facewire.tracking.proposals import Proposal, best_of_each_place, same_place
from facewire.tracking.result import Result
from facewire.tracking.search import Search
from facewire.tracking.sighting import Sighting
from facewire.tracking.track import BACK, FIND_DRIFT, KEEP, NEW, Track, settle
from facewire.types import Image, Points

MAX_FACES = 16
FOCAL_RANGE_PX = (10.0, 100_000.0)
FOCAL_A_DIAGONAL = 0.75  # the default: a 67° diagonal view, as many webcams have
FRAME_MS = 1000 / 30
_REMEMBER_S = 3.0  # a face that comes back to its place within this time keeps its id
_ROAM_UNITS_S = 4.0  # how fast that place widens
_LOOK_NEAR_S = 0.5
_LEAPS_UNITS = (0, 0.5, -0.5, 0.5j, -0.5j)
_WHOLE = Similarity(1 + 0j, 0j)


class Tracker:
    def __init__(
        self,
        model: Model,
        max_faces: int = 1,
        smoothing: bool = True,
        focal_px: float | None = None,
    ) -> None:
        if not 1 <= max_faces <= MAX_FACES:
            raise InputError(f"max_faces must be 1 to {MAX_FACES}, got {max_faces}")
        low, high = FOCAL_RANGE_PX
        if focal_px is not None and not low <= focal_px <= high:
            raise InputError(f"focal_px must be {low:g} to {high:g}, got {focal_px}")
        self.model = model
        self._max_faces, self._smoothing, self._focal_px = max_faces, smoothing, focal_px
        self._size = (0, 0)
        self._camera = Camera(1.0, 0j)
        self.reset()

    def reset(self, points: ArrayLike | None = None) -> None:
        """Start afresh: from these points if given, or else with a search of the whole picture."""
        self._given_px = None if points is None else self._checked(points)
        self._search = Search(self.model.core.proposer)
        self._tracks: list[Track] = []
        self._lost: list[Track] = []
        self._ids = count(1)
        self._frame_count = 0
        self._time_ms = -FRAME_MS

    def set_neutral(self) -> None:
        """Take the faces as they are now for their resting faces."""
        for track in self._tracks:
            track.head.set_neutral()

    def next_crop(self) -> Crop | None:
        """All that the next frame needs to hold; None, for the whole, while a face is sought."""
        if self._has_room():
            return None
        return crop_around([track.sighting.placement for track in self._tracks], *self._size)

    def update(
        self, image: Image, time_ms: float | None = None, crop: Crop | None = None
    ) -> Result:
        """Track one grey or BGR frame; with `crop`, the image is only that part of the frame."""
        _check_image(image)
        to_image = self._place(image, crop)
        frame = Frame(image, to_image, *self._size, self._camera, self._tick(time_ms))
        self._follow(frame)
        if self._has_room():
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
        time_ms = self._time_ms + FRAME_MS if time_ms is None else float(time_ms)
        if not math.isfinite(time_ms):
            raise InputError(f"time_ms must be a finite number, got {time_ms}")
        elapsed_ms, self._time_ms = time_ms - self._time_ms, time_ms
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
        focal_px = float(self._focal_px or FOCAL_A_DIAGONAL * math.hypot(width, height))
        self._camera = Camera(focal_px, complex(width - 1, height - 1) / 2)
        self._lost, self._tracks = self._lost + self._tracks, []
        for track in self._lost:
            seen = track.sighting
            track.sighting = seen._replace(
                points_px=zoom(seen.points_px), placement=zoom.after(seen.placement)
            )

    def _follow(self, frame: Frame) -> None:
        tracks, self._tracks = sorted(self._tracks, key=lambda track: track.id), []
        for track in tracks:
            kept = track.follow(frame) and not self._taken(track.sighting.placement)
            (self._tracks if kept else self._lost).append(track)
        if self._lost:
            self._lost = [t for t in self._lost[-MAX_FACES:] if t.missing_s < _REMEMBER_S]
            for track in self._lost:
                track.missing_s += frame.elapsed_s

    def _find(self, frame: Frame, whole: bool) -> None:
        search, image = self._search, frame.image
        if self._given_px is not None:
            follower, given_px, self._given_px = self._follower(), self._given_px, None
            sighting = settle(follower, frame, follower.begin(given_px), FIND_DRIFT)
            if sighting and sighting.log_odds >= KEEP:
                self._admit(follower, sighting)
        if not self._frame_count:
            for look in (search.everywhere, search.second_opinion):
                if self._has_room():
                    self._confirm(
                        frame, self._starts(frame, look(image), 16 + 4 * self._max_faces), NEW
                    )
            return
        for track in [
            track for track in self._lost if track.missing_s < _LOOK_NEAR_S + frame.elapsed_s
        ]:
            if self._has_room():
                last, placement = track.sighting.points_px, track.sighting.placement
                # Its own shape is the better start for a face too tilted or blurred to be proposed.
                leaps = _LEAPS_UNITS if track.missing_s < 0.1 + frame.elapsed_s else (0,)
                starts = [Similarity(1 + 0j, placement.turn * leap)(last) for leap in leaps]
                proposals = search.near(image, frame.to_image.after(placement))
                self._confirm(frame, self._starts(frame, proposals, 2) + starts, BACK)
        if whole and self._has_room():
            proposals = search.sweep(image, frame.elapsed_s)
            self._confirm(frame, self._starts(frame, proposals, 1 + self._max_faces), NEW)

    def _starts(self, frame: Frame, proposals: list[Proposal], most: int) -> list[Points]:
        to_frame, shapes = frame.to_image.inverse(), self.model.core.proposer.shapes
        placed = (p._replace(placement=to_frame.after(p.placement)) for p in proposals)
        best = best_of_each_place([p for p in placed if not self._taken(p.placement)], most)
        return [placement(shapes[view].copy()) for _, view, placement in best]

    def _confirm(self, frame: Frame, starts: list[Points], least_log_odds: float) -> None:
        """Fit from each start, and admit what proves to be a face, largest first."""
        fits = (settle(Follower(self.model.core), frame, start, FIND_DRIFT) for start in starts)
        faces: list[Sighting] = []
        for fit in sorted(filter(None, fits), key=lambda fit: -fit.log_odds):
            rivals = (_overlap(fit.placement, face.placement) for face in faces)
            if fit.log_odds >= least_log_odds and not any(rivals):
                faces.append(fit)
        for face in sorted(faces, key=lambda face: -abs(face.placement.turn)):
            if self._has_room() and not self._taken(face.placement):
                follower = self._follower()
                self._admit(follower, follower.locate(frame, face.points_px) or face)

    def _admit(self, follower: Follower, sighting: Sighting) -> None:
        at = sighting.placement
        known = [
            track
            for track in self._lost
            if same_place(track.sighting.placement, at, 2.5 + _ROAM_UNITS_S * track.missing_s)
        ]
        if known:
            track = min(known, key=lambda track: abs(track.sighting.placement.shift - at.shift))
            self._lost.remove(track)
            track.resume(follower, sighting)
        else:
            track = Track(next(self._ids), follower, sighting, self._smoothing)
        self._tracks.append(track)

    def _has_room(self) -> bool:
        return len(self._tracks) < self._max_faces

    def _follower(self) -> Follower:
        return self.model.method.follower(self.model.core)

    def _taken(self, placement: Similarity) -> bool:
        return any(_overlap(placement, track.sighting.placement) for track in self._tracks)


def _overlap(one: Similarity, other: Similarity) -> bool:
    return abs(one.shift - other.shift) < 0.7 * max(abs(one.turn), abs(other.turn))


def _size_px(track: Track) -> float:
    return abs(track.sighting.placement.turn)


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
