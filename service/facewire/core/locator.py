"""Locating a face's points from a start nearby. A stored model carries the locator it stands on."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facewire.boosted.hierarchy import Hierarchy, descend
from facewire.core.frame import Canvas, Frame
from facewire.held import Held, hold
from facewire.kernels import frozen, kernel
from facewire.shapes.clusters import ShapeClusters, constrain
from facewire.shapes.patch import PATCH_MIDDLE, PATCH_PX, UNIT_PX, fill_patch
from facewire.shapes.pose_estimator import PoseEstimator, estimate_pose
from facewire.shapes.procrustes import Similarity, chain, place_of, transform, untransform
from facewire.types import Features, Floats, Gray, Points

START_MODES = 4  # so few that a start carries none of the last frame's mistakes
_MIRROR_SLACK_DEG = 12.0  # a face is kept in or out of the mirror this far, as a change is a seam
_LEAST_UNIT_PX = 8.0


class Fit(NamedTuple):
    points_px: Points
    clear: Floats  # each point's chance of having no other thing in front
    placement: Similarity  # of a face of unit size, in the frame
    yaw_deg: float  # from the line of sight, as is the pitch
    pitch_deg: float
    patch: Gray
    to_frame: Similarity  # from the patch
    mirrored: bool  # whether the features are those of the patch's mirror image
    features: Features  # what the last level sampled
    contrast: float
    drift: float  # how far from its start the face was found, in face units


@dataclass(frozen=True, eq=False)
class Locator:
    clusters: ShapeClusters
    hierarchy: Hierarchy

    def __post_init__(self) -> None:
        self.clusters.check()
        self.hierarchy.check(self.point_count)

    @property
    def point_count(self) -> int:
        return len(self.clusters.reference)

    @cached_property
    def feature_count(self) -> int:
        return self.hierarchy.levels[-1].support.size

    @property
    def estimator(self) -> PoseEstimator:
        return self.hierarchy.estimator

    @cached_property
    def held(self) -> "HeldLocator":
        return hold(frozen((self.clusters, self.hierarchy)))

    def locate(self, frame: Frame, near_px: Points, mirrored: bool = False) -> Fit | None:
        """None where no face could be."""
        fit = locate(self.held, frame, near_px, mirrored)
        return fit if fit.drift < math.inf else None


HeldLocator = Held[tuple[ShapeClusters, Hierarchy]]


@kernel
def locate(locator: HeldLocator, frame: Frame, near_px: Points, mirrored: bool) -> Fit:
    """The drift is infinite where no face could be."""
    clusters, hierarchy = locator.value
    start_px, canvas = constrain(clusters, near_px, START_MODES), frame.canvas
    start_factor, start_shift, start_yaw_deg, _ = estimate_pose(hierarchy.estimator, start_px)
    if abs(start_yaw_deg) >= _MIRROR_SLACK_DEG:
        mirrored = start_yaw_deg < 0
    to_frame = Similarity(
        start_factor * (1 / UNIT_PX), start_shift - start_factor * (PATCH_MIDDLE / UNIT_PX)
    )
    patch, to_image = np.empty((PATCH_PX, PATCH_PX), np.uint8), chain(to_frame, frame.to_image)
    fill_patch(patch, frame.pixels, to_image.factor, to_image.shift)
    clear = np.empty(len(start_px), np.float32)
    for point in range(len(clear)):
        clear[point] = in_frame(place_of(start_px, point), canvas)
    shape = untransform(start_px, to_frame.factor, to_frame.shift)
    features, contrast = descend(hierarchy, patch, shape, clear, mirrored)
    points_px = transform(shape, to_frame.factor, to_frame.shift)
    factor, shift, yaw_deg, pitch_deg = estimate_pose(hierarchy.estimator, points_px)
    drift = (abs(factor - start_factor) + abs(shift - start_shift)) / abs(start_factor)
    in_view = _in_view(start_factor, start_shift, canvas) and _in_view(factor, shift, canvas)
    return Fit(
        points_px=points_px,
        clear=clear,
        placement=Similarity(factor, shift),
        yaw_deg=yaw_deg,
        pitch_deg=pitch_deg,
        patch=patch,
        to_frame=to_frame,
        mirrored=mirrored,
        features=features,
        contrast=contrast,
        drift=drift if in_view else math.inf,
    )


@kernel
def in_frame(place_px: complex, canvas: Canvas) -> bool:
    """False for a NaN too."""
    return -1 < place_px.real < canvas.width and -1 < place_px.imag < canvas.height


@kernel
def _in_view(factor: complex, shift: complex, canvas: Canvas) -> bool:
    sized = _LEAST_UNIT_PX < abs(factor) < 2 * max(canvas.width, canvas.height)
    return sized and in_frame(shift, canvas)
