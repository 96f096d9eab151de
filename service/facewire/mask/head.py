"""One person's mask, followed through a stream."""

import cmath
import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from facewire.kernels import kernel, rounded
from facewire.mask.forces import RIGID, advance, deform, place, project, relax
from facewire.mask.model import Mask
from facewire.mask.resting import RestingFace
from facewire.shapes.procrustes import Similarity, transform
from facewire.types import Doubles, Floats, Indices, Points

_TURN_RAD_S, _MOVE_MM_S = 1.5, 600.0  # how far a head strays from the motion so far
_MOMENTUM = 0.7
_VIEW_DEG = 15.0
_LESSONS_A_VIEW = 3  # so that every view has a say in the person's shape, however brief
_LESSON_GAP_S = 0.25
_LESSON_TRUST = 0.6  # errors repeat from one frame of a view to the next


class Camera(NamedTuple):
    focal_px: float
    centre_px: complex


class Head:
    def __init__(self, mask: Mask) -> None:
        self._mask, channels = mask, len(mask.channels)
        self._rest_mm = mask.rest_mm.copy()  # writable, as a person's is: one compile serves both
        self._channel_modes_mm = mask.modes_mm[:channels]
        self._traits = np.zeros(len(mask.modes_mm) - channels)
        self._trait_information = np.eye(len(self._traits))
        self._neutral_mm = deform(self._rest_mm, mask.modes_mm[channels:], self._traits)
        self._lessons: Counter[tuple[int, int]] = Counter()
        self._since_lesson_s = 0.0
        self._resting = RestingFace(mask)
        self._readings = np.zeros(channels)
        self._pose = np.eye(3, 4)
        self._velocity = np.zeros(RIGID)  # a second
        self._shaped_mm = self._neutral_mm
        self.vertices_px = np.zeros((0, 2), np.float32)
        self.angles_deg = (0.0, 0.0, 0.0)
        self.position_mm = np.zeros(3, np.float32)
        self.expression = np.zeros(channels)

    def put(self, camera: Camera, placement: Similarity, yaw_deg: float) -> None:
        """Start from a rough place, at rest."""
        unit_mm = np.linalg.norm(np.subtract(*self._neutral_mm.T[self._mask.eye_corners]))
        depth_mm = camera.focal_px * float(unit_mm) / placement.scale
        at_mm = (placement.shift - camera.centre_px) / camera.focal_px * depth_mm
        self._pose, self._velocity = np.eye(3, 4), np.zeros(RIGID)
        self._readings[:] = 0
        advance(self._pose, np.array((0, -math.radians(yaw_deg), 0, 0, 0, 0), float))
        roll = cmath.phase(placement.factor)
        advance(self._pose, np.array((0, 0, roll, at_mm.real, at_mm.imag, depth_mm), float))

    def predict(self, camera: Camera, points_px: Points, elapsed_s: float) -> Points:
        """Where the motion so far would have taken the points."""
        motion = self._pose, self._velocity, elapsed_s
        return _carry(points_px, self.vertices_px, self._shaped_mm, *motion, *camera)

    def fit(
        self,
        camera: Camera,
        points_px: Points,
        unit_px: float,
        visibility: Floats,
        cues: Floats,
        elapsed_s: float,
    ) -> None:
        """`cues` is what appearance says of each channel; `elapsed_s` is 0 after `put`."""
        mask, modes_mm, pose, readings = (
            self._mask,
            self._channel_modes_mm,
            self._pose,
            self._readings,
        )
        rays, trust, seen = _weigh(
            points_px, visibility, mask.point_errors, mask.reach, unit_px, *camera
        )
        expected, information = _prior(cues, mask.cue_errors, elapsed_s)
        before = pose.copy()
        _coast(pose, self._velocity, elapsed_s)
        state = modes_mm, pose, readings, expected, information, rays, trust
        for _ in range(1 if 0 < elapsed_s < 0.1 else 6):
            relax(self._neutral_mm, *state)
        self._since_lesson_s += elapsed_s
        if (not elapsed_s or self._since_lesson_s > _LESSON_GAP_S) and self._is_new_view(seen):
            self._study(expected, information, rays, trust)
            relax(self._neutral_mm, *state)
        _measure_velocity(self._velocity, before, pose, elapsed_s)
        self._shaped_mm = deform(self._neutral_mm, modes_mm, readings)
        self.vertices_px, self.angles_deg, self.position_mm = _describe(
            self._shaped_mm, pose, mask.eye_corners, *camera
        )
        yaw_deg, pitch_deg, _ = self.angles_deg
        self.expression = self._resting.expression(readings, seen, yaw_deg, pitch_deg, elapsed_s)

    def set_neutral(self) -> None:
        self._resting.fix()

    def clear_neutral(self) -> None:
        self._resting = RestingFace(self._mask)

    def _is_new_view(self, seen: Doubles) -> bool:
        """Counts this frame as a lesson, unless its view is known well enough or is covered."""
        self._since_lesson_s = 0.0
        yaw, pitch, _ = _angles_deg(self._pose)
        if not math.isfinite(yaw + pitch):
            return False
        view = round(yaw / _VIEW_DEG), round(pitch / _VIEW_DEG)
        if self._lessons[view] >= _LESSONS_A_VIEW or (abs(yaw) < 35 and seen.min() < 0.5):
            return False
        self._lessons[view] += 1
        return True

    def _study(self, expected: Doubles, information: Doubles, rays: Points, trust: Floats) -> None:
        """Let this frame refine the person's shape."""
        mask, dynamic = self._mask, len(information)
        joint = np.zeros((dynamic + len(self._traits),) * 2)
        joint[RIGID:dynamic, RIGID:dynamic] = information[RIGID:, RIGID:] * _LESSON_TRUST**2
        joint[dynamic:, dynamic:] = self._trait_information
        weights = np.concatenate((self._readings, self._traits))
        expected, trust = (
            np.concatenate((expected, self._traits)),
            trust * np.float32(_LESSON_TRUST),
        )
        system = relax(
            self._rest_mm, mask.modes_mm, self._pose, weights, expected, joint, rays, trust
        )
        # With the dynamic unknowns eliminated, what is left is all that is known of the traits.
        upper = system[dynamic:, dynamic:-1]
        self._trait_information = upper.T @ (upper / upper.diagonal()[:, None])
        self._traits = weights[len(self._readings) :]
        self._neutral_mm = deform(self._rest_mm, mask.modes_mm[len(self._readings) :], self._traits)


@kernel
def _coast(pose: Doubles, velocity: Doubles, elapsed_s: float) -> None:
    step = velocity.copy()
    for i in range(RIGID):
        step[i] *= _MOMENTUM * min(elapsed_s, 0.1)
    advance(pose, step)


@kernel
def _carry(
    points_px: Points,
    vertices_px: Points,
    shaped_mm: Floats,
    pose: Doubles,
    velocity: Doubles,
    elapsed_s: float,
    focal_px: float,
    centre_px: complex,
) -> Points:
    ahead, carried_px = pose.copy(), points_px.copy()
    _coast(ahead, velocity, elapsed_s)
    moved_px = project(place(shaped_mm, ahead), focal_px, centre_px)
    for point in range(len(points_px)):
        for axis in range(2):
            carried_px[point, axis] += moved_px[point, axis] - vertices_px[point, axis]
    return carried_px


@kernel
def _weigh(
    points_px: Points,
    visibility: Floats,
    point_errors: Floats,
    reach: Floats,
    unit_px: float,
    focal_px: float,
    centre_px: complex,
) -> tuple[Points, Floats, Doubles]:
    """Each point's ray and pull (none if it is hidden), and how much of each channel shows."""
    trust = np.empty(len(visibility), np.float32)
    seen = np.zeros(len(reach))
    for point in range(len(trust)):
        shown = min(max(2 * visibility[point] - 0.8, 0), 1)
        trust[point] = shown * focal_px / (unit_px * point_errors[point])
        for channel in range(len(reach)):
            seen[channel] += shown * reach[channel, point]
    return transform(points_px, 1 / focal_px + 0j, -centre_px / focal_px), trust, seen


@kernel
def _prior(cues: Floats, cue_errors: Floats, elapsed_s: float) -> tuple[Doubles, Doubles]:
    expected = np.empty(len(cues))
    information = np.zeros((RIGID + len(cues), RIGID + len(cues)))
    span_s = max(elapsed_s, 0.005) if elapsed_s else 1.0
    for axis in range(3):
        information[axis, axis] = (_TURN_RAD_S * span_s) ** -2.0
        information[3 + axis, 3 + axis] = (_MOVE_MM_S * span_s) ** -2.0
    for channel in range(len(cues)):
        expected[channel] = cues[channel]
        information[RIGID + channel, RIGID + channel] = 1 / cue_errors[channel] ** 2
    return expected, information


@kernel
def _measure_velocity(velocity: Doubles, before: Doubles, after: Doubles, elapsed_s: float) -> None:
    """As a step of `advance`; the turn between two frames is taken to be small."""
    rate = 1 / max(elapsed_s, 0.005) if elapsed_s else 0.0
    for axis in range(3):
        p, q, turn = (axis + 1) % 3, (axis + 2) % 3, 0.0
        for column in range(3):
            turn += before[p, column] * after[q, column] - before[q, column] * after[p, column]
        velocity[axis] = turn / 2 * rate
        velocity[3 + axis] = (after[axis, 3] - before[axis, 3]) * rate


@kernel
def _angles_deg(pose: Doubles) -> tuple[float, float, float]:
    yaw, pitch = -math.atan2(pose[0, 2], pose[2, 2]), math.asin(min(max(pose[1, 2], -1), 1))
    return math.degrees(yaw), math.degrees(pitch), math.degrees(math.atan2(pose[1, 0], pose[1, 1]))


@kernel
def _describe(
    shaped_mm: Floats, pose: Doubles, eye_corners: Indices, focal_px: float, centre_px: complex
) -> tuple[Points, tuple[float, float, float], Floats]:
    placed_mm, position_mm = place(shaped_mm, pose), np.empty(3, np.float32)
    for axis in range(3):
        middle_mm = (placed_mm[axis, eye_corners[0]] + placed_mm[axis, eye_corners[1]]) / 2
        position_mm[axis] = rounded(middle_mm, 10)
    yaw, pitch, roll = _angles_deg(pose)
    angles_deg = rounded(yaw, 100), rounded(pitch, 100), rounded(roll, 100)
    return project(placed_mm, focal_px, centre_px), angles_deg, position_mm
