"""Photographs carry no truth of gaze, so the eyes of those who look at the camera are moved."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from facewire.training.generic.photo_labels import EYE_RADIUS_UNITS
from facewire.training.generic.stills import STILL_UNIT_PX, Still, resample

_LEAST_GLANCE, _MOST_GLANCE = (-0.42, -0.35), (0.42, 0.5)  # x and y of a unit vector
# How far the movement reaches from the iris, in face units. The corners stay, the upper lid goes
# with the eye, and the lower one goes a third of the way.
_ACROSS, _ABOVE, _BELOW = 0.115, 0.13, 0.065
_SIDEWAYS_DOWN = 0.07  # a sideways glance leaves both lids where they are
_REACH_PX = 24


def glance(rng: Generator, still: Still) -> Still:
    gaze = rng.uniform(_LEAST_GLANCE, _MOST_GLANCE).astype(np.float32)
    shift_px, image = gaze * np.float32(EYE_RADIUS_UNITS * STILL_UNIT_PX), still.image.copy()
    irises_px = still.irises_px + shift_px
    steps = np.arange(-_REACH_PX, _REACH_PX, dtype=np.float32)
    for iris_px in irises_px:
        places_px = np.dstack(np.meshgrid(steps, steps)) + iris_px.round()
        x, y = np.moveaxis(places_px - iris_px, 2, 0) / STILL_UNIT_PX
        across = np.exp(-((x / _ACROSS) ** 4))
        places_px[..., 0] -= shift_px[0] * across * np.exp(-((y / _SIDEWAYS_DOWN) ** 4))
        places_px[..., 1] -= (
            shift_px[1] * across * np.exp(-((y / np.where(y < 0, _ABOVE, _BELOW)) ** 2))
        )
        left, top = iris_px.round().astype(int) - _REACH_PX
        image[top : top + len(steps), left : left + len(steps)] = resample(image, places_px)
    return replace(still, image=image, irises_px=irises_px, gazes=np.array([gaze, gaze]))
