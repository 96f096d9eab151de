"""One person's mask, followed through a stream."""

import cmath
import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from facewire.held import Held, hold
from facewire.kernels import clamp, frozen, kernel, rounded
from facewire.mask.camera import Camera, angles_deg
from facewire.mask.forces import RIGID, advance, deform, place, project, relax
from facewire.mask.model import Mask
from facewire.shapes.pose_estimator import RoughPose
from facewire.shapes.procrustes import transform
from facewire.types import Doubles, Floats, Points

_TURN_RAD_S, _MOVE_MM_S = 1.5, 600.0  # how far a head strays from the motion so far
_MOMENTUM = 0.7
_SHORTEST_S, _LONGEST_S = 1 / 120, 0.1  # the times between frames over which motion carries on
_FRESH_STEPS = 6  # of Gauss-Newton, where there is no motion to go by; otherwise one is enough
_MOST_MISFIT = 0.25  # in face units; past it the mask has come off the face
_VIEW_DEG = 15.0
_STUDIES_A_VIEW = 3  # so that every view has a say in the person's shape, however brief
_STUDY_GAP_S = 0.25
_STUDY_TRUST = 0.6  # errors repeat from one frame of a view to the next
_LEAST_STUDIED = 0.4  # the share of the points that must show
_HIDDEN, _SHOWN = 0.4, 0.9  # the visibility at which a point starts to pull, and pulls in full


class Cues(NamedTuple):
    """What one frame says of the head. It is flat, since nested tuples are slow to hand over."""

    focal_px: float
    centre_px: complex
    points_px: Points
    factor: complex  # and the shift, of the points' placement
    shift: complex
    visibility: Floats
    expression: Floats  # as the reader saw it; may go on past the channels


class Fitting(NamedTuple):
    """The mask's unknowns, as one camera would have them."""

    pose: Doubles  # the rotation from head to camera axes, with the position as a fourth column
    slack: Floats
    traits: Floats
    trait_information: Doubles
    neutral_mm: Floats  # the person's shape at rest

    @classmethod
    def of(cls, mask: Mask) -> "Fitting":
        slack, traits = (np.zeros(len(it), np.float32) for it in (mask.slack_mm, mask.traits_mm))
        return cls(np.eye(3, 4), slack, traits, np.eye(len(traits)), mask.rest_mm.copy())


class HeadState(NamedTuple):
    real: Fitting
    # For a camera aimed at the face, which sees it the same wherever it is in the frame. The tiles
    # of a gallery view lack the stretch that a lens gives to a face away from the centre.
    aimed: Fitting
    velocity: Doubles  # as a step of `advance`, a second
    shaped_mm: Floats
    vertices_px: Points
    position_mm: Floats  # midway between the outer eye corners


class Head:
    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        self._studies: Counter[tuple[int, int]] = Counter()
        self._since_study_s = 0.0
        self.state = HeadState(
            real=Fitting.of(mask),
            aimed=Fitting.of(mask),
            velocity=np.zeros(RIGID),
            shaped_mm=mask.rest_mm.copy(),
            vertices_px=np.zeros((mask.rest_mm.shape[1], 2), np.float32),
            position_mm=np.zeros(3, np.float32),
        )
        self._held = hold((frozen(mask), self.state))
        self.angles_deg = (0.0, 0.0, 0.0)  # yaw, pitch and roll
        self.facing_deg = (0.0, 0.0)  # yaw and pitch, from the line to the camera
        self.fits = False  # whether the mask lay on the last frame's points

    def put(self, camera: Camera, rough: RoughPose) -> None:
        """Start from a rough place, at rest."""
        (real, aimed, *_), (factor, shift) = self.state, rough.placement
        unit_mm = np.linalg.norm(np.subtract(*real.neutral_mm.T[self._mask.eye_corners]))
        depth_mm = camera.focal_px * float(unit_mm) / abs(factor)
        at_mm = (shift - camera.centre_px) / camera.focal_px * depth_mm
        aimed.pose[:], aimed.slack[:], real.slack[:], self.state.velocity[:] = np.eye(3, 4), 0, 0, 0
        for step in (
            (0, -math.radians(rough.yaw_deg), 0, 0, 0, 0),
            (-math.radians(rough.pitch_deg), 0, 0, 0, 0, 0),
            (0, 0, cmath.phase(factor), 0, 0, depth_mm),
        ):
            advance(aimed.pose, np.array(step, float))
        real.pose[:] = aimed.pose
        real.pose[:2, 3] = at_mm.real, at_mm.imag

    def predict(self, camera: Camera, points_px: Points, elapsed_s: float) -> Points:
        """Where the motion so far would have taken the points."""
        carried_px = points_px.copy()
        _carry(self._held, *camera, elapsed_s, carried_px)
        return carried_px

    def fit(self, cues: Cues, elapsed_s: float) -> None:
        """`elapsed_s` is 0 after `put`."""
        self.angles_deg, self.facing_deg, self.fits = _fit(self._held, cues, elapsed_s)
        self._since_study_s += elapsed_s
        if self.fits and (not elapsed_s or self._since_study_s > _STUDY_GAP_S):
            self._since_study_s = 0.0
            view = round(self.facing_deg[0] / _VIEW_DEG), round(self.facing_deg[1] / _VIEW_DEG)
            if self._studies[view] < _STUDIES_A_VIEW and cues.visibility.mean() > _LEAST_STUDIED:
                self._studies[view] += 1
                self._study(self.state.real, cues, cues.centre_px)
                self._study(self.state.aimed, cues, cues.shift)
                self.angles_deg, self.facing_deg, self.fits = _describe(
                    self._mask, self.state, cues
                )

    def place_hidden(self, points_px: Points, visibility: Floats) -> None:
        """Move hidden points, in place, to where the mask has them."""
        _place_hidden(points_px, visibility, self._mask.on_skin, self.state.vertices_px)

    def _study(self, fitting: Fitting, cues: Cues, centre_px: complex) -> None:
        """Let this frame refine the person's shape."""
        mask, slack = self._mask, len(fitting.slack)
        moving = RIGID + slack
        information = np.zeros((moving + len(fitting.traits),) * 2)
        information[RIGID:moving, RIGID:moving] = np.eye(slack) * _STUDY_TRUST**2
        information[moving:, moving:] = fitting.trait_information
        weights, expected = (
            np.r_[fitting.slack, fitting.traits],
            np.r_[0 * fitting.slack, fitting.traits],
        )
        rays, trust = _weigh(mask, cues, centre_px)
        system = relax(
            deform(mask.rest_mm.copy(), mask.movements_mm, cues.expression),
            frozen(np.concatenate([mask.slack_mm, mask.traits_mm])),
            fitting.pose,
            weights,
            expected,
            information,
            rays,
            trust * np.float32(_STUDY_TRUST),
        )
        # With the moving unknowns eliminated, what is left is all that is known of the traits.
        upper = system[moving:, moving:-1]
        fitting.trait_information[:] = upper.T @ (upper / upper.diagonal()[:, None])
        fitting.slack[:], fitting.traits[:] = weights[:slack], weights[slack:]
        fitting.neutral_mm[:] = deform(mask.rest_mm.copy(), mask.traits_mm, fitting.traits)


_Held = Held[tuple[Mask, HeadState]]
_Described = tuple[tuple[float, float, float], tuple[float, float], bool]


@kernel
def _fit(held: _Held, cues: Cues, elapsed_s: float) -> _Described:
    mask, state = held.value
    before, span_s = state.real.pose.copy(), max(elapsed_s, _SHORTEST_S) if elapsed_s else 1.0
    none = np.zeros_like(state.real.slack)
    information = np.zeros((RIGID + len(none), RIGID + len(none)))
    for i in range(len(information)):
        spread = _TURN_RAD_S * span_s if i < 3 else _MOVE_MM_S * span_s if i < RIGID else 1.0
        information[i, i] = 1 / spread**2
    _coast(state.real.pose, state.velocity, elapsed_s)
    for own, centre_px in (state.real, cues.centre_px), (state.aimed, cues.shift):
        rays, trust = _weigh(mask, cues, centre_px)
        moved_mm = deform(own.neutral_mm, mask.movements_mm, cues.expression)
        for _ in range(1 if 0 < elapsed_s < _LONGEST_S else _FRESH_STEPS):
            relax(moved_mm, mask.slack_mm, own.pose, own.slack, none, information, rays, trust)
    _measure_velocity(state.velocity, before, state.real.pose, 1 / span_s if elapsed_s else 0.0)
    return _describe(mask, state, cues)


@kernel
def _weigh(mask: Mask, cues: Cues, centre_px: complex) -> tuple[Points, Floats]:
    """Each point's ray and pull; a hidden one has none."""
    focal_px, trust = cues.focal_px, np.empty(len(cues.visibility), np.float32)
    for point in range(len(trust)):
        shown = clamp((cues.visibility[point] - _HIDDEN) / (_SHOWN - _HIDDEN), 0, 1)
        trust[point] = shown * focal_px / (abs(cues.factor) * mask.point_errors[point])
    return transform(cues.points_px, 1 / focal_px + 0j, -centre_px * (1 / focal_px)), trust


@kernel
def _coast(pose: Doubles, velocity: Doubles, elapsed_s: float) -> None:
    step = velocity.copy()
    for i in range(RIGID):
        step[i] *= _MOMENTUM * min(elapsed_s, _LONGEST_S)
    advance(pose, step)


@kernel
def _carry(
    held: _Held, focal_px: float, centre_px: complex, elapsed_s: float, points_px: Points
) -> None:
    state = held.value[1]
    ahead = state.real.pose.copy()
    _coast(ahead, state.velocity, elapsed_s)
    moved_px = project(place(state.shaped_mm, ahead), focal_px, centre_px)
    for point in range(len(points_px)):
        for axis in range(2):
            points_px[point, axis] += moved_px[point, axis] - state.vertices_px[point, axis]


@kernel
def _measure_velocity(velocity: Doubles, before: Doubles, after: Doubles, rate: float) -> None:
    """The turn between two frames is taken to be small."""
    for axis in range(3):
        p, q, turn = (axis + 1) % 3, (axis + 2) % 3, 0.0
        for column in range(3):
            turn += before[p, column] * after[q, column] - before[q, column] * after[p, column]
        velocity[axis] = turn / 2 * rate
        velocity[3 + axis] = (after[axis, 3] - before[axis, 3]) * rate


@kernel
def _describe(mask: Mask, state: HeadState, cues: Cues) -> _Described:
    """Update the state's vertices. Answers the angles, the facing, and whether it fits."""
    pose, aimed, at_mm, power = state.real.pose, state.aimed.pose, state.position_mm, 0.0
    shaped_mm = deform(state.real.neutral_mm, mask.movements_mm, cues.expression)
    shaped_mm = deform(shaped_mm, mask.slack_mm, state.real.slack)
    placed_mm = place(shaped_mm, pose)
    vertices_px = project(placed_mm, cues.focal_px, cues.centre_px)
    for vertex in range(len(vertices_px)):
        for axis in range(3):
            state.shaped_mm[axis, vertex] = shaped_mm[axis, vertex]
        for axis in range(2):
            state.vertices_px[vertex, axis] = vertices_px[vertex, axis]
            if vertex < len(cues.points_px):
                power += (cues.points_px[vertex, axis] - vertices_px[vertex, axis]) ** 2
    for axis in range(3):
        ends_mm = placed_mm[axis, mask.eye_corners[0]] + placed_mm[axis, mask.eye_corners[1]]
        at_mm[axis] = rounded(ends_mm / 2, 10)
    ahead = -pose[0, 2], -pose[1, 2], -pose[2, 2]
    (yaw, pitch), roll = angles_deg(ahead), math.degrees(math.atan2(pose[1, 0], pose[1, 1]))
    facing = angles_deg((-aimed[0, 2], -aimed[1, 2], -aimed[2, 2]))
    return (
        (rounded(yaw, 100), rounded(pitch, 100), rounded(roll, 100)),
        (rounded(facing[0], 100), rounded(facing[1], 100)),
        power / len(cues.points_px) < (_MOST_MISFIT * abs(cues.factor)) ** 2,
    )


@kernel
def _place_hidden(
    points_px: Points, visibility: Floats, on_skin: Floats, vertices_px: Points
) -> None:
    for point in range(len(points_px)):
        share = on_skin[point] * clamp(1.5 * (0.8 - visibility[point]), 0, 1)
        for axis in range(2):
            points_px[point, axis] += share * (vertices_px[point, axis] - points_px[point, axis])
