"""Learning what each expression channel reads when the face is at rest."""

import math

import numpy as np

from facewire.kernels import kernel, rounded
from facewire.types import Doubles, Floats

_LOWEST, _BIN, _BINS = -0.6, 0.02, 55  # a reading past the last bin is clearly no rest
_QUANTILE = 0.4  # under a half, since expressions only add
_MEMORY_S = 90.0
_PRIOR_S = 0.05  # how much the average person's rest counts before anything is seen
_DEAD_ZONE = 0.06


class RestingFace:
    def __init__(self, sharpening: Floats) -> None:
        self._sharpening, channel_count = sharpening, sharpening.shape[1]
        self._seconds = np.zeros((channel_count, _BINS))  # spent at each reading
        self._seconds[:, round(-_LOWEST / _BIN) - 1 :][:, :2] = _PRIOR_S / 2
        self._rest = np.zeros(channel_count)
        self._learning = True

    def fix(self, readings: Doubles) -> None:
        self._rest, self._learning = readings.copy(), False

    def expression(self, readings: Doubles, seen: Doubles, elapsed_s: float) -> Doubles:
        """Each channel from 0 to 1; `seen` is how well each can be seen, from 0 to 1."""
        if self._learning and elapsed_s:
            _learn(self._seconds, self._rest, readings, seen, elapsed_s)
        return _above(readings, self._rest, self._sharpening)


@kernel
def _learn(
    seconds: Doubles, rest: Doubles, readings: Doubles, seen: Doubles, step_s: float
) -> None:
    for channel in range(len(rest)):
        place = (readings[channel] - _LOWEST) / _BIN
        if not 0 <= place < _BINS:
            continue
        counted_s = step_s * seen[channel]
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
def _above(readings: Doubles, rest: Doubles, sharpening: Floats) -> Doubles:
    count = len(rest)
    shown = np.empty(count)
    for channel in range(count):
        share = sharpening[2 * count, channel]
        for other in range(count):
            rise = readings[other] - rest[other]
            share += sharpening[other, channel] * rise
            share += sharpening[count + other, channel] * max(rise, 0)
        shown[channel] = rounded(min(max(min(share, 2 * (share - _DEAD_ZONE)), 0), 1), 1000)
    return shown
