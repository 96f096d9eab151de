"""Few photographs show white above the iris, which would then pass for a shut lid.

So eyes are pulled wide open, and an eyeball is painted in.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from facewire.core.eyes import EYE_POINTS
from facewire.training.generic.eye_region import EyeRegion
from facewire.training.generic.photo_labels import EYE_RADIUS_UNITS
from facewire.training.generic.scenery import to_gray
from facewire.training.generic.stills import STILL_UNIT_PX, Still
from facewire.types import Doubles, Floats

_LEAST_LOOK, _MOST_LOOK = (-0.55, -0.3), (0.55, 0.4)  # x and y of a unit vector
_CROSSED = 0.4  # the share of the stares
# In widths of the eye.
_MOST_LIFT, _LOWER_SHARE, _SKIN = 0.24, 0.25, 0.45


def stare(rng: Generator, still: Still, wide: float) -> Still:
    """`still` must look at the camera. `wide` is from 0 to 1."""
    gazes = np.tile(rng.uniform(_LEAST_LOOK, _MOST_LOOK), (2, 1)).astype(np.float32)
    if rng.random() < _CROSSED:
        gazes[:, 0] = rng.uniform(0.2, 0.6) * np.array((1, -1))
    irises_px = still.irises_px + gazes * np.float32(EYE_RADIUS_UNITS * STILL_UNIT_PX)
    image, points_px, looks = still.image.copy(), still.points_px.copy(), rng.random(5)
    for points, iris_px in zip(EYE_POINTS, irises_px, strict=True):
        eye = EyeRegion(image, points_px, points)
        lift, drop = wide * _MOST_LIFT * eye.arc, wide * _MOST_LIFT * _LOWER_SHARE * eye.arc
        top, bottom = eye.upper - lift, eye.lower + drop
        pulled = np.where(eye.y < top, lift, -drop)
        away = np.maximum(top - eye.y, eye.y - bottom)
        skin = eye.sample(eye.y + pulled * (1 - away / _SKIN).clip(0, 1))
        ball = _eyeball(eye, complex(eye.own(iris_px @ (1, 1j))), eye.y - top, skin, looks)
        inside = eye.within(0.01 - away) * eye.within(0.47 - abs(eye.x))
        opening = np.asarray(cv2.GaussianBlur(inside, (0, 0), 0.6))
        eye.pixels[:] = to_gray(skin + opening * (ball - skin))
        eye.move_lids(*np.outer((-1, _LOWER_SHARE), (wide * _MOST_LIFT,) * 2))
    return replace(still, image=image, points_px=points_px, irises_px=irises_px, gazes=gazes)


def _eyeball(
    eye: EyeRegion, iris: complex, under_lid: Floats, skin: Floats, looks: Doubles
) -> Floats:
    """`looks` are five numbers from 0 to 1, the same for both eyes."""
    whiteness, lightness, size, shadow, softness = looks
    white = min(float(np.quantile(skin, 0.7)) * (0.85 + 0.6 * whiteness) + 10, 250)
    places, radius = eye.x + 1j * eye.y - iris, 0.19 + 0.04 * size
    ball = 1 - (0.9 - 0.5 * lightness**2) * eye.within(radius - abs(places))
    ball *= 1 - 0.7 * eye.within(0.4 * radius - abs(places))
    ball += shadow * eye.within(0.025 - abs(places + 0.05j))  # a glint
    ball *= (1 - 0.5 * shadow * (1 - under_lid / 0.1).clip(0, 1)) * (1 - 1.3 * eye.x**2)
    return np.asarray(cv2.GaussianBlur(white * ball, (0, 0), 0.5 + 0.7 * softness))
