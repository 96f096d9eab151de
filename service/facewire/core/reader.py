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
from facewire.shapes.procrustes import transform
from facewire.types import Features, Floats, Indices, Pixels, Points

# What the face's network answers after the channels: the gap between the lips in GAP_UNITS, and
# the logarithm of the error to expect of points and irises, in percent of the face unit.
LIP_GAP, LOG_ERROR = len(CHANNELS), len(CHANNELS) + 1
FACE_OUTPUTS = len(CHANNELS) + 2
GAP_UNITS = 0.2
_CHANNEL_COUNT = len(CHANNELS)
_NOISE, _USUAL_ERROR_PERCENT = 0.05, 1.1  # of a channel at rest, where the points err this much
_DOUBTS = np.where(np.char.startswith(CHANNELS, "eyeBlink"), 0, _NOISE)  # blinks are scaled apart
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


# What the reader needs of a frame and a fit: the pixels, and the factor and shift to them; then
# the points, their placement's factor and shift, yaw, mirrored, features and contrast.
View = tuple[Pixels, complex, complex, Points, complex, complex, float, bool, Features, float]

_Parts = Held[tuple[Network, Network, Network, Indices]]


def view_of(frame: Frame, fit: Fit) -> View:
    """A plain tuple, which a kernel takes several times faster than named ones."""
    located = fit.points_px, *fit.placement, fit.yaw_deg
    return frame.pixels, *frame.to_image, *located, fit.mirrored, fit.features, fit.contrast


@dataclass(frozen=True, eq=False)
class Reader:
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

    @cached_property
    def _held(self) -> _Parts:
        return hold(frozen((self.eye, self.face, self.identity, self.picks)))

    def read(self, frame: Frame, fit: Fit) -> Reading:
        reading = Reading(
            levels=np.empty(FACE_OUTPUTS, np.float32),
            irises_px=np.empty((2, 2), np.float32),
            gazes=np.empty((2, 3), np.float32),
            features=np.empty(self.face.weights.shape[1], np.int16),
        )
        _read(self._held, view_of(frame, fit), *reading)
        return reading

    def signature(self, reading: Reading) -> Floats:
        """A unit vector; those of one person point much the same way."""
        signature = np.empty(self.identity.last.shape[1], np.float32)
        _sign(self._held, reading.features, signature)
        return signature


def face_feature_count(picks: Indices, point_count: int) -> int:
    return padded(picks.shape[1] + 2 * point_count + 2 * EYE_OUTPUTS + 2)


@kernel
def _read(
    parts: _Parts, view: View, levels: Floats, irises_px: Points, gazes: Floats, features: Features
) -> None:
    """Fills a `Reading`."""
    eye, face, _, picks = parts.value
    outputs, points_px, factor = np.empty((2, EYE_OUTPUTS), np.float32), view[3], view[4]
    for n in range(2):
        own, side = evaluate(eye, features_of_eye(view, n)), -1 if n else 1
        for i in range(EYE_OUTPUTS):
            outputs[n, i] = own[i]
        iris = complex(side * own[IRIS_X], own[IRIS_Y]) * IRIS_UNITS * factor
        iris += eyes.eye_middle(points_px, n)
        gaze = complex(side * own[GAZE_X], own[GAZE_Y]) * factor * (1 / abs(factor))
        irises_px[n, 0], irises_px[n, 1] = iris.real, iris.imag
        gazes[n, 0], gazes[n, 1] = gaze.real, gaze.imag
        gazes[n, 2] = clamp(own[BLINK], 0, 1)
    fill_face_features(features, picks, view, outputs)
    said = evaluate(face, features)
    noisiness = clamp(math.exp(said[LOG_ERROR]) / _USUAL_ERROR_PERCENT, 1, 3)
    for i in range(FACE_OUTPUTS):
        levels[i] = _level(said[i], _DOUBTS[i] * noisiness) if i < _CHANNEL_COUNT else said[i]


@kernel
def _level(said: float, doubt: float) -> float:
    """From 0 to 1. What may be noise fades out, but keeps its order."""
    return clamp(_NOISE * math.log1p(math.exp(min(said - doubt, 2) / _NOISE)) / (1 - doubt), 0, 1)


@kernel
def features_of_eye(view: View, eye: int) -> Features:
    pixels, zoom, offset, points_px, factor, _, yaw_deg, _, _, _ = view
    return eyes.eye_features(
        pixels, transform(points_px, zoom, offset), eye, zoom * factor, yaw_deg
    )


@kernel
def fill_face_features(features: Features, picks: Indices, view: View, eye_outputs: Floats) -> None:
    """Cells, the upright shape, the face's size and contrast, and what each eye says."""
    _, zoom, _, points_px, factor, shift, _, mirrored, sampled, contrast = view
    order = picks[1 if mirrored else 0]
    for i in range(len(order)):
        features[i] = sampled[np.uint32(order[i])]
    gain = _SHAPE_GAIN / factor
    shape, rest = transform(points_px, gain, -shift * gain).ravel(), features[len(order) :]
    rest[:] = 0
    for i in range(len(shape)):
        rest[i] = np.int16(shape[i])
    unit_px, rest = abs(factor * zoom), rest[len(shape) :]
    rest[0] = FEATURE_ONE * math.log(min(unit_px / _AMPLE_UNIT_PX, 1))
    rest[1] = FEATURE_ONE * math.log(clamp(contrast / _AMPLE_CONTRAST, 0.01, 1))
    for i, output in enumerate(eye_outputs.ravel()):
        rest[2 + i] = EYE_GAIN * clamp(float(output), -MOST_EYE_OUTPUT, MOST_EYE_OUTPUT)


@kernel
def _sign(parts: _Parts, features: Features, signature: Floats) -> None:
    outputs, power = evaluate(parts.value[2], features), 1e-12
    for output in outputs:
        power += output * output
    for i in range(len(signature)):
        signature[i] = outputs[i] / math.sqrt(power)
