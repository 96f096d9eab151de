"""Learning the reader, from photographs and renders together: each cures the other's faults."""

import numpy as np
from numpy.random import Generator

from facewire.boosted.network import Network
from facewire.core.eyes import BLINK, EYE_OUTPUTS, GAZE_X, GAZE_Y, IRIS_X
from facewire.core.reader import (
    EYE_GAIN,
    FACE_OUTPUTS,
    GAP_UNITS,
    LIP_GAP,
    LOG_ERROR,
    MOST_EYE_OUTPUT,
    first_eye_feature,
)
from facewire.kernels import frozen
from facewire.mask.channels import (
    CHANNEL_MIRROR,
    CHANNEL_PARTS,
    CHANNELS,
    EYE_PARTS,
    select_channels,
)
from facewire.training.generic.readings import Readings
from facewire.training.generic.stills import MIRROR
from facewire.training.generic.truth import LOOKS_SHUT, Truth
from facewire.training.learners.network import Layout, fit_network, outputs_of
from facewire.training.learners.ridge import Mirror
from facewire.types import Features, Flags, Floats, Indices

EYE_LAYOUT = Layout(waist=48, units=96, corrections=2, steps=21_000, rate=3e-3, decay=0.1)
FACE_LAYOUT = Layout(
    waist=72, units=128, corrections=1, steps=14_000, decay=0.15, dropout=0.12, plain=0.3
)
_LIDS = np.array(
    [
        [CHANNELS.index(name + side) for name in ("eyeBlink", "eyeSquint", "eyeWide")]
        for side in ("Right", "Left")
    ]
)
_ACTIVE, _ACTIVE_WEIGHT = 0.25, 2.6  # movements are rare; without this, reading them weak would pay
_WARPED_WEIGHT = 1.4
_COMMON_SHARE, _RAREST_SHARE, _RARITY_POWER = 0.06, 0.004, 0.7  # of examples that show a movement
_SHUT, _SHUT_WEIGHT = 0.8, 4.0  # shut eyes are rarer still, and must read as shut in full
_COVERED_WEIGHT = 0.3  # of the 0 that a covered channel should read
# The labelling model's idea of these is far from the heads', so the renders have most of the say.
_POORLY_LABELLED = select_channels("mouthPress", "mouthDimple", "mouthShrug", "mouthStretch")
_POOR_WEIGHT = 0.35
# Photographs hold thousands of real smiles, which move the lips less than the heads' do.
_WELL_LABELLED, _WELL_WEIGHT = select_channels("mouthSmile"), 5.0
_PHOTO_GAZE_WEIGHT = 0.7
_BOWED_DEG, _BOWED_CLOSURE = -22.0, 0.35
_JAW_OPEN = CHANNELS.index("jawOpen")
# Faces turned this far show little, so they come less often.
_TURNED_DEG, _TURNED_CHANCE = 50.0, 0.3


def fit_eye_reader(rng: Generator, readings: Readings, truth: Truth, effort: float) -> Network:
    lids = _levels(readings, truth)[:, _LIDS]
    wanted = np.dstack([readings.irises, readings.gazes, lids]).astype(np.float32)
    wanted[:, 1, [IRIS_X, GAZE_X]] *= -1
    weights, from_photo = np.ones_like(wanted), truth.from_photo[readings.stills]
    # A shut eye shows little of where it looks.
    weights[..., :BLINK] = (1.1 - np.nan_to_num(lids[..., :1], nan=0.4)) ** 2
    weights[..., [GAZE_X, GAZE_Y]] *= np.where(from_photo, _PHOTO_GAZE_WEIGHT, 1)[:, None, None]
    weights[..., BLINK:] = np.where(lids > _ACTIVE, _ACTIVE_WEIGHT, 1) / 4
    weights[..., BLINK] *= np.where(lids[..., 0] > _SHUT, _SHUT_WEIGHT, 1)

    def slopes(outputs: Floats, targets: Floats) -> Floats:
        misses = outputs - targets[:, :EYE_OUTPUTS]
        misses[:, :BLINK] /= np.hypot(misses[:, :BLINK] / 0.1, 1)  # a wrong label pulls no harder
        misses[:, BLINK:] = _clipped_misses(outputs[:, BLINK:], targets[:, BLINK:EYE_OUTPUTS])
        return np.asarray(misses * targets[:, EYE_OUTPUTS:])

    chances = (readings.parts_seen[:, EYE_PARTS] > 0.6) * _chances(readings)[:, None]
    features = readings.eye_features.reshape(chances.size, -1)
    targets = _with_weights(wanted, weights).reshape(chances.size, -1)
    return fit_network(
        rng, features, targets, slopes, EYE_OUTPUTS, EYE_LAYOUT.scaled(effort), chances.ravel()
    )


def add_eyes(readings: Readings, eye: Network, picks: Indices) -> None:
    """Put what the eyes say among the face's features."""
    count, first = len(readings.stills), first_eye_feature(picks, len(MIRROR))
    said = outputs_of(eye, readings.eye_features.reshape(2 * count, -1)).reshape(count, 2, -1)
    own = said.clip(-MOST_EYE_OUTPUT, MOST_EYE_OUTPUT).reshape(count, -1)
    readings.face_features[:, first : first + 2 * EYE_OUTPUTS] = EYE_GAIN * own


def face_targets(readings: Readings, truth: Truth) -> Floats:
    """Each output, and then its weight."""
    levels = _levels(readings, truth)
    seen = readings.parts_seen[:, CHANNEL_PARTS].max(axis=2)
    # A warped movement is fainter than a real one, and would make faces at rest read as moving.
    active = np.where(readings.gestures > 0, _WARPED_WEIGHT, _ACTIVE_WEIGHT)
    active *= _rarities((levels > _ACTIVE) & (seen > 0.6))
    weights = np.where(levels > _ACTIVE, active, 1) * (seen > 0.6) + _COVERED_WEIGHT * (seen < 0.3)
    weights[:, _LIDS[:, 0]] *= np.where(levels[:, _LIDS[:, 0]] > _SHUT, _SHUT_WEIGHT, 1)
    weights[np.ix_(truth.from_photo[readings.stills], _WELL_LABELLED)] *= _WELL_WEIGHT
    weights[np.ix_(truth.from_photo[readings.stills], _POORLY_LABELLED)] *= _POOR_WEIGHT
    wanted = np.c_[
        levels * (seen > 0.6),
        readings.lip_gaps_units / GAP_UNITS,
        np.log(100 * readings.errors_units),
    ]
    lips_seen = seen[:, _JAW_OPEN] > 0.6
    return _with_weights(wanted, np.c_[weights, 4 * lips_seen, np.full(len(seen), 0.5)])


def _rarities(shown: Flags) -> Floats:
    """A weight for each channel, so that the rarest movements are not simply left unread."""
    shares = shown.mean(axis=0).clip(_RAREST_SHARE)
    shares = (shares + shares[CHANNEL_MIRROR]) / 2
    return np.asarray(((_COMMON_SHARE / shares) ** _RARITY_POWER).clip(1))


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
    real, layout = truth.from_photo[readings.stills], FACE_LAYOUT.scaled(effort)
    chances = _chances(readings)
    network = fit_network(rng, features, targets, slopes, FACE_OUTPUTS, layout, chances, mirrors)
    return _with_full_blinks(network, features, targets, real)


def _with_full_blinks(
    network: Network, features: Features, targets: Floats, real: Flags
) -> Network:
    """Regression hedges, but an avatar's eyes must close: most really shut ones should read 1."""
    blinks, last = _LIDS[:, 0], network.last.copy()
    closures = real * targets[:, blinks].min(axis=1)
    shut = closures == closures.max()
    last[:, blinks] /= np.quantile(outputs_of(network, features[shut])[:, blinks], 0.3).clip(0.6, 1)
    return frozen(network._replace(last=last))


def _levels(readings: Readings, truth: Truth) -> Floats:
    levels, drawn = truth.expressions[readings.stills], ~np.isnan(readings.closures[:, 0])
    # Seen from above, lids hide open eyes too. So the labelling model's "perhaps shut" is more
    # often a look down.
    bowed = truth.from_photo[readings.stills] & (readings.poses_deg[:, 1] < _BOWED_DEG)
    lids = np.ix_(bowed & ~np.isnan(levels[:, _JAW_OPEN]), _LIDS[:, 0])
    levels[lids] = np.nan_to_num(levels[lids], nan=_BOWED_CLOSURE)
    levels = np.where(readings.gestures > 0, readings.gestures, levels)
    levels[np.ix_(drawn, _LIDS[:, 0])] = (readings.closures[drawn] / LOOKS_SHUT).clip(0, 1)
    levels[np.ix_(drawn, _LIDS[:, 2])] *= readings.closures[drawn] == 0
    return np.asarray(levels)


def face_mirror(picks: Indices, count: int) -> Mirror:
    cells = np.searchsorted(picks[0], picks[1])
    shape = len(cells) + (2 * MIRROR[:, None] + (0, 1)).ravel()
    first = first_eye_feature(picks, len(MIRROR))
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


def _chances(readings: Readings) -> Floats:
    chances = np.where(np.abs(readings.poses_deg).max(axis=1) > _TURNED_DEG, _TURNED_CHANCE, 1)
    return np.asarray(chances, np.float32)
