"""Reading a located face from one picture: eyes, expression, quality and who it is."""

import math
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
from facewire.kernels import clamp, kernel
from facewire.mask.channels import CHANNELS
from facewire.shapes.procrustes import transform
from facewire.types import Features, Floats, Indices, Points

# What the face's network answers after the channels: the gap between the lips in GAP_UNITS, and
# the logarithm of the error to expect of points and irises, in percent of the face unit.
LIP_GAP, LOG_ERROR = len(CHANNELS), len(CHANNELS) + 1
FACE_OUTPUTS = len(CHANNELS) + 2
GAP_UNITS = 0.2
_CHANNEL_COUNT = len(CHANNELS)
_SHAPE_GAIN, EYE_GAIN = 4 * FEATURE_ONE, 2 * FEATURE_ONE
MOST_EYE_OUTPUT = 1.5
# Past this face unit and this contrast, more makes no difference.
_AMPLE_UNIT_PX, _AMPLE_CONTRAST = 80.0, 12.0


class Reading(NamedTuple):
    """The eyes come with the subject's right first."""

    levels: Floats  # the face network's outputs; the eyeLook channels are 0, as they need the pose
    irises_px: Points
    gazes: Floats  # (2, 3): x and y of a unit vector against the line of sight, and how shut
    features: Features


class Reader(NamedTuple):
    eye: Network
    face: Network
    identity: Network
    picks: Indices  # (2, cells): the locator's features that are read, and the same in a mirror

    def check(self, feature_count: int, point_count: int) -> None:
        require_shape(self.picks, 2, None)
        require_below(self.picks, feature_count)
        count = face_feature_count(self.picks, point_count)
        self.eye.check(eyes.EYE_FEATURES, EYE_OUTPUTS)
        self.face.check(count, FACE_OUTPUTS)
        self.identity.check(count, self.identity.last.shape[-1])

    def read(self, frame: Frame, fit: Fit) -> Reading:
        reading = Reading(
            levels=np.empty(FACE_OUTPUTS, np.float32),
            irises_px=np.empty((2, 2), np.float32),
            gazes=np.empty((2, 3), np.float32),
            features=np.empty(self.face.weights.shape[1], np.int16),
        )
        _read(self.eye, self.face, self.picks, frame, fit, reading)
        return reading

    def signature(self, reading: Reading) -> Floats:
        """A unit vector; those of one person point much the same way."""
        signature = np.empty(self.identity.last.shape[1], np.float32)
        _sign(self.identity, reading.features, signature)
        return signature


def face_feature_count(picks: Indices, point_count: int) -> int:
    return padded(picks.shape[1] + 2 * point_count + 2 * EYE_OUTPUTS + 2)


@kernel
def _read(
    eye: Network, face: Network, picks: Indices, frame: Frame, fit: Fit, reading: Reading
) -> None:
    outputs, factor = np.empty((2, EYE_OUTPUTS), np.float32), fit.placement.factor
    for n in range(2):
        own, side = evaluate(eye, features_of_eye(frame, fit, n)), -1 if n else 1
        for i in range(EYE_OUTPUTS):
            outputs[n, i] = own[i]
        iris = complex(side * own[IRIS_X], own[IRIS_Y]) * IRIS_UNITS * factor
        iris += eyes.eye_middle(fit.points_px, n)
        gaze = complex(side * own[GAZE_X], own[GAZE_Y]) * factor * (1 / abs(factor))
        reading.irises_px[n, 0], reading.irises_px[n, 1] = iris.real, iris.imag
        reading.gazes[n, 0], reading.gazes[n, 1] = gaze.real, gaze.imag
        reading.gazes[n, 2] = clamp(own[BLINK], 0, 1)
    fill_face_features(reading.features, picks, frame, fit, outputs)
    levels = evaluate(face, reading.features)
    for i in range(FACE_OUTPUTS):
        reading.levels[i] = clamp(levels[i], 0, 1) if i < _CHANNEL_COUNT else levels[i]


@kernel
def features_of_eye(frame: Frame, fit: Fit, eye: int) -> Features:
    factor, shift = frame.to_image
    points_px, face_factor = transform(fit.points_px, factor, shift), factor * fit.placement.factor
    return eyes.eye_features(frame.pixels, points_px, eye, face_factor, fit.yaw_deg, fit.pitch_deg)


@kernel
def fill_face_features(
    features: Features, picks: Indices, frame: Frame, fit: Fit, eye_outputs: Floats
) -> None:
    """Cells, the upright shape, the face's size and contrast, and what each eye says."""
    order, sampled, (factor, shift) = picks[1 if fit.mirrored else 0], fit.features, fit.placement
    for i in range(len(order)):
        features[i] = sampled[np.uint32(order[i])]
    gain = _SHAPE_GAIN / factor
    shape, rest = transform(fit.points_px, gain, -shift * gain).ravel(), features[len(order) :]
    rest[:] = 0
    for i in range(len(shape)):
        rest[i] = np.int16(shape[i])
    unit_px, rest = abs(factor * frame.to_image.factor), rest[len(shape) :]
    rest[0] = FEATURE_ONE * math.log(min(unit_px / _AMPLE_UNIT_PX, 1))
    rest[1] = FEATURE_ONE * math.log(clamp(fit.contrast / _AMPLE_CONTRAST, 0.01, 1))
    for i, output in enumerate(eye_outputs.ravel()):
        rest[2 + i] = EYE_GAIN * clamp(float(output), -MOST_EYE_OUTPUT, MOST_EYE_OUTPUT)


@kernel
def _sign(identity: Network, features: Features, signature: Floats) -> None:
    outputs, power = evaluate(identity, features), 1e-12
    for output in outputs:
        power += output * output
    for i in range(len(signature)):
        signature[i] = outputs[i] / math.sqrt(power)
