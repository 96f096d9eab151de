"""Learning the 3D mask from the training heads."""

import numpy as np
from scipy.spatial import Delaunay

from facewire.kernels import frozen
from facewire.mask.channels import CHANNELS, select_channels
from facewire.mask.model import Mask
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.heads import EYE_CORNERS, FACE_VERTICES, Heads
from facewire.training.generic.readings import Readings
from facewire.training.generic.stills import JAW
from facewire.training.learners.shape_model import principal_modes
from facewire.types import Floats, Indices

_SLACK_MODES = 12
_READING_ERROR, _JAW_READING_ERROR = 0.15, 0.05  # of a channel; the jaw moves far, and is read well
TRAITS = 26
_SLIDING = 2.0  # a jaw point leaves its vertex as the head turns, which adds to its error
# Skin that fills out the surface, as x and y in cm; each has a twin across the nose.
_FILLERS_CM = (
    (1.6, -8.2),
    (4.4, -7.8),
    (6.2, -5.8),
    (2.2, -1.6),
    (4.8, -1),
    (4.2, 1.6),
    (4, 4),
    (1.4, 5.8),
)


def fit_mask(heads: Heads, readings: Readings) -> Mask:
    """`readings` show how far the locator can be trusted."""
    vertices = np.r_[heads.landmarks, _fillers(heads.mean_cm[:FACE_VERTICES])]
    people_mm = 10 * heads.vertices_cm[:, vertices].transpose(0, 2, 1)
    people_mm -= people_mm.mean(axis=2, keepdims=True)
    rest_mm = people_mm.mean(axis=0)
    movements_mm = 10 * heads.offsets_cm[:, vertices].transpose(0, 2, 1)
    errors = np.full(len(CHANNELS), _READING_ERROR, np.float32)
    errors[select_channels("jawOpen", "mouthClose")] = _JAW_READING_ERROR
    strays_mm = movements_mm * errors[:, None, None] * np.float32(len(CHANNELS) ** 0.5)
    on_skin = np.ones(len(IBUG68), np.float32)
    on_skin[JAW] = 0
    plain = readings.parts_seen.min(axis=1) > 0.9
    point_errors = np.median(readings.misses_units[plain], axis=0) * np.where(on_skin, 1, _SLIDING)
    mask = Mask(
        rest_mm=rest_mm,
        movements_mm=movements_mm,
        slack_mm=_modes(np.r_[strays_mm, -strays_mm], _SLACK_MODES),
        traits_mm=_modes(people_mm, TRAITS),
        triangles=_triangles(rest_mm),
        eye_corners=EYE_CORNERS,
        on_skin=on_skin,
        point_errors=point_errors.astype(np.float32),
    )
    return frozen(mask)


def _modes(shapes_mm: Floats, count: int) -> Floats:
    modes, sigmas = principal_modes(shapes_mm.reshape(len(shapes_mm), -1), count)
    return (modes * sigmas[:, None]).reshape(count, 3, -1)


def _fillers(skin_cm: Floats) -> Indices:
    spots = np.array([(side * x, y) for x, y in _FILLERS_CM for side in (-1, 1)])
    misses = np.linalg.norm(skin_cm[:, None, :2] - spots, axis=2) + 0.05 * skin_cm[:, 2:]
    return np.asarray(misses.argmin(axis=0), np.int32)


def _triangles(rest_mm: Floats) -> Indices:
    """Joined as seen from the front, with the eyes and the mouth left open."""
    triangles = Delaunay(rest_mm[:2].T).simplices
    for opening in ("eye_left", "eye_right", "mouth"):
        triangles = triangles[~np.isin(triangles, IBUG68.select(opening)).all(axis=1)]
    return np.asarray(triangles, np.int32)
