"""Reading a located face from one picture: eyes, expression, quality and who it is."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from facewire.boosted.channels import FEATURE_ONE
from facewire.boosted.network import Network, evaluate
from facewire.boosted.support import padded
from facewire.checks import require_below, require_shape
from facewire.core import eyes
from facewire.core.eyes import BLINK, EYE_OUTPUTS, GAZE_X, GAZE_Y, IRIS_UNITS, IRIS_X, IRIS_Y
from facewire.core.frame import Frame
from facewire.core.locator import Fit
from facewire.held import Held, hold
from facewire.kernels import clamp, frozen, kernel
from facewire.mask.channels import CHANNELS
from facewire.shapes.procrustes import put_place, untransform
from facewire.types import Features, Floats, Indices, Points

# What the face's network answers after the channels: the gap between the lips in GAP_UNITS, and
# the logarithm of the error to expect of points and irises, in percent of the face unit.
LIP_GAP, LOG_ERROR = len(CHANNELS), len(CHANNELS) + 1
FACE_OUTPUTS = len(CHANNELS) + 2
GAP_UNITS = 0.2
_CHANNEL_COUNT = len(CHANNELS)
_KNEE = 0.08  # how gently a channel leaves 0
_NOISE, _USUAL_ERROR_PERCENT = 0.08, 1.1  # of a channel at rest, where the points err this much
_DOUBTS = np.where(np.char.startswith(CHANNELS, "eyeBlink"), 0, _NOISE)  # blinks are scaled apart
_SHAPE_GAIN, EYE_GAIN = 4 * FEATURE_ONE, 2 * FEATURE_ONE
MOST_EYE_OUTPUT = 1.5
_SIZE_AND_CONTRAST = 2
_LAST_FEATURES = _SIZE_AND_CONTRAST + 2 * EYE_OUTPUTS
# Past this face unit and this contrast, more makes no difference.
_AMPLE_UNIT_PX, _AMPLE_CONTRAST = 80.0, 12.0


class Reading(NamedTuple):
    """The eyes come with the subject's right first."""

    levels: Floats  # the face network's outputs; the eyeLook channels are 0, as they need the pose
    irises_px: Points
    gazes: Floats  # (2, 3): x and y of a unit vector against the line of sight, and how shut
    features: Features


_NONE = np.zeros((0, 0), np.float32)
NO_READING = Reading(_NONE.ravel(), _NONE, _NONE, np.zeros(0, np.int16))


@dataclass(frozen=True, eq=False)
class Reader:
    eye: Network
    face: Network
    identity: Network
    picks: Indices  # (2, cells): the locator's features that are read, and the same in a mirror

    def check(self, feature_count: int, point_count: int) -> None:
        require_shape(self.picks, 2, None)
        require_below(self.picks, feature_count)
        count = padded(self.picks.shape[1] + 2 * point_count + _LAST_FEATURES)
        self.eye.check(eyes.EYE_FEATURES, EYE_OUTPUTS)
        self.face.check(count, FACE_OUTPUTS)
        self.identity.check(count, self.identity.last.shape[-1])

    @cached_property
    def held(self) -> "HeldReader":
        return hold(frozen(_Parts(self.eye, self.face, self.identity, self.picks)))


class _Parts(NamedTuple):
    eye: Network
    face: Network
    identity: Network
    picks: Indices


HeldReader = Held[_Parts]


@kernel
def read(reader: HeldReader, frame: Frame, fit: Fit) -> Reading:
    parts = reader.value
    outputs, factor = np.empty((2, EYE_OUTPUTS), np.float32), fit.placement.factor
    irises_px, gazes = np.empty((2, 2), np.float32), np.empty((2, 3), np.float32)
    for eye in range(2):
        own, side = evaluate(parts.eye, eyes.eye_features(frame, fit, eye)), -1 if eye else 1
        for i in range(EYE_OUTPUTS):
            outputs[eye, i] = own[i]
        iris = complex(side * own[IRIS_X], own[IRIS_Y]) * IRIS_UNITS
        put_place(irises_px, eye, iris * factor + eyes.eye_middle(fit.points_px, eye))
        put_place(gazes, eye, complex(side * own[GAZE_X], own[GAZE_Y]) * factor * (1 / abs(factor)))
        gazes[eye, 2] = clamp(own[BLINK], 0, 1)
    features = face_features(parts.picks, frame, fit, outputs)
    levels = evaluate(parts.face, features)
    noisiness = clamp(math.exp(levels[LOG_ERROR]) / _USUAL_ERROR_PERCENT, 1, 3)
    for i in range(_CHANNEL_COUNT):
        levels[i] = _level(levels[i], _DOUBTS[i] * noisiness)
    return Reading(levels, irises_px, gazes, features)


@kernel
def _level(said: float, doubt: float) -> float:
    """From 0 to 1. What may be noise fades out, but keeps its order."""
    return clamp(_KNEE * math.log1p(math.exp(min(said - doubt, 2) / _KNEE)) / (1 - doubt), 0, 1)


def first_eye_feature(picks: Indices, point_count: int) -> int:
    """Where `face_features` puts what the eyes say."""
    return int(picks.shape[1]) + 2 * point_count + _SIZE_AND_CONTRAST


@kernel
def face_features(picks: Indices, frame: Frame, fit: Fit, eye_outputs: Floats) -> Features:
    """Cells, the upright shape, the face's size and contrast, and what each eye says."""
    order, sampled = picks[1 if fit.mirrored else 0], fit.features
    features = np.zeros(padded(len(order) + fit.points_px.size + _LAST_FEATURES), np.int16)
    for i in range(len(order)):
        features[i] = sampled[np.uint32(order[i])]
    factor, at = fit.placement.factor, len(order)
    shape = untransform(fit.points_px, factor * (1 / _SHAPE_GAIN), fit.placement.shift)
    for point in range(len(shape)):
        features[at], features[at + 1] = shape[point, 0], shape[point, 1]
        at += 2
    unit_px = abs(factor * frame.to_image.factor)
    features[at] = FEATURE_ONE * math.log(clamp(unit_px / _AMPLE_UNIT_PX, 0.01, 1))
    features[at + 1] = FEATURE_ONE * math.log(clamp(fit.contrast / _AMPLE_CONTRAST, 0.01, 1))
    at += _SIZE_AND_CONTRAST
    for i in range(2 * EYE_OUTPUTS):
        output = eye_outputs[i // EYE_OUTPUTS, i % EYE_OUTPUTS]
        features[at + i] = EYE_GAIN * clamp(output, -MOST_EYE_OUTPUT, MOST_EYE_OUTPUT)
    return features
