"""Locating a face's points from a start nearby. A stored model carries the locator it stands on."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facewire.boosted.hierarchy import Hierarchy, descend
from facewire.core.frame import Frame
from facewire.held import Held, hold
from facewire.kernels import frozen, kernel
from facewire.shapes.clusters import ShapeClusters, constrain
from facewire.shapes.patch import PATCH_MIDDLE, PATCH_PX, UNIT_PX, fill_patch
from facewire.shapes.pose_estimator import PoseEstimator, estimate_pose
from facewire.shapes.procrustes import Similarity, transform, transform_into
from facewire.types import Features, Floats, Gray, Pixels, Points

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
    def _held(self) -> Held[tuple[ShapeClusters, Hierarchy]]:
        return hold(frozen((self.clusters, self.hierarchy)))

    def locate(self, frame: Frame, near_px: Points, mirrored: bool = False) -> Fit | None:
        """None where no face could be."""
        points_px, clear = np.empty_like(near_px), np.empty(len(near_px), np.float32)
        patch = np.empty((PATCH_PX, PATCH_PX), np.uint8)
        features = np.empty(self.feature_count, np.int16)
        width, height, _ = frame.canvas
        (factor, shift, yaw_deg, pitch_deg), to_frame, mirrored, contrast, drift = _locate(
            self._held,
            frame.pixels,
            *frame.to_image,
            width,
            height,
            near_px,
            mirrored,
            points_px,
            clear,
            patch,
            features,
        )
        if not factor:
            return None
        return Fit(
            points_px=points_px,
            clear=clear,
            placement=Similarity(factor, shift),
            yaw_deg=yaw_deg,
            pitch_deg=pitch_deg,
            patch=patch,
            to_frame=Similarity(*to_frame),
            mirrored=mirrored,
            features=features,
            contrast=contrast,
            drift=drift,
        )


_Pose = tuple[complex, complex, float, float]
_NOWHERE = (0j, 0j, 0.0, 0.0)


@kernel
def _locate(
    parts: Held[tuple[ShapeClusters, Hierarchy]],
    pixels: Pixels,
    image_factor: complex,
    image_shift: complex,
    width: int,
    height: int,
    near_px: Points,
    mirrored: bool,
    points_px: Points,
    clear: Floats,
    patch: Gray,
    features: Features,
) -> tuple[_Pose, tuple[complex, complex], bool, float, float]:
    """Fills the last four, and answers the rest of a `Fit`."""
    clusters, hierarchy = parts.value
    start_px = constrain(clusters, near_px, START_MODES)
    start = estimate_pose(hierarchy.estimator, start_px)
    factor = start[0] * (1 / UNIT_PX)
    shift = start[1] - factor * PATCH_MIDDLE
    if not _in_view(start, width, height):
        return _NOWHERE, (factor, shift), mirrored, 0.0, 0.0
    if abs(start[2]) >= _MIRROR_SLACK_DEG:
        mirrored = start[2] < 0
    fill_patch(patch, pixels, image_factor * factor, image_factor * shift + image_shift)
    for point in range(len(clear)):
        clear[point] = 1 if in_frame(start_px[point, 0], start_px[point, 1], width, height) else 0
    shape = transform(start_px, 1 / factor, -shift / factor)
    sampled, contrast = descend(hierarchy, patch, shape, clear, mirrored)
    for i in range(len(features)):
        features[i] = sampled[i]
    transform_into(points_px, shape, factor, shift)
    found = estimate_pose(hierarchy.estimator, points_px)
    drift = (abs(found[0] - start[0]) + abs(found[1] - start[1])) / abs(start[0])
    return (
        found if _in_view(found, width, height) else _NOWHERE,
        (factor, shift),
        mirrored,
        contrast,
        drift,
    )


@kernel
def in_frame(x: float, y: float, width: int, height: int) -> bool:
    """False for a NaN too."""
    return -1 < x < width and -1 < y < height


@kernel
def _in_view(pose: _Pose, width: int, height: int) -> bool:
    sized = _LEAST_UNIT_PX < abs(pose[0]) < 2 * max(width, height)
    return sized and in_frame(pose[1].real, pose[1].imag, width, height)
