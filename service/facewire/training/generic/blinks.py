"""Few photographs catch a blink, so the lids of open eyes are drawn down over the eyeball."""

import cv2
import numpy as np
from numpy.random import Generator

from facewire.core.eyes import EYE_POINTS
from facewire.mask.channels import select_channels
from facewire.training.generic.eye_region import EyeRegion
from facewire.training.generic.photos import Photo
from facewire.training.generic.scenery import to_gray
from facewire.types import Floats, Gray, Points

_OVERLAP = 0.035  # of the eye's width: how far shut lids close past the labels
_LOWER_SHARE = 0.12  # of the way, that the lower lid comes
_BLINKS, _PLAINLY_OPEN = select_channels("eyeBlink"), 0.33  # by the labelling model
_SHUT, _WINKS = 0.55, 0.1  # shares of the blinks


def can_blink(photo: Photo) -> bool:
    return bool(photo.expression[_BLINKS].max() < _PLAINLY_OPEN and not photo.wears_sunglasses())


def random_closures(rng: Generator) -> Floats:
    closures = np.full(2, 1 if rng.random() < _SHUT else rng.random(), np.float32)
    eye = rng.integers(2)
    if rng.random() <= _WINKS:
        closures[eye] = 0
    return closures


def blink(rng: Generator, image: Gray, points_px: Points, closures: Floats) -> tuple[Gray, Points]:
    """Each eye, the right first, closed by its share of the way. The lashes keep their size."""
    image, points_px = image.copy(), points_px.copy()
    lashes, skin, smoothing = rng.uniform((0.03, 0.2, 0), (0.1, 0.4, 0.9))
    for points, closure in zip(EYE_POINTS, closures, strict=True):
        eye = EyeRegion(image, points_px, points)
        y, gap = eye.y, closure * (eye.lower - eye.upper + 2 * _OVERLAP * eye.arc).clip(0)
        drop, rise = (1 - _LOWER_SHARE) * gap, _LOWER_SHARE * gap
        edge, sill = eye.upper - _OVERLAP + drop, eye.lower + _OVERLAP - rise
        stretched = (1 - (edge - lashes - y) / (skin + drop)).clip(0, 1)
        eyeball = eye.sample(np.where(y > sill, y + rise * (1 - (y - sill) / 0.2).clip(0), y))
        lid = eye.sample(y - drop * stretched)
        # A shut lid is smooth: the crease that it had while open unfolds.
        unfolded = smoothing * closure * eye.arc * np.sin(np.pi * stretched**1.5).clip(0)
        lid += unfolded * (_smooth_skin(lid, eye.width_px) - lid)
        eye.pixels[:] = to_gray(eyeball + eye.within(edge - y) * (lid - eyeball))
        eye.move_lids(*np.outer((1 - _LOWER_SHARE, -_LOWER_SHARE), closure * eye.gaps))
    return image, points_px


def _smooth_skin(lid: Floats, width_px: float) -> Floats:
    closed = cv2.morphologyEx(lid, cv2.MORPH_CLOSE, np.ones((round(0.3 * width_px) | 1, 1)))
    return np.asarray(cv2.GaussianBlur(closed, (0, 0), 0.06 * width_px))
