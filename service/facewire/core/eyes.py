"""Reading one eye from a patch with twice the detail of the face's."""

import numpy as np

from facewire.boosted.channels import CELL_PX, FEATURE_ONE, pool
from facewire.core.frame import Frame
from facewire.core.locator import Fit
from facewire.kernels import kernel
from facewire.lanes import LANES, RUN
from facewire.shapes.patch import UNIT_PX, fill_patch, flipped
from facewire.shapes.procrustes import Similarity, chain, place_of, untransform
from facewire.shapes.scheme import IBUG68
from facewire.types import Features, Gray, Points

EYE_UNIT_PX = 2 * UNIT_PX
_WIDTH_PX, _HEIGHT_PX = 39, 27
_MIDDLE = complex(_WIDTH_PX - 1, _HEIGHT_PX - 1) / 2
_RIGHT_EYE = IBUG68.select("eye_right")
# Each eye's outline from its outer corner, the subject's right first. The left is read in a mirror.
EYE_POINTS = np.array([_RIGHT_EYE, IBUG68.mirror_order()[_RIGHT_EYE]])
INNER_CORNER = 3
_CELLS = (_WIDTH_PX // CELL_PX) * (_HEIGHT_PX // CELL_PX) * LANES
_GREY_COLUMNS, _GREY_ROWS = _WIDTH_PX // 2, _HEIGHT_PX // 2
_GREYS = _GREY_COLUMNS * _GREY_ROWS
EYE_FEATURES = -(-(_CELLS + _GREYS + EYE_POINTS[0].size * 2 + 1) // RUN) * RUN
# What makes each kind of feature vary about as much as the cells do.
_GREY_GAIN, _OUTLINE_GAIN, _ANGLE_GAIN = FEATURE_ONE / 10, 16 * FEATURE_ONE, FEATURE_ONE / 60
_GREY_NOISE = 4.0  # a variance, so that a flat patch stays flat

# What the eye's network answers. Places are in IRIS_UNITS from the middle of the eye's corners;
# the gaze is two parts of a unit vector, against the line of sight. Both are on an upright face.
IRIS_X, IRIS_Y, GAZE_X, GAZE_Y, BLINK, SQUINT, WIDE = range(EYE_OUTPUTS := 7)
IRIS_UNITS = 0.1


@kernel
def eye_middle(points_px: Points, eye: int) -> complex:
    """Between the corners, which a blink does not move."""
    outer, inner = EYE_POINTS[eye, 0], EYE_POINTS[eye, INNER_CORNER]
    return (place_of(points_px, outer) + place_of(points_px, inner)) * 0.5


@kernel
def eye_features(frame: Frame, fit: Fit, eye: int) -> Features:
    middle, side, factor = eye_middle(fit.points_px, eye), -1 if eye else 1, fit.placement.factor
    patch, step = np.empty((_HEIGHT_PX, _WIDTH_PX), np.uint8), factor * (1 / EYE_UNIT_PX)
    to_image = chain(Similarity(step, middle - step * _MIDDLE), frame.to_image)
    fill_patch(patch, frame.pixels, to_image.factor, to_image.shift)
    patch = flipped(patch) if eye else patch
    features, cells = np.zeros(EYE_FEATURES, np.int16), pool(patch).ravel()
    for i in range(_CELLS):
        features[i] = cells[i]
    _add_greys(features[_CELLS:], patch)
    at, outline = _CELLS + _GREYS, untransform(fit.points_px, factor * (1 / _OUTLINE_GAIN), middle)
    for n in range(EYE_POINTS.shape[1]):
        point = EYE_POINTS[eye, n]
        features[at], features[at + 1] = side * outline[point, 0], outline[point, 1]
        at += 2
    features[at] = side * fit.yaw_deg * _ANGLE_GAIN
    return features


@kernel
def _add_greys(features: Features, patch: Gray) -> None:
    """At half size, less their mean, and over their spread."""
    greys, mean, power = np.empty(_GREYS, np.float32), np.float32(0), np.float32(0)
    for row in range(_GREY_ROWS):
        upper, lower = patch[2 * row], patch[2 * row + 1]
        for x in range(_GREY_COLUMNS):
            grey = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
            greys[row * _GREY_COLUMNS + x] = grey
    for grey in greys:
        mean, power = mean + grey, power + grey * grey
    mean /= np.float32(_GREYS)
    gain = np.float32(_GREY_GAIN / np.sqrt(abs(power / _GREYS - mean * mean) + _GREY_NOISE))
    for i in range(_GREYS):
        features[i] = np.int16((greys[i] - mean) * gain)
