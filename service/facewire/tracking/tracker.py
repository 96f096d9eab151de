"""A stream's faces: who is followed, who has gone, and who has arrived."""

import math
from itertools import chain
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from facewire.core.finding import Finder, overlap
from facewire.core.frame import FRAME_MS, Canvas, Frame
from facewire.core.judge import Sighting
from facewire.core.model import FIND_DRIFT
from facewire.core.observer import Observer
from facewire.errors import InputError
from facewire.shapes.patch import as_pixels
from facewire.shapes.procrustes import IDENTITY, Similarity
from facewire.shapes.stretch import stretched_image, stretched_px
from facewire.tracking.clock import Clock
from facewire.tracking.crop import Crop, crop_around
from facewire.tracking.model import Model
from facewire.tracking.people import NO_NEUTRAL, People, Person
from facewire.tracking.result import Face, Result
from facewire.tracking.search import Search
from facewire.tracking.track import Track
from facewire.types import Image, Points

MAX_FACES = 16
FOCAL_RANGE_PX = (10.0, 100_000.0)
_ASPECT_RANGE = (0.25, 4.0)
_LOOK_NEAR_S, _LEAP_S = 0.5, 0.1  # how long a lost face is sought where it was, and hardest
_CLEARLY_LARGER = 1.5  # a face this many times another's size takes its place
_NEAR_FITS = 12
_RIVAL_GAP_S = 0.3  # the search for rivals takes a step this often
_URGENT_S, _URGENT_PACE = 10.0, 8.0  # and goes so much faster for so long after a face is lost
_WHOLE_FRAME_S = 2.0  # a stream of crops is asked for a whole frame this often, to see rivals


class StreamTracker:
    def __init__(
        self,
        model: Model,
        max_faces: int = 1,
        smoothing: bool = True,
        focal_px: float | None = None,
        pixel_aspect: float = 1.0,
    ) -> None:
        if not (isinstance(max_faces, int | np.integer) and 1 <= max_faces <= MAX_FACES):
            raise InputError(f"max_faces must be 1 to {MAX_FACES}, got {max_faces!r}")
        if focal_px is not None:
            _check_range("focal_px", focal_px, *FOCAL_RANGE_PX)
        _check_range("pixel_aspect", pixel_aspect, *_ASPECT_RANGE)
        self.model, self.people = model, People(model.core)
        self._observer = Observer(model.core.parts)  # of the faces that are not followed yet
        self._max_faces, self._smoothing, self._focal_px = max_faces, smoothing, focal_px
        self._pixel_aspect = pixel_aspect
        self._canvas = Canvas.of_size(0, 0)
        self._tracks: list[Track] = []
        self.reset()

    def reset(self, points: ArrayLike | None = None) -> None:
        """Start afresh: from these points if given, or else with a search of the whole picture."""
        self._given_px = None if points is None else self._checked(points)
        self._search: Search | None = None
        self._let_go(self._tracks)
        self.people.restart()
        self._tracks, self._clock, self._frame_count = [], Clock(), 0
        self._since_rivals_s = 0.0

    def set_neutral(self) -> int:
        """Take the faces as they are now for their resting faces; answers how many were read."""
        return sum([track.set_neutral() for track in self._tracks])

    def clear_neutral(self) -> None:
        """Undo `set_neutral`, also for people who are out of view."""
        for person in self.people.absent + [track.person for track in self._tracks]:
            if person.neutral is not NO_NEUTRAL:
                person.neutral, person.chosen = NO_NEUTRAL, False

    @property
    def present(self) -> dict[int, Person]:
        """The people in view, by their ids."""
        return {track.person.id: track.person for track in self._tracks}

    def next_crop(self) -> Crop | None:
        """All that the next frame needs to hold; None, for the whole, while a face is sought."""
        lately = any(it.has_claim and it.missing_s < _WHOLE_FRAME_S for it in self.people.absent)
        if self._room or lately or self._since_rivals_s > _WHOLE_FRAME_S or self._pixel_aspect != 1:
            return None
        width, height, _ = self._canvas
        return crop_around(self._placements, width, height, self.model.core.detail_px)

    def update(
        self, image: Image, time_ms: float | None = None, crop: Crop | None = None
    ) -> Result:
        """Track one grey or BGR frame; with `crop`, the image is only that part of the frame."""
        _check_image(image)
        if self._pixel_aspect != 1:
            image = stretched_image(image, self._pixel_aspect)
        to_image = self._place(image, crop)
        frame = Frame(as_pixels(image), to_image, self._canvas, self._clock.tick(time_ms))
        self._follow(frame)
        self._find(frame, whole=crop is None)
        if len(self._tracks) > 1:
            self._tracks.sort(key=_size_px, reverse=True)
        faces = []
        for track in self._tracks:
            track.advance(frame, self.people)
            faces.append(track.face(self.people.name(track.person)))
        if self._pixel_aspect != 1:
            faces = [_stretched(face, 1 / self._pixel_aspect) for face in faces]
        self._frame_count += 1
        return Result(self._frame_count - 1, self._clock.time_ms, faces)

    def _checked(self, points: ArrayLike) -> Points:
        expected = f"expected {len(self.model.scheme)} points, each a finite x and y"
        try:
            points_px = np.array(points, np.float64)
        except (TypeError, ValueError, OverflowError):
            raise InputError(expected) from None
        if points_px.shape != (len(self.model.scheme), 2) or not (abs(points_px) < 1e6).all():
            raise InputError(expected)
        return stretched_px(points_px.astype(np.float32), self._pixel_aspect)

    def _place(self, image: Image, crop: Crop | None) -> Similarity:
        (height, width), canvas = image.shape[:2], self._canvas
        if crop:
            fits = (
                0 < crop.width <= canvas.width - crop.x
                and 0 < crop.height <= canvas.height - crop.y
            )
            if min(crop.x, crop.y) < 0 or not fits:
                raise InputError("the crop must lie inside the last whole frame")
            return crop.to_image(width, height)
        if width != canvas.width or height != canvas.height:
            self._resize(width, height)
        return IDENTITY

    def _resize(self, width: int, height: int) -> None:
        """A stream that changes its size most likely still shows the same scene."""
        zoom = Similarity(width / (self._canvas.width or width) + 0j, 0j)
        self._canvas, self._search = Canvas.of_size(width, height, self._focal_px), None
        self._let_go(self._tracks)
        self._tracks = []
        for person in self.people.absent:
            points_px, placement = zoom(person.last.points_px), zoom.after(person.last.placement)
            person.last = person.last._replace(points_px=points_px, placement=placement)

    def _follow(self, frame: Frame) -> None:
        followed = []
        for track in self._tracks:
            if track.follow(frame):
                followed.append(track)
            else:
                self._let_go([track])
        self._tracks = followed
        if len(followed) > 1:
            # Where two have met on one face, it belongs to the one that moved less.
            self._tracks = []
            for track in sorted(followed, key=lambda track: track.moved_units):
                if any(overlap(track.placement, it) for it in self._placements):
                    self._let_go([track])
                else:
                    self._tracks.append(track)

    def _let_go(self, tracks: list[Track], has_claim: bool = True) -> None:
        for track in tracks:
            track.person.last = track.sighting.fit
            self.people.leave(track.person, has_claim)
            if self._search:
                self._search.look_again()

    def _find(self, frame: Frame, whole: bool) -> None:
        if self._given_px is not None:
            self._find_given(frame, self._given_px)
        near_fits = self._find_near(frame) if self.people.absent else 0.0
        self._since_rivals_s += frame.elapsed_s
        room = self._room
        if room and not self._frame_count:
            self._welcome(frame, self._finder(frame, math.inf).everywhere(room))
        elif whole and (room or self._since_rivals_s > _RIVAL_GAP_S):
            search = self._search = self._search or Search(*self._canvas[:2])
            if room:
                due = search.for_missing(frame, self._placements)
            else:
                due = search.for_rivals(*self._rivalry())
            self._since_rivals_s = 0.0
            fits_left = search.fits_a_second * max(frame.elapsed_s, FRAME_MS / 1000) - near_fits
            if fits_left > 0 and (first := next(due, None)):
                faces = self._finder(frame, fits_left).sweep(chain([first], due), room)
                self._welcome(frame, faces)

    def _finder(self, frame: Frame, most_fits: float) -> Finder:
        return Finder(self.model.core, self._observer, frame, self._placements, most_fits)

    def _find_near(self, frame: Frame) -> float:
        """Where those who were lost just now had been. Answers the fits that it took."""
        fits_left = float(_NEAR_FITS)
        for person in self.people.absent.copy():
            if (
                person.has_claim
                and person.missing_s < _LOOK_NEAR_S
                and person in self.people.absent
            ):
                finder = self._finder(frame, fits_left)
                self._welcome(frame, finder.near(person.last, person.missing_s < _LEAP_S))
                fits_left = finder.fits_left
        self.people.wait(frame.elapsed_s)
        return _NEAR_FITS - fits_left

    def _find_given(self, frame: Frame, given_px: Points) -> None:
        self._given_px, core = None, self.model.core
        sighting = core.sight(frame, self.model.method.core_near(given_px), FIND_DRIFT)
        if sighting and sighting.log_odds >= core.thresholds.kept:
            person = self.people.admit(self._known(frame, sighting))
            person.proven = person.chosen = sighting.log_odds >= core.thresholds.likely
            self._tracks.append(Track(self.model, person, sighting, self._smoothing, given_px))

    def _rivalry(self) -> tuple[float, float]:
        """The time that the search for rivals has earned, and the least size that could be one."""
        least_px = _CLEARLY_LARGER * min(map(_size_px, self._tracks))
        earned_s = self._since_rivals_s
        for person in self.people.absent:
            if person.has_claim:
                least_px = min(least_px, person.last.placement.scale)
                if person.missing_s < _URGENT_S:
                    earned_s = _URGENT_PACE * self._since_rivals_s
        return earned_s, least_px

    def _welcome(self, frame: Frame, faces: list[Sighting]) -> None:
        for face in faces:
            known = self._known(frame, face)
            if len(self._tracks) == self._max_faces:
                loser = min(
                    self._tracks, key=lambda it: (it.person.proven, it.person.chosen, _size_px(it))
                )
                if not self._wins(face, known, loser):
                    continue
                self._tracks.remove(loser)
                person = self.people.admit(known)
                self._let_go([loser], has_claim=False)
            else:
                person = self.people.admit(known)
            person.proven = person.proven or face.log_odds >= self.model.core.thresholds.sure
            self._tracks.append(Track(self.model, person, face, self._smoothing))

    def _wins(self, face: Sighting, known: Person | None, holder: Track) -> bool:
        """Whether a face takes the place of one that is followed."""
        size = face.fit.placement.scale / _size_px(holder)
        if known and known.has_claim and not holder.person.chosen:
            earlier = not holder.person.id or known.id < holder.person.id
            if known.chosen or (earlier and size > 1 / _CLEARLY_LARGER):
                return True
        if face.log_odds < self.model.core.thresholds.sure:
            return False
        return not holder.person.proven or (size > _CLEARLY_LARGER and not holder.person.chosen)

    def _known(self, frame: Frame, face: Sighting) -> Person | None:
        if not self.people.absent:
            return None
        observer = Observer(self.model.core.parts, face)
        observer.read(frame)
        return self.people.recognise(face.fit, observer.signature())

    @property
    def _room(self) -> int:
        return self._max_faces - sum([track.person.proven for track in self._tracks])

    @property
    def _placements(self) -> list[Similarity]:
        return [track.placement for track in self._tracks]


def _size_px(track: Track) -> float:
    return track.placement.scale


def _stretched(face: Face, across: float) -> Face:
    for points_px in face.points, face.mask, face.irises:
        if points_px is not None:
            points_px[:] = stretched_px(points_px, across).round(2)
    return face


def _check_range(name: str, value: float, low: float, high: float) -> None:
    if not (isinstance(value, float | Real) and low <= value <= high):
        raise InputError(f"{name} must be {low:g} to {high:g}, got {value!r}")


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
