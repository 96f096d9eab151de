"""One face, from the frame where it is found to the one where it is lost."""

import math
from typing import NamedTuple, NoReturn

import numpy as np

from facewire.core.frame import Frame
from facewire.core.judge import Sighting, confidence_of
from facewire.core.model import FOLLOW_DRIFT
from facewire.core.observer import Observer
from facewire.core.reader import Reading
from facewire.held import Held, fetch, hold
from facewire.kernels import copy_into, kernel, rounded
from facewire.mask.camera import Camera
from facewire.mask.head import Cues, Head, carry, fit_head, place_hidden
from facewire.shapes.pose_estimator import RoughPose
from facewire.shapes.procrustes import Similarity
from facewire.tracking.expression import Expression, express
from facewire.tracking.model import Model
from facewire.tracking.own_points import OwnPoints
from facewire.tracking.people import People, Person
from facewire.tracking.record import Records, put_head, put_points, record_layout
from facewire.tracking.result import Face
from facewire.tracking.smoothing import Smoother, smooth
from facewire.types import Floats, Points

_MOST_DOUBT_S = 2.0  # a face in doubt for this long is taken to be something else
_LONGEST_DOUBT_S = 0.2  # that one frame counts for: a pause in a stream says nothing of the face
_GRAVE_PACE = 5  # grave doubt runs out so much sooner: a fresh search then does better


class _Memory(NamedTuple):
    """What a face's kernels keep from frame to frame."""

    found_px: Points  # the core's points, as the method found them
    steady_px: Points  # the same, smoothed, and with hidden ones put on the mask
    smoother: Smoother
    expression: Expression
    records: Records


_State = Held[tuple[Held[Sighting], Held[Reading], Held[Head], Held[_Memory]]]


class Track:
    _fits: bool  # whether the mask lay on the last frame's points
    _has_past: bool  # to smooth with

    def __init__(
        self,
        model: Model,
        person: Person,
        sighting: Sighting,
        smoothing: bool,
        start_px: Points | None = None,
    ) -> None:
        fit = sighting.fit
        self.person, self.moved_units = person, 0.0
        self._model, self._core, self._smoothing = model, model.core, smoothing
        self._observer = Observer(model.core.parts, sighting)
        self._log_odds, self._mirrored = sighting.log_odds, fit.mirrored
        self._factor, self._shift = fit.placement
        self._pose_deg = complex(fit.yaw_deg, fit.pitch_deg)
        self._doubt_s = 0.0
        self._guess_px = fit.points_px.copy()
        self._start(start_px)

    @property
    def sighting(self) -> Sighting:
        """The last one that was good."""
        return fetch(self._observer.seen)

    @property
    def placement(self) -> Similarity:
        return Similarity(self._factor, self._shift)

    def follow(self, frame: Frame) -> bool:
        """Find the face again in a new frame; False if it has gone."""
        needs, guess_px, elapsed_s = self._core.thresholds, self._guess_px, frame.elapsed_s
        moving_s = elapsed_s if self._fits else 0.0
        carry(self.person.head, *frame.canvas.camera, moving_s, self._found_px, guess_px)
        glimpse = self._observer.glimpse(frame, guess_px, FOLLOW_DRIFT, self._mirrored, needs.kept)
        if not glimpse[0] > needs.kept:
            return False
        last_shift = self._shift
        self._log_odds, _, self._mirrored, self._factor, self._shift, self._pose_deg = glimpse
        self.moved_units = abs((self._shift - last_shift) / self._factor)
        if self._log_odds < needs.likely:
            grave = self._log_odds < (needs.kept + needs.likely) / 2
            self._doubt_s += min(elapsed_s, _LONGEST_DOUBT_S) * (_GRAVE_PACE if grave else 1)
        else:
            self._doubt_s = 0.0
        return self._doubt_s < _MOST_DOUBT_S

    def advance(self, frame: Frame, people: People | None = None) -> None:
        """Read the face where it was found, see who it is, and fit the mask and the points."""
        change = self._observer.read(frame)
        if people and self.person.is_due(change, frame.elapsed_s):
            self._recognise(people)
        person, own = self.person, self._own
        person.proven = person.proven or self._log_odds >= self._core.thresholds.sure
        refitted = own is not None and own.refit(
            frame, self._observer.seen, self._guess_px, self._found_px
        )
        moving_s = frame.elapsed_s if self._fits else 0.0
        since_s = frame.elapsed_s if self._has_past else math.inf
        self._fits = _settle(
            self._state, *frame.canvas.camera, refitted, person.neutral, moving_s, since_s
        )
        self._has_past = self._smoothing
        if own:
            own.place(frame, self._memory.steady_px, self._fits, since_s)

    def face(self, id: int) -> Face:
        """What the last `advance` found."""
        face = Face.recorded(self._numbers.copy(), self._layout)
        face.id = id
        if self._own:
            face.points, face.visibility = self._own.result()
        return face

    def set_neutral(self) -> bool:
        """False if the last frame gave no expression to take."""
        if self._fits:
            self.person.neutral, self.person.rest[:] = self._memory.expression.as_neutral(), 0
            self.person.proven = self.person.chosen = True
        return self._fits

    def __reduce__(self) -> NoReturn:
        raise TypeError("a tracker that follows a face cannot be copied: kernels hold its state")

    def _recognise(self, people: People) -> None:
        signature = self._observer.signature()
        person = people.confirm(self.person, self._pose_deg, signature)
        if person is not self.person:
            self.person.last = self.sighting.fit
            self.person = person
            self._start()

    def _start(self, start_px: Points | None = None) -> None:
        """Nothing of one person's motion or adaptation carries over to another."""
        self._found_px, self._layout = self._guess_px.copy(), record_layout(self._core.mask)
        self._numbers = bytearray(self._layout.itemsize)
        records = np.frombuffer(self._numbers, self._layout)
        records["hidden"] = -1
        self._memory = _Memory(
            found_px=self._found_px,
            steady_px=np.empty_like(self._found_px),
            smoother=Smoother.of(len(self._found_px)),
            expression=Expression.of(self.person.rest),
            records=records,
        )
        observer = self._observer
        self._state = hold((observer.seen, observer.reading, self.person.head, hold(self._memory)))
        self._own = OwnPoints.of(self._model, self.person.head, start_px)
        self._fits = self._has_past = False


@kernel
def _settle(
    state: _State,
    focal_px: float,
    centre_px: complex,
    refitted: bool,
    neutral: Floats,
    moving_s: float,
    since_s: float,
) -> bool:
    """From a sighting and its reading to the record. Answers whether the mask fits."""
    seen, read, head, held = state.value
    sighting, reading, memory = seen.value, read.value, held.value
    record = memory.records[0]
    fit, visibility = sighting.fit, sighting.visibility
    if not refitted:
        copy_into(memory.found_px, fit.points_px)
    steady_px = smooth(memory.smoother, fit, memory.found_px, fit.clear, since_s)
    rough = RoughPose(fit.placement, fit.yaw_deg, fit.pitch_deg)
    cues = Cues(Camera(focal_px, centre_px), steady_px, rough, visibility, reading.levels)
    record.fits = fit_head(head, cues, moving_s)
    if record.fits:
        place_hidden(head, steady_px, visibility)
        express(memory.expression, reading, sighting, head, neutral, since_s, record)
        put_head(record, head)
        copy_into(record.levels, reading.levels)
    copy_into(memory.steady_px, steady_px)
    put_points(record.points, record.visibility, steady_px, visibility)
    record.confidence = rounded(confidence_of(sighting.log_odds), 1000)
    return bool(record.fits)
