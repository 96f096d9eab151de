"""Learning what each expression channel reads on a resting face, and how pose shifts that."""

import math

import numpy as np

from facewire.kernels import kernel, rounded
from facewire.mask.model import Mask
from facewire.types import Doubles, Floats

_LOWEST, _BIN, _BINS = -0.8, 0.025, 70
_QUANTILE = 0.4  # under a half, since expressions only add
_MEMORY_S = 90.0
_FIRST_S = 0.05  # how much the first guess counts
_LONGEST_S = 0.2  # that one frame counts for: a pause in a stream says nothing of the face
_EXPRESSION_SPREAD = 0.2
_LEAN_SPREAD = 0.1  # how far a typical turn or nod shifts a person's rest
_LEAN_TERMS = 3
_READABLE_DEG = 55.0


class RestingFace:
    def __init__(self, mask: Mask) -> None:
        self._mask, count = mask, len(mask.channels)
        self._seconds = np.zeros((count, _BINS))  # spent at each reading
        self._rest = np.zeros(count)
        self._rises = np.zeros(count)  # of the last readings above the rest
        self._leans = np.zeros((count, _LEAN_TERMS))
        self._lean_covariances = np.tile(np.eye(_LEAN_TERMS) * _LEAN_SPREAD**2, (count, 1, 1))
        self._started, self._fixed = False, False

    def fix(self) -> None:
        """The last readings are the rest from now on."""
        self._rest += self._rises
        self._rises, self._fixed = np.zeros_like(self._rises), True

    def expression(
        self, readings: Doubles, seen: Doubles, yaw_deg: float, pitch_deg: float, elapsed_s: float
    ) -> Doubles:
        """Each channel from 0 to 1; `seen` is how well each can be seen, from 0 to 1."""
        mask = self._mask
        if not self._started:
            # One frame cannot tell a face from its expression, so they share the reading.
            spreads = np.square(mask.rest_spreads)
            self._rest = np.nan_to_num(readings) * spreads / (spreads + _EXPRESSION_SPREAD**2)
            _count(self._seconds, self._rest, self._rest.copy(), seen, mask.rest_spreads, _FIRST_S)
            self._started = True
        view = np.array((yaw_deg / 40, abs(yaw_deg) / 40 - 0.5, pitch_deg / 20))
        learning = elapsed_s > 0 and not self._fixed and abs(yaw_deg) < _READABLE_DEG
        levels = readings - self._leans.dot(view)
        if learning:
            _count(
                self._seconds,
                self._rest,
                levels,
                seen,
                mask.rest_spreads,
                min(elapsed_s, _LONGEST_S),
            )
        self._rises = levels - self._rest
        shown = _sharpen(self._rises, seen, mask.sharpening, mask.cue_errors)
        if learning:
            _lean(self._leans, self._lean_covariances, view, self._rises, shown, mask.cue_errors)
        return shown


@kernel
def _count(
    seconds: Doubles, rest: Doubles, levels: Doubles, seen: Doubles, spreads: Floats, step_s: float
) -> None:
    """Add the levels to their histograms, and move the rest to the quantile of those."""
    for channel in range(len(rest)):
        place, counted_s = (levels[channel] - _LOWEST) / _BIN, step_s * seen[channel]
        # A level that nobody has at rest is an expression, however long it is held.
        if not (0 <= place < _BINS and levels[channel] < 0.25 + 3 * spreads[channel]):
            continue
        kept, wanted = math.exp(-counted_s / _MEMORY_S), 0.0
        seconds[channel, int(place)] += counted_s
        for slot in range(_BINS):
            seconds[channel, slot] *= kept
            wanted += _QUANTILE * seconds[channel, slot]
        for slot in range(_BINS):
            if seconds[channel, slot] > wanted:
                rest[channel] = _LOWEST + _BIN * (slot + wanted / seconds[channel, slot])
                break
            wanted -= seconds[channel, slot]


@kernel
def _sharpen(rises: Doubles, seen: Doubles, sharpening: Floats, errors: Floats) -> Doubles:
    count = len(rises)
    shown = np.empty(count)
    for channel in range(count):
        share = sharpening[2 * count, channel]
        for other in range(count):
            share += sharpening[other, channel] * rises[other]
            share += sharpening[count + other, channel] * max(rises[other], 0)
        noise = errors[channel] * (
            sharpening[channel, channel] + sharpening[count + channel, channel]
        )
        share = min(share, 2 * (share - noise), 1) * min(4 * seen[channel], 1)
        shown[channel] = rounded(max(share, 0), 1000)
    return shown


@kernel
def _lean(
    leans: Doubles,
    covariances: Doubles,
    view: Doubles,
    rises: Doubles,
    shown: Doubles,
    errors: Floats,
) -> None:
    """A Kalman step for each channel, which all but ignores frames with an expression."""
    busy, gain = (shown.max() / 0.3) ** 4, np.empty(_LEAN_TERMS)
    for channel in range(len(rises)):
        # Errors last for several frames, so each frame counts for a ninth.
        variance = 9 * errors[channel] ** 2 * (1 + busy + (rises[channel] / errors[channel]) ** 4)
        for i in range(_LEAN_TERMS):
            gain[i] = 0
            for j in range(_LEAN_TERMS):
                gain[i] += covariances[channel, i, j] * view[j]
            variance += gain[i] * view[i]
        if variance < 1e6:
            for i in range(_LEAN_TERMS):
                leans[channel, i] += gain[i] * rises[channel] / variance
                for j in range(_LEAN_TERMS):
                    covariances[channel, i, j] -= gain[i] * gain[j] / variance
