"""One person's mask, followed through a stream."""

import math
from typing import NamedTuple

import numpy as np

from facewire.held import Held
from facewire.kernels import clamp, copy_into, kernel, mean_of
from facewire.mask.camera import Camera, angles_deg
from facewire.mask.forces import (
    RIGID,
    add_modes,
    advance,
    eliminate,
    normal_equations,
    place,
    project,
    substitute,
)
from facewire.mask.model import Mask
from facewire.shapes.pose_estimator import RoughPose
from facewire.shapes.procrustes import place_of, put_place, untransform
from facewire.types import Doubles, Floats, Indices, Points

_TURN_RAD_S, _MOVE_MM_S = 1.5, 600.0  # how far a head strays from the motion so far
_MOMENTUM = 0.7
_SHORTEST_S, _LONGEST_S = 1 / 120, 0.1  # the times between frames over which motion carries on
_FRESH_STEPS = 6  # of Gauss-Newton, where there is no motion to go by; otherwise one is enough
_MOST_MISFIT = 0.25  # in face units; past it the mask has come off the face
_VIEW_DEG, _VIEWS = 15.0, 25  # all the way round
_STUDIES_A_VIEW = 3  # so that every view has a say in the person's shape, however brief
_STUDY_GAP_S = 0.25
_STUDY_TRUST = 0.6  # errors repeat from one frame of a view to the next
_LEAST_STUDIED = 0.4  # the share of the points that must show
_HIDDEN, _SHOWN = 0.4, 0.9  # the visibility at which a point starts to pull, and pulls in full


class Cues(NamedTuple):
    """What one frame says of the head."""

    camera: Camera
    points_px: Points
    rough: RoughPose
    visibility: Floats
    expression: Floats  # as the reader saw it; may go on past the channels


class Fitting(NamedTuple):
    """The mask's unknowns, as one camera would have them."""

    pose: Doubles  # the rotation from head to camera axes, with the position as a fourth column
    slack: Floats
    traits: Floats
    trait_information: Doubles  # its upper half
    neutral_mm: Floats  # the person's shape at rest

    @classmethod
    def of(cls, mask: Mask) -> "Fitting":
        slack, traits = (np.zeros(len(it), np.float32) for it in (mask.slack_mm, mask.traits_mm))
        return cls(np.eye(3, 4), slack, traits, np.eye(len(traits)), mask.rest_mm.copy())


class Head(NamedTuple):
    mask: Mask
    real: Fitting
    # For a camera aimed at the face, which sees it the same wherever it is in the frame. The tiles
    # of a gallery view lack the stretch that a lens gives to a face away from the centre.
    aimed: Fitting
    velocity: Doubles  # as a step of `advance`, a second
    shaped_mm: Floats
    vertices_px: Points
    position_mm: Floats  # midway between the outer eye corners
    studies: Indices  # how often each view has refined the shape, by its yaw and pitch
    since_study_s: Doubles  # one number

    @classmethod
    def of(cls, mask: Mask) -> "Head":
        return cls(
            mask=mask,
            real=Fitting.of(mask),
            aimed=Fitting.of(mask),
            velocity=np.zeros(RIGID),
            shaped_mm=mask.rest_mm.copy(),
            vertices_px=np.zeros((mask.rest_mm.shape[1], 2), np.float32),
            position_mm=np.zeros(3, np.float32),
            studies=np.zeros((_VIEWS, _VIEWS), np.int32),
            since_study_s=np.zeros(1),
        )


@kernel
def fit_head(held: Held[Head], cues: Cues, elapsed_s: float) -> bool:
    """Whether the mask then lies on the points. `elapsed_s` is 0 if it did not a frame ago."""
    head, span_s = held.value, max(elapsed_s, _SHORTEST_S) if elapsed_s else 1.0
    if not elapsed_s:
        _put(head, cues.camera, cues.rough)
    before, moved_mm = head.real.pose.copy(), _movements_mm(head.mask, cues.expression)
    _coast(head.real.pose, head.velocity, elapsed_s)
    for _ in range(1 if 0 < elapsed_s < _LONGEST_S else _FRESH_STEPS):
        _step(head.mask, head.real, moved_mm, cues, cues.camera.centre_px, span_s)
        _step(head.mask, head.aimed, moved_mm, cues, cues.rough.placement.shift, span_s)
    _measure_velocity(head.velocity, before, head.real.pose, 1 / span_s if elapsed_s else 0.0)
    fits = _lay(head, moved_mm, cues)
    if fits and _is_due(head, cues.visibility, elapsed_s):
        _study(head.mask, head.real, moved_mm, cues, cues.camera.centre_px)
        _study(head.mask, head.aimed, moved_mm, cues, cues.rough.placement.shift)
        return _lay(head, moved_mm, cues)
    return fits


@kernel
def carry(
    held: Held[Head],
    focal_px: float,
    centre_px: complex,
    elapsed_s: float,
    points_px: Points,
    carried_px: Points,
) -> None:
    """Fill `carried_px` with where the motion so far would have taken the points."""
    head = held.value
    ahead = head.real.pose.copy()
    _coast(ahead, head.velocity, elapsed_s)
    moved_px = project(place(head.shaped_mm, ahead), focal_px, centre_px)
    for point in range(len(points_px)):
        move_px = place_of(moved_px, point) - place_of(head.vertices_px, point)
        put_place(carried_px, point, place_of(points_px, point) + move_px)


@kernel
def place_hidden(held: Held[Head], points_px: Points, visibility: Floats) -> None:
    """Move hidden points, in place, to where the mask has them."""
    on_skin, vertices_px = held.value.mask.on_skin, held.value.vertices_px
    for point in range(len(points_px)):
        share = on_skin[point] * clamp(1.5 * (0.8 - visibility[point]), 0, 1)
        for axis in range(2):
            points_px[point, axis] += share * (vertices_px[point, axis] - points_px[point, axis])


@kernel
def turn_deg(pose: Doubles) -> tuple[float, float, float]:
    """Yaw, pitch and roll."""
    yaw_deg, pitch_deg = angles_deg((-pose[0, 2], -pose[1, 2], -pose[2, 2]))
    return yaw_deg, pitch_deg, math.degrees(math.atan2(pose[1, 0], pose[1, 1]))


@kernel
def _put(head: Head, camera: Camera, rough: RoughPose) -> None:
    """Start from a rough place, at rest."""
    pose, neutral_mm, corners = head.aimed.pose, head.real.neutral_mm, head.mask.eye_corners
    unit_mm, (factor, shift) = (
        neutral_mm[0, corners[1]] - neutral_mm[0, corners[0]],
        rough.placement,
    )
    depth_mm = camera.focal_px * unit_mm / abs(factor)
    for i in range(pose.size):
        pose[i // 4, i % 4] = i // 4 == i % 4
    advance(pose, (0.0, -math.radians(rough.yaw_deg), 0.0), (0.0, 0.0, 0.0))
    advance(pose, (-math.radians(rough.pitch_deg), 0.0, 0.0), (0.0, 0.0, 0.0))
    advance(pose, (0.0, 0.0, math.atan2(factor.imag, factor.real)), (0.0, 0.0, depth_mm))
    copy_into(head.real.pose, pose)
    at_mm = (shift - camera.centre_px) * (depth_mm / camera.focal_px)
    head.real.pose[0, 3], head.real.pose[1, 3] = at_mm.real, at_mm.imag
    for mode in range(len(head.real.slack)):
        head.real.slack[mode] = head.aimed.slack[mode] = 0


@kernel
def _movements_mm(mask: Mask, expression: Floats) -> Floats:
    moved_mm = np.zeros(mask.rest_mm.shape, np.float32)
    add_modes(moved_mm, mask.movements_mm, expression)
    return moved_mm


@kernel
def _shaped_mm(mask: Mask, own: Fitting, moved_mm: Floats) -> Floats:
    shaped_mm = own.neutral_mm.copy()
    for axis in range(3):
        for vertex in range(shaped_mm.shape[1]):
            shaped_mm[axis, vertex] += moved_mm[axis, vertex]
    add_modes(shaped_mm, mask.slack_mm, own.slack)
    return shaped_mm


@kernel
def _equations(
    mask: Mask, own: Fitting, moved_mm: Floats, cues: Cues, centre_px: complex, studying: bool
) -> Doubles:
    """For the pose and the slack, and in a study for the traits too. Hidden points do not pull."""
    focal_px, trust = cues.camera.focal_px, np.empty(len(cues.visibility), np.float32)
    most = (_STUDY_TRUST if studying else 1.0) * focal_px / abs(cues.rough.placement.factor)
    for point in range(len(trust)):
        shown = clamp((cues.visibility[point] - _HIDDEN) / (_SHOWN - _HIDDEN), 0, 1)
        trust[point] = shown * most / mask.point_errors[point]
    rays = untransform(cues.points_px, focal_px + 0j, centre_px)
    modes_mm = mask.slack_mm, mask.traits_mm[: len(own.traits) if studying else 0]
    placed_mm = place(_shaped_mm(mask, own, moved_mm), own.pose)
    system = normal_equations(placed_mm, modes_mm, own.pose, rays, trust)
    stiffness = _STUDY_TRUST**2 if studying else 1.0
    for mode in range(len(own.slack)):
        system[RIGID + mode, RIGID + mode] += stiffness
        system[RIGID + mode, -1] -= stiffness * own.slack[mode]
    return system


@kernel
def _relax(own: Fitting, system: Doubles) -> Doubles:
    """Take the Gauss-Newton step of the pose and the slack, and answer all of it."""
    eliminate(system)
    step = substitute(system)
    advance(own.pose, (step[0], step[1], step[2]), (step[3], step[4], step[5]))
    for mode in range(len(own.slack)):
        own.slack[mode] += step[RIGID + mode]
    return step


@kernel
def _step(
    mask: Mask, own: Fitting, moved_mm: Floats, cues: Cues, centre_px: complex, span_s: float
) -> None:
    system = _equations(mask, own, moved_mm, cues, centre_px, False)
    for i in range(RIGID):
        system[i, i] += 1 / ((_TURN_RAD_S if i < 3 else _MOVE_MM_S) * span_s) ** 2
    _relax(own, system)


@kernel
def _is_due(head: Head, visibility: Floats, elapsed_s: float) -> bool:
    head.since_study_s[0] += elapsed_s
    if elapsed_s and head.since_study_s[0] < _STUDY_GAP_S:
        return False
    head.since_study_s[0], (yaw_deg, pitch_deg, _) = 0, turn_deg(head.aimed.pose)
    view = int(yaw_deg / _VIEW_DEG + _VIEWS / 2), int(pitch_deg / _VIEW_DEG + _VIEWS / 2)
    if head.studies[view] < _STUDIES_A_VIEW and mean_of(visibility) > _LEAST_STUDIED:
        head.studies[view] += 1
        return True
    return False


@kernel
def _study(mask: Mask, own: Fitting, moved_mm: Floats, cues: Cues, centre_px: complex) -> None:
    """Let this frame refine the person's shape."""
    system, first = _equations(mask, own, moved_mm, cues, centre_px, True), RIGID + len(own.slack)
    information, count = own.trait_information, len(own.traits)
    for i in range(count):
        for j in range(i, count):
            system[first + i, first + j] += information[i, j]
    step = _relax(own, system)
    # With the moving unknowns eliminated, what is left is all that is known of the traits.
    for i in range(count):
        own.traits[i] += step[first + i]
        for j in range(i, count):
            information[i, j] = 0
            for k in range(first, first + i + 1):
                information[i, j] += system[k, first + i] * system[k, first + j] / system[k, k]
    copy_into(own.neutral_mm, mask.rest_mm)
    add_modes(own.neutral_mm, mask.traits_mm, own.traits)


@kernel
def _coast(pose: Doubles, velocity: Doubles, elapsed_s: float) -> None:
    span_s = _MOMENTUM * min(elapsed_s, _LONGEST_S)
    turn = velocity[0] * span_s, velocity[1] * span_s, velocity[2] * span_s
    advance(pose, turn, (velocity[3] * span_s, velocity[4] * span_s, velocity[5] * span_s))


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
def _lay(head: Head, moved_mm: Floats, cues: Cues) -> bool:
    """Update the vertices and the position. Answers whether the mask lies on the points."""
    copy_into(head.shaped_mm, _shaped_mm(head.mask, head.real, moved_mm))
    placed_mm, corners, power = place(head.shaped_mm, head.real.pose), head.mask.eye_corners, 0.0
    copy_into(head.vertices_px, project(placed_mm, cues.camera.focal_px, cues.camera.centre_px))
    for axis in range(3):
        head.position_mm[axis] = (placed_mm[axis, corners[0]] + placed_mm[axis, corners[1]]) / 2
    for point in range(len(cues.points_px)):
        miss_px = place_of(cues.points_px, point) - place_of(head.vertices_px, point)
        power += miss_px.real**2 + miss_px.imag**2
    return power / len(cues.points_px) < (_MOST_MISFIT * abs(cues.rough.placement.factor)) ** 2
