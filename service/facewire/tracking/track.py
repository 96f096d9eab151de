"""One face, from the frame where it is found to the one where it is lost."""

import math

import numpy as np

from facewire.core.frame import Frame
from facewire.core.judge import Sighting
from facewire.core.locator import Fit
from facewire.core.model import FOLLOW_DRIFT
from facewire.core.reader import Reading
from facewire.kernels import kernel, rounded
from facewire.mask.head import Cues
from facewire.shapes.pose_estimator import RoughPose
from facewire.tracking.expression import Expression
from facewire.tracking.model import Model
from facewire.tracking.people import People, Person
from facewire.tracking.result import Face, Facing, Gaze, Pose
from facewire.tracking.smoothing import Smoother
from facewire.types import Doubles, Floats, Points

_MOST_DOUBT_S = 2.0  # a face in doubt for this long is taken to be something else
_LONGEST_DOUBT_S = 0.2  # that one frame counts for: a pause in a stream says nothing of the face
_GRAVE_PACE = 5  # grave doubt runs out so much sooner: a fresh search then does better
_SIGNATURE_GAP_S = 0.11


class Track:
    def __init__(
        self,
        model: Model,
        person: Person,
        sighting: Sighting,
        smoothing: bool,
        start_px: Points | None = None,
    ) -> None:
        self.sighting, self.moved_units = sighting, 0.0
        self._model, self._core, self._smoothing = model, model.core, smoothing
        self._doubt_s, self._since_signature_s = 0.0, math.inf
        self._guess_px = self._found_px = sighting.fit.points_px
        self.person = person
        self._start(start_px)

    def follow(self, frame: Frame) -> bool:
        """Find the face again in a new frame; False if it has gone."""
        head, needs, last = self.person.head, self._core.thresholds, self.sighting.fit
        self._guess_px = self._found_px
        if head.fits:
            self._guess_px = head.predict(frame.canvas.camera, self._found_px, frame.elapsed_s)
        sighting = self._core.sight(frame, self._guess_px, FOLLOW_DRIFT, last.mirrored)
        if sighting is None or sighting.log_odds < needs.kept:
            return False
        if sighting.log_odds < needs.likely:
            grave = sighting.log_odds < (needs.kept + needs.likely) / 2
            self._doubt_s += min(frame.elapsed_s, _LONGEST_DOUBT_S) * (_GRAVE_PACE if grave else 1)
        else:
            self._doubt_s = 0.0
        moved_px = abs(sighting.fit.placement.shift - last.placement.shift)
        self.sighting, self.moved_units = sighting, moved_px / last.placement.scale
        return self._doubt_s < _MOST_DOUBT_S

    def advance(self, frame: Frame, people: People | None = None) -> None:
        """Read the face where it was found, see who it is, and fit the mask and the points."""
        sighting, fit = self.sighting, self.sighting.fit
        reading = self._core.reader.read(frame, fit)
        self._since_signature_s += frame.elapsed_s
        if people and self._since_signature_s > _SIGNATURE_GAP_S:
            self._since_signature_s = 0.0
            self._recognise(people, reading)
        person, head, camera = self.person, self.person.head, frame.canvas.camera
        person.last = fit
        person.proven = person.proven or sighting.log_odds >= self._core.thresholds.sure
        own = self._own_sighting(frame)
        self._found_px = self._follower.refit(own, self._guess_px)
        steady_px = self._smooth("refit", own.fit, self._found_px, own.fit.clear, frame)
        cue_px = (
            steady_px
            if own is sighting
            else self._smooth("core", fit, fit.points_px, fit.clear, frame)
        )
        if not head.fits:
            head.put(camera, RoughPose(fit.placement, fit.yaw_deg, fit.pitch_deg))
        cues = Cues(*camera, cue_px, *fit.placement, sighting.visibility, reading.levels)
        head.fit(cues, frame.elapsed_s if head.fits else 0.0)
        self._levels = reading.levels
        since_s = frame.elapsed_s if self._smoothing else math.inf
        if head.fits:
            head.place_hidden(steady_px, sighting.visibility)
            self._expression.update(reading, sighting, head.state, person.neutral, since_s)
        self._points_px, self._visibility = self._follower.place(frame, own, steady_px, since_s)
        if self._follower.needs_smoothing:
            self._points_px = self._smooth("own", own.fit, self._points_px, self._visibility, frame)

    def face(self, id: int) -> Face:
        """What the last `advance` found."""
        points_px, visibility = np.empty_like(self._points_px), np.empty_like(self._visibility)
        head, expression, matrix = self.person.head, self._expression, np.empty((4, 4))
        _shorten(
            self._points_px, self._visibility, head.state.real.pose, points_px, visibility, matrix
        )
        face = Face(id, round(self.sighting.confidence, 3), points_px, visibility, quality=0.0)
        if head.fits:
            facing, position_mm = Facing(*head.facing_deg), head.state.position_mm.copy()
            face.pose = Pose(*head.angles_deg, position_mm, facing, matrix)
            face.mask = head.state.vertices_px.copy()
            face.expression, face.unseen = expression.channels, expression.unseen
            face.quality, face._lip_gap_units = expression.quality, expression.lip_gap_units
            real = head.state.real
            face._weights = np.concatenate((real.slack, real.traits, self._levels))
            face.irises = expression.irises_px
            face.gaze = None if face.irises is None else Gaze(*expression.gaze_deg)
        return face

    def set_neutral(self) -> None:
        self.person.neutral, self.person.chosen = self._expression.as_neutral(), True

    def _recognise(self, people: People, reading: Reading) -> None:
        signature = self._core.signature(self.sighting, reading)
        person = people.confirm(self.person, self.sighting.fit, signature)
        if person is not self.person:
            self.person = person
            self._start()

    def _start(self, start_px: Points | None = None) -> None:
        """Nothing of one person's motion or adaptation carries over to another."""
        self._follower = self._model.method.follower(self._model.locator, start_px)
        self._smoothers: dict[str, Smoother] = {}
        self._expression, self._own_mirrored = Expression(), False

    def _own_sighting(self, frame: Frame) -> Sighting:
        """By the locator that the model was trained on, where that is not the core's."""
        if self._model.locator is self._core.locator:
            return self.sighting
        fit = self._model.locator.locate(frame, self._guess_px, self._own_mirrored)
        if fit is None or fit.drift > FOLLOW_DRIFT:
            fit = self._model.locator.locate(frame, self.sighting.fit.points_px, self._own_mirrored)
        if fit is None:
            return self.sighting
        self._own_mirrored = fit.mirrored
        return self.sighting._replace(fit=fit)

    def _smooth(
        self, which: str, fit: Fit, points_px: Points, clear: Floats, frame: Frame
    ) -> Points:
        if not self._smoothing:
            return points_px.copy()
        if which not in self._smoothers:
            self._smoothers[which] = Smoother(len(points_px))
        return self._smoothers[which].smooth(fit, points_px, clear, frame.elapsed_s)


@kernel
def _shorten(
    points_px: Points,
    visibility: Floats,
    pose: Doubles,
    short_points_px: Points,
    short_visibility: Floats,
    matrix: Doubles,
) -> None:
    """Fill the last three from the first three, with few digits."""
    for point in range(len(points_px)):
        short_visibility[point] = rounded(visibility[point], 100)
        for axis in range(2):
            short_points_px[point, axis] = rounded(points_px[point, axis], 100)
    for column in range(4):
        matrix[3, column] = 1 if column == 3 else 0
        for row in range(3):
            matrix[row, column] = rounded(pose[row, column], 100_000)
