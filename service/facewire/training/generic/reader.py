"""Learning the reader, from photographs and renders together: each cures the other's faults."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from facewire.boosted.network import Network
from facewire.core.eyes import BLINK, EYE_OUTPUTS, GAZE_X, GAZE_Y, IRIS_UNITS, IRIS_X, IRIS_Y
from facewire.core.reader import (
    EYE_GAIN,
    FACE_OUTPUTS,
    GAP_UNITS,
    LIP_GAP,
    LOG_ERROR,
    MOST_EYE_OUTPUT,
)
from facewire.mask.channels import (
    CHANNEL_MIRROR,
    CHANNEL_PARTS,
    CHANNELS,
    EYE_PARTS,
    select_channels,
)
from facewire.training.generic.heads import Heads
from facewire.training.generic.material import Material
from facewire.training.generic.photo_labels import calibrated_expressions, estimated_gazes
from facewire.training.generic.readings import Readings
from facewire.training.generic.stills import MIRROR
from facewire.training.learners.network import Layout, fit_network, outputs_of
from facewire.training.learners.ridge import Mirror
from facewire.types import Flags, Floats, Indices

EYE_LAYOUT = Layout(waist=48, units=96, corrections=2, steps=30_000, rate=3e-3, decay=0.1)
FACE_LAYOUT = Layout(
    waist=80, units=128, corrections=1, steps=16_000, rate=2e-3, decay=0.3, dropout=0.2
)
_LIDS = np.array(
    [
        [CHANNELS.index(name + side) for name in ("eyeBlink", "eyeSquint", "eyeWide")]
        for side in ("Right", "Left")
    ]
)
_ACTIVE, _ACTIVE_WEIGHT = 0.25, 3.0  # movements are rare; without this, reading them weak would pay
_COVERED_WEIGHT = 0.3  # of the 0 that a covered channel should read
_PHOTO_GAZE_WEIGHT = 0.3
_TURNED_DEG, _TURNED_CHANCE = (
    50.0,
    0.3,
)  # faces turned this far show little, so they come less often


class Truth(NamedTuple):
    """For each still of the renders, and then of the photographs."""

    expressions: Floats
    gazes: Floats
    from_photo: Flags
    people: Indices


def truth_of(material: Material, heads: Heads) -> Truth:
    renders, photos = material.renders, [it.photo for it in material.photos if it.photo]
    expressions = np.r_[[it.expression for it in renders], calibrated_expressions(photos)]
    expressions[:, select_channels("eyeLook")] = 0
    gazes = estimated_gazes(photos, heads.mean_cm[heads.landmarks])[:, None].repeat(2, axis=1)
    people = np.r_[[it.sitter for it in renders], renders[-1].sitter + 1 + np.arange(len(photos))]
    from_photo = np.arange(len(people)) >= len(renders)
    return Truth(expressions, np.r_[[it.gazes for it in renders], gazes], from_photo, people)


def fit_eye_reader(rng: Generator, readings: Readings, truth: Truth, effort: float) -> Network:
    gazes = truth.gazes[readings.stills] @ (1, 1j) * np.exp(-1j * readings.rolls_rad[:, None])
    lids = truth.expressions[readings.stills][:, _LIDS]
    wanted = np.dstack([readings.irises, gazes.real, gazes.imag, lids]).astype(np.float32)
    wanted[:, 1, [IRIS_X, GAZE_X]] *= -1
    weights, from_photo = np.ones_like(wanted), truth.from_photo[readings.stills]
    weights[..., :BLINK] = (1.1 - lids[..., :1]) ** 2  # a shut eye shows little of where it looks
    weights[..., [GAZE_X, GAZE_Y]] *= np.where(from_photo, _PHOTO_GAZE_WEIGHT, 1)[:, None, None]
    weights[..., BLINK:] = np.where(lids > _ACTIVE, _ACTIVE_WEIGHT, 1) / 4

    def slopes(outputs: Floats, targets: Floats) -> Floats:
        misses = outputs - targets[:, :EYE_OUTPUTS]
        misses[:, :BLINK] /= np.hypot(misses[:, :BLINK] / 0.1, 1)  # a wrong label pulls no harder
        misses[:, BLINK:] = _clipped_misses(outputs[:, BLINK:], targets[:, BLINK:EYE_OUTPUTS])
        return np.asarray(misses * targets[:, EYE_OUTPUTS:])

    chances = (readings.parts_seen[:, EYE_PARTS] > 0.6) * _chances(readings, from_photo)[:, None]
    features = readings.eye_features.reshape(chances.size, -1)
    targets = _with_weights(wanted, weights).reshape(chances.size, -1)
    return fit_network(
        rng, features, targets, slopes, EYE_OUTPUTS, EYE_LAYOUT.scaled(effort), chances.ravel()
    )


def add_eyes(readings: Readings, eye: Network, picks: Indices) -> Floats:
    """Put what the eyes say among the face's features. Answers the irises' error in face units."""
    count, first = len(readings.stills), picks.shape[1] + 2 * len(MIRROR) + 2
    said = outputs_of(eye, readings.eye_features.reshape(2 * count, -1)).reshape(count, 2, -1)
    own = said.clip(-MOST_EYE_OUTPUT, MOST_EYE_OUTPUT).reshape(count, -1)
    readings.face_features[:, first : first + 2 * EYE_OUTPUTS] = EYE_GAIN * own
    said[:, 1, IRIS_X] *= -1
    misses = np.linalg.norm(said[..., [IRIS_X, IRIS_Y]] - readings.irises, axis=2)
    return np.asarray(misses.mean(axis=1) * IRIS_UNITS)


def face_targets(readings: Readings, truth: Truth) -> Floats:
    """Each output, and then its weight."""
    levels = truth.expressions[readings.stills]
    seen = readings.parts_seen[:, CHANNEL_PARTS].max(axis=2)
    weights = np.where(levels > _ACTIVE, _ACTIVE_WEIGHT, 1) * (seen > 0.6) + _COVERED_WEIGHT * (
        seen < 0.3
    )
    wanted = np.c_[
        levels * (seen > 0.6),
        readings.lip_gaps_units / GAP_UNITS,
        np.log(100 * readings.errors_units),
    ]
    lips_seen = seen[:, CHANNELS.index("jawOpen")] > 0.6
    return _with_weights(wanted, np.c_[weights, 4 * lips_seen, np.full(len(seen), 0.5)])


def fit_face_reader(
    rng: Generator, readings: Readings, truth: Truth, picks: Indices, effort: float
) -> Network:
    def slopes(outputs: Floats, targets: Floats) -> Floats:
        misses = outputs - targets[:, :FACE_OUTPUTS]
        misses[:, :LIP_GAP] = _clipped_misses(outputs[:, :LIP_GAP], targets[:, :LIP_GAP])
        return np.asarray(misses * targets[:, FACE_OUTPUTS:])

    order = np.r_[CHANNEL_MIRROR, LIP_GAP, LOG_ERROR]
    features, targets = readings.face_features, face_targets(readings, truth)
    mirrors = (
        face_mirror(picks, features.shape[1]),
        Mirror.reordering(np.r_[order, FACE_OUTPUTS + order]),
    )
    chances, layout = (
        _chances(readings, truth.from_photo[readings.stills]),
        FACE_LAYOUT.scaled(effort),
    )
    return fit_network(rng, features, targets, slopes, FACE_OUTPUTS, layout, chances, mirrors)


def face_mirror(picks: Indices, count: int) -> Mirror:
    cells = np.searchsorted(picks[0], picks[1])
    shape = len(cells) + (2 * MIRROR[:, None] + (0, 1)).ravel()
    first = len(cells) + len(shape) + 2
    eyes = first + np.roll(np.arange(2 * EYE_OUTPUTS), EYE_OUTPUTS)
    mirror = Mirror.reordering(
        np.r_[cells, shape, first - 2, first - 1, eyes, first + len(eyes) : count]
    )
    mirror.signs[len(cells) : first - 2 : 2] = -1
    return mirror


def _clipped_misses(outputs: Floats, wanted: Floats) -> Floats:
    """Results are cut to 0 to 1, so going past the end that is wanted is no miss."""
    misses = outputs - wanted
    return np.where(((wanted <= 0) & (misses < 0)) | ((wanted >= 1) & (misses > 0)), 0, misses)


def _with_weights(wanted: Floats, weights: Floats) -> Floats:
    """What is not known weighs nothing."""
    known = ~np.isnan(wanted) & ~np.isnan(weights)
    return np.concatenate(
        [np.where(known, it, 0) for it in (wanted, weights)], axis=-1, dtype=np.float32
    )


def _chances(readings: Readings, from_photo: Flags) -> Floats:
    chances = np.where(np.abs(readings.poses_deg).max(axis=1) > _TURNED_DEG, _TURNED_CHANCE, 1)
    return np.asarray(chances, np.float32)
