"""Locating a face's points from a start nearby. A stored model carries the locator it stands on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facewire.boosted.hierarchy import Hierarchy, descend
from facewire.core.frame import Canvas, Frame
from facewire.kernels import kernel
from facewire.shapes.clusters import ShapeClusters, constrain
from facewire.shapes.patch import PATCH_MIDDLE, PATCH_PX, UNIT_PX, fill_patch
from facewire.shapes.pose_estimator import PoseEstimator, estimate_pose
from facewire.shapes.procrustes import Similarity, transform, transform_into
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

    @property
    def feature_count(self) -> int:
        return self.hierarchy.levels[-1].support.size

    @property
    def estimator(self) -> PoseEstimator:
        return self.hierarchy.estimator

    def locate(self, frame: Frame, near_px: Points, mirrored: bool = False) -> Fit | None:
        """None where no face could be."""
        points_px, clear = np.empty_like(near_px), np.empty(len(near_px), np.float32)
        patch = np.empty((PATCH_PX, PATCH_PX), np.uint8)
        features = np.empty(self.feature_count, np.int16)
        found, start, mirrored, contrast = _locate(
            self.clusters,
            self.hierarchy,
            frame,
            near_px,
            mirrored,
            points_px,
            clear,
            patch,
            features,
        )
        factor, shift, yaw_deg, pitch_deg = found
        if not factor:
            return None
        return Fit(
            points_px=points_px,
            clear=clear,
            placement=Similarity(factor, shift),
            yaw_deg=yaw_deg,
            pitch_deg=pitch_deg,
            patch=patch,
            to_frame=Similarity(start[0] / UNIT_PX, start[1] - start[0] / UNIT_PX * PATCH_MIDDLE),
            mirrored=mirrored,
            features=features,
            contrast=contrast,
            drift=(abs(factor - start[0]) + abs(shift - start[1])) / abs(start[0]),
        )


_Pose = tuple[complex, complex, float, float]
_NOWHERE = (0j, 0j, 0.0, 0.0)


@kernel
def _locate(
    clusters: ShapeClusters,
    hierarchy: Hierarchy,
    frame: Frame,
    near_px: Points,
    mirrored: bool,
    points_px: Points,
    clear: Floats,
    patch: Gray,
    features: Features,
) -> tuple[_Pose, _Pose, bool, float]:
    """Fills the last four. Answers the poses found and started from, `mirrored`, the contrast."""
    start_px = constrain(clusters, near_px, START_MODES)
    start = estimate_pose(hierarchy.estimator, start_px)
    if not _in_view(start, frame):
        return _NOWHERE, start, mirrored, 0.0
    if abs(start[2]) >= _MIRROR_SLACK_DEG:
        mirrored = start[2] < 0
    factor = start[0] * (1 / UNIT_PX)
    shift, to_image = start[1] - factor * PATCH_MIDDLE, frame.to_image
    fill_patch(
        patch, frame.pixels, to_image.factor * factor, to_image.factor * shift + to_image.shift
    )
    for point in range(len(clear)):
        clear[point] = 1 if in_frame(start_px[point, 0], start_px[point, 1], frame.canvas) else 0
    shape = transform(start_px, 1 / factor, -shift / factor)
    sampled, contrast = descend(hierarchy, patch, shape, clear, mirrored)
    for i in range(len(features)):
        features[i] = sampled[i]
    transform_into(points_px, shape, factor, shift)
    found = estimate_pose(hierarchy.estimator, points_px)
    return found if _in_view(found, frame) else _NOWHERE, start, mirrored, contrast


@kernel
def in_frame(x: float, y: float, canvas: Canvas) -> bool:
    """False for a NaN too."""
    return -1 < x < canvas.width and -1 < y < canvas.height


@kernel
def _in_view(pose: _Pose, frame: Frame) -> bool:
    most_px = 2 * max(frame.canvas.width, frame.canvas.height)
    return _LEAST_UNIT_PX < abs(pose[0]) < most_px and in_frame(
        pose[1].real, pose[1].imag, frame.canvas
    )
