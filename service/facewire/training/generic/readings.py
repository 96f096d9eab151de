"""Examples for the reader: what it would sample of a located face, and what it should answer."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facewire.boosted.support import PLACE_FEATURES
from facewire.core.eyes import EYE_OUTPUTS, IRIS_UNITS, eye_middle
from facewire.core.locator import Locator
from facewire.core.reader import face_feature_count, features_of_eye, fill_face_features, view_of
from facewire.kernels import frozen
from facewire.mask.channels import PART_POINTS
from facewire.shapes.procrustes import Similarity
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.encounters import Encounters
from facewire.training.generic.glances import glance
from facewire.training.generic.material import Material
from facewire.training.generic.places import feature_mirror
from facewire.training.generic.stills import JAW, STILL_UNIT_PX, Still
from facewire.training.generic.truth import Truth
from facewire.training.generic.workers import seeded_map
from facewire.types import Features, Floats, Indices

_RENDER_EXAMPLES, _PHOTO_EXAMPLES = 2, 3  # from each
_COVERS, _ROUGH, _GLANCING = 0.4, 0.03, 0.75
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


def make_readings(rng: Generator, material: Material, locator: Locator, truth: Truth) -> Readings:
    stills, picks = material.renders + material.photos, cell_picks(locator)
    encounters, count = Encounters(material, locator), face_feature_count(picks, len(IBUG68))
    at_the_camera = truth.from_photo & (truth.gazes == 0).all(axis=(1, 2))

    def example(own: Generator, number: int) -> tuple[Any, ...] | None:
        still = replace(stills[number], gazes=truth.gazes[number])
        if at_the_camera[number] and own.random() < _GLANCING:
            still = glance(own, still)
        met = encounters.meet(own, still, _COVERS, _ROUGH)
        if met is None or met.error_units > _MOST_ERROR_UNITS:
            return None
        view, fit, features = view_of(met.frame, met.fit), met.fit, np.empty(count, np.int16)
        fill_face_features(features, picks, view, np.zeros((2, EYE_OUTPUTS), np.float32))
        irises_px = met.from_still(still.irises_px) @ (1, 1j)
        irises = (
            irises_px - [eye_middle(fit.points_px, eye) for eye in (0, 1)]
        ) / fit.placement.factor
        misses_px = np.linalg.norm(met.from_still.undo(fit.points_px) - still.points_px, axis=1)
        return (
            np.int32(number),
            features,
            np.array([features_of_eye(view, eye) for eye in (0, 1)]),
            np.c_[irises.real, irises.imag] / IRIS_UNITS,
            _upright(still.gazes, fit.placement.factor),
            (fit.yaw_deg, fit.pitch_deg),
            (met.clear * still.facing)[PART_POINTS].mean(axis=1),
            fit.clear[len(JAW) :].mean(),
            _lip_gap_units(still, fit.placement.factor),
            misses_px / STILL_UNIT_PX,
            met.error_units,
        )

    numbers = [*range(len(material.renders))] * _RENDER_EXAMPLES
    numbers += [*range(len(material.renders), len(stills))] * _PHOTO_EXAMPLES
    numbers += np.flatnonzero(at_the_camera).tolist() * _PHOTO_EXAMPLES
    return Readings(
        *map(_column, zip(*filter(None, seeded_map(rng, example, numbers)), strict=True))
    )


def _upright(gazes: Floats, factor: complex) -> Floats:
    """The roll is small, so a known x stays known though y is not."""
    turned = Similarity(factor / abs(factor), 0j).undo(np.nan_to_num(gazes))
    return np.where(np.isnan(gazes), gazes, turned)


def _lip_gap_units(still: Still, factor: complex) -> float:
    gap_px = complex(*np.diff(still.points_px[_LIPS], axis=0)[0])
    return (gap_px * factor.conjugate()).imag / abs(factor) / STILL_UNIT_PX


def _column(values: tuple[Any, ...]) -> NDArray[Any]:
    column = np.array(values)
    return column.astype(np.float32) if column.dtype.kind == "f" else column
