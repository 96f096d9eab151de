"""People rarely pull faces for a photograph, so some photographs are warped as if they had."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from scipy.interpolate import RBFInterpolator

from facewire.shapes.scheme import IBUG68
from facewire.training.generic.blinks import blink, can_blink, random_closures
from facewire.training.generic.photos import Photo
from facewire.training.generic.stills import resample

MOST_YAW_DEG = 20.0  # past it, a mouth pulled sideways would leave the face
_PULLS = (  # the points; the spread of their shift in face units, and of their stretch: x, then y
    (IBUG68.select("lip", "mouth"), (0.075, 0.02), (0.16, 0.14)),
    (IBUG68.select("brow_left"), (0.01, 0.03), (0.03, 0.1)),
    (IBUG68.select("brow_right"), (0.01, 0.03), (0.03, 0.1)),
)
_GRID, _BLINKING = 32, 0.5


def grimace(rng: Generator, photo: Photo) -> Photo:
    """The mouth, brows and lids move; the other points, and the picture's corners, stay."""
    moved_px, side_px = photo.points_px.copy(), len(photo.image)
    for points, shift, stretch in _PULLS:
        draws = rng.standard_normal((2, 2)).clip(-2, 2)
        away_px = moved_px[points] - moved_px[points].mean(axis=0)
        moved_px[points] += draws[0] * shift * photo.unit_px + draws[1] * stretch * away_px
    corners = side_px * np.array(((0, 0), (0, 1), (1, 0), (1, 1)))
    back = RBFInterpolator(
        np.r_[moved_px, corners], np.r_[photo.points_px - moved_px, 0 * corners], smoothing=10
    )
    knots = (np.arange(_GRID) + 0.5) * side_px / _GRID - 0.5
    coarse = back(np.dstack(np.meshgrid(knots, knots)).reshape(-1, 2)).reshape(_GRID, _GRID, 2)
    pixels = np.dstack(np.meshgrid(np.arange(side_px), np.arange(side_px)))
    places_px = (pixels + cv2.resize(coarse, (side_px, side_px))).astype(np.float32)
    image, unknown = resample(photo.image, places_px), photo.expression * np.nan
    if can_blink(photo) and rng.random() < _BLINKING:
        image, moved_px = blink(rng, image, moved_px, random_closures(rng))
    return replace(photo, image=image, points_px=moved_px, expression=unknown)
