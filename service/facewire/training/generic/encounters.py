"""Stills as a tracker would meet them: perhaps covered, small, blurred or dim, and then located."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from facewire.core.frame import Frame
from facewire.core.locator import Fit, Locator
from facewire.core.model import FOLLOW_DRIFT
from facewire.shapes.procrustes import Similarity
from facewire.training.generic.material import Material
from facewire.training.generic.scenery import degrade
from facewire.training.generic.starts import Starts
from facewire.training.generic.stills import INNER, STILL_PX, STILL_UNIT_PX, Still
from facewire.training.generic.worn import obscure
from facewire.types import Floats, Gray

_FULL_SIZE, _DEGRADED, _CUT_OFF = 0.5, 0.6, 0.05  # shares of the encounters
_LEAST_ZOOM = 0.22


class Encounter(NamedTuple):
    frame: Frame
    fit: Fit
    from_still: Similarity
    clear: Floats
    error_units: float  # of the inner points that face the camera


class Encounters:
    def __init__(self, material: Material, locator: Locator) -> None:
        self._material, self._locator, self._starts = material, locator, Starts(material)

    def meet(self, rng: Generator, still: Still, covers: float, rough: float) -> Encounter | None:
        """`covers` scales how often a face is covered; `rough` is the share of far starts."""
        material, image, zoom = self._material, still.image, 1.0
        if rng.random() > _FULL_SIZE:
            side_px = round(STILL_PX * rng.uniform(_LEAST_ZOOM, 1))
            zoom = side_px / STILL_PX
            soft = cv2.GaussianBlur(image, (0, 0), 0.4 * STILL_PX / side_px)
            image = np.asarray(cv2.resize(soft, (side_px, side_px)))
        from_still = Similarity(zoom + 0j, (zoom - 1) / 2 * (1 + 1j))
        truth = from_still(still.points_px)
        image, clear = obscure(rng, image, truth, material.estimator, material.backdrops, covers)
        image = degrade(rng, image) if rng.random() < _DEGRADED else image
        if rng.random() < _CUT_OFF * covers:
            image, from_still = _cut_off(rng, image, from_still)
            truth = from_still(still.points_px)
            clear *= ((truth > -1) & (truth < image.shape[::-1])).all(axis=1)
        frame = Frame.still(image)
        fit = self._locator.locate(frame, self._starts.near(rng, truth, rough), rng.random() < 0.5)
        if fit and fit.drift > FOLLOW_DRIFT:
            fit = self._locator.locate(frame, fit.points_px, fit.mirrored)
        if fit is None:
            return None
        misses_px = np.linalg.norm(fit.points_px - truth, axis=1)[INNER]
        error_px = np.average(misses_px, weights=0.1 + (still.facing * clear)[INNER])
        return Encounter(
            frame, fit, from_still, clear * still.clear, float(error_px / zoom / STILL_UNIT_PX)
        )


def _cut_off(rng: Generator, image: Gray, from_still: Similarity) -> tuple[Gray, Similarity]:
    cuts = np.zeros((2, 2), int)
    cuts[tuple(rng.integers(2, size=2))] = len(image) * rng.uniform(0.25, 0.47)
    (top, bottom), (left, right) = cuts.tolist()
    part = image[top : len(image) - bottom, left : len(image) - right]
    return part, Similarity(from_still.factor, from_still.shift - complex(left, top))
