"""Examples for the reader: what it would sample of a located face, and what it should answer."""

from dataclasses import dataclass, fields, replace
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.random import Generator

from facewire.boosted.support import PLACE_FEATURES
from facewire.core.eyes import EYE_OUTPUTS, IRIS_UNITS, eye_features, eye_middle
from facewire.core.locator import Locator
from facewire.core.reader import face_features
from facewire.kernels import frozen
from facewire.mask.channels import CHANNELS, PART_POINTS, select_channels
from facewire.shapes.procrustes import Similarity
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.blinks import blink, can_blink, random_closures
from facewire.training.generic.encounters import Encounters
from facewire.training.generic.glances import glance
from facewire.training.generic.material import Material
from facewire.training.generic.places import feature_mirror
from facewire.training.generic.puppetry import Puppeteer
from facewire.training.generic.stares import stare
from facewire.training.generic.stills import JAW, STILL_UNIT_PX, Still
from facewire.training.generic.truth import Truth
from facewire.training.generic.workers import columns, seeded_stream
from facewire.types import Features, Floats, Indices

_RENDER_EXAMPLES, _PHOTO_EXAMPLES = 2, 4  # from each
_COVERS, _ROUGH = 0.4, 0.03
_STARING, _GLANCING, _BLINKING, _GESTURING = 0.2, 0.8, 0.17, 0.55  # of the photographs that can
_MOST_DROOP = 1.0  # of the lids, for each unit of a look down: that is no blink
_WIDE = select_channels("eyeWide")
_LIPS = IBUG68.select("mouth_upper_middle", "mouth_lower_middle")
_MOST_ERROR_UNITS = 0.15


@dataclass(frozen=True, eq=False)
class Readings:
    """A row for each example. Eyes come with the right first, on an upright face."""

    stills: Indices  # into the material's renders, and then its photographs
    face_features: Features  # what the eyes say is still 0
    eye_features: Features
    irises: Floats  # in IRIS_UNITS from the middle of each eye's corners
    gazes: Floats  # x and y of unit vectors; NaN where unknown
    closures: Floats  # of lids that were drawn down; NaN for the others
    gestures: Floats  # that were warped into a photograph
    poses_deg: Floats
    parts_seen: Floats
    clear: Floats  # the share of the inner points that the locator found clear
    lip_gaps_units: Floats
    misses_units: Floats  # (examples, points)
    errors_units: Floats


def cell_picks(locator: Locator) -> Indices:
    """The last level's cells but those on the jaw line, as they lie and as they lie in a mirror."""
    support = locator.hierarchy.levels[-1].support
    inner = np.flatnonzero(~np.isin(support.ends[:, 0], np.delete(JAW, len(JAW) // 2)))
    picks = (inner[:, None] * PLACE_FEATURES + np.arange(PLACE_FEATURES)).ravel()
    return frozen(np.array([picks, feature_mirror(support).order[picks]], np.int32))


def make_readings(
    rng: Generator, material: Material, locator: Locator, truth: Truth, puppeteer: Puppeteer
) -> Readings:
    stills, picks = material.renders + material.photos, cell_picks(locator)
    encounters = Encounters(material, locator)
    at_the_camera = truth.from_photo & (truth.gazes == 0).all(axis=(1, 2))

    def example(own: Generator, number: int) -> dict[str, Any] | None:
        still = replace(stills[number], gazes=truth.gazes[number])
        still, closures, gesture = _acted(own, still, puppeteer, truth.expressions[number])
        met = encounters.meet(own, still, _COVERS, _ROUGH)
        if met is None or met.error_units > _MOST_ERROR_UNITS:
            return None
        frame, fit = met.frame, met.fit
        irises_px = met.from_still(still.irises_px) @ (1, 1j)
        irises = (
            irises_px - [eye_middle(fit.points_px, eye) for eye in (0, 1)]
        ) / fit.placement.factor
        misses_px = np.linalg.norm(met.from_still.undo(fit.points_px) - still.points_px, axis=1)
        unsaid = np.zeros((2, EYE_OUTPUTS), np.float32)
        return {
            "stills": np.int32(number),
            "face_features": face_features(picks, frame, fit, unsaid),
            "eye_features": np.array([eye_features(frame, fit, eye) for eye in (0, 1)]),
            "irises": np.c_[irises.real, irises.imag] / IRIS_UNITS,
            "gazes": _upright(still.gazes, fit.placement.factor),
            "closures": closures,
            "gestures": gesture,
            "poses_deg": (fit.yaw_deg, fit.pitch_deg),
            "parts_seen": (met.clear * still.facing)[PART_POINTS].mean(axis=1),
            "clear": fit.clear[len(JAW) :].mean(),
            "lip_gaps_units": _lip_gap_units(still, fit.placement.factor),
            "misses_units": misses_px / STILL_UNIT_PX,
            "errors_units": met.error_units,
        }

    numbers = [*range(len(material.renders))] * _RENDER_EXAMPLES
    numbers += [*range(len(material.renders), len(stills))] * _PHOTO_EXAMPLES
    numbers += np.flatnonzero(at_the_camera).tolist() * _PHOTO_EXAMPLES
    rows = filter(None, seeded_stream(rng, example, numbers))
    in_order = itemgetter(*(field.name for field in fields(Readings)))
    return Readings(*columns(map(in_order, rows), len(numbers)))


def _acted(
    rng: Generator, still: Still, puppeteer: Puppeteer, levels: Floats
) -> tuple[Still, Floats, Floats]:
    """A photograph may be made to do more than it did. Also answers its closures and gesture."""
    closures, gesture = np.full(2, np.nan, np.float32), np.zeros(len(CHANNELS), np.float32)
    if not (photo := still.photo):
        return still, closures, gesture
    at_the_camera, drooping = not still.gazes.any(), 0.0
    if at_the_camera and rng.random() < _STARING:
        gesture[_WIDE], closures[:] = rng.uniform(0.1, 1), 0
        return stare(rng, still, float(gesture[_WIDE[0]])), closures, gesture
    if at_the_camera and rng.random() < _GLANCING:
        still = glance(rng, still)
        drooping = rng.uniform(0, _MOST_DROOP) * max(still.gazes[0, 1], 0)
    if rng.random() < _GESTURING:
        gesture = puppeteer.gesture(rng, photo, levels)
        still = puppeteer.moved(rng, still, photo, gesture) if gesture.any() else still
    if can_blink(photo) and rng.random() < _BLINKING:
        closures = random_closures(rng)
    if (drawn := np.nan_to_num(closures) * (1 - drooping) + drooping).any():
        image, points_px = blink(rng, still.image, still.points_px, drawn)
        still = replace(still, image=image, points_px=points_px)
    return still, closures, gesture


def _upright(gazes: Floats, factor: complex) -> Floats:
    """The roll is small, so a known x stays known though y is not."""
    turned = Similarity(factor / abs(factor), 0j).undo(np.nan_to_num(gazes))
    return np.where(np.isnan(gazes), gazes, turned)


def _lip_gap_units(still: Still, factor: complex) -> float:
    gap_px = complex(*np.diff(still.points_px[_LIPS], axis=0)[0])
    return (gap_px * factor.conjugate()).imag / abs(factor) / STILL_UNIT_PX
