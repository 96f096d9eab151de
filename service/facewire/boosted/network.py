"""A linear reader with a narrow waist, and rectified corrections that work on that waist alone."""

from typing import NamedTuple

import numpy as np

from facewire.boosted.linear import add_rows, dots
from facewire.checks import require_shape
from facewire.kernels import kernel
from facewire.types import Bytes, Features, Floats


class Network(NamedTuple):
    """In each array of floats, the last row is the bias."""

    weights: Bytes  # (waist, features)
    scales: Floats  # (2, waist)
    ins: Floats  # (corrections, waist + 1, units)
    outs: Floats  # (corrections, units, waist); no bias
    last: Floats  # (waist + 1, outputs)

    def check(self, feature_count: int, output_count: int) -> None:
        require_shape(self.weights, None, feature_count)
        waist = len(self.weights)
        require_shape(self.scales, 2, waist)
        require_shape(self.outs, len(self.outs), None, waist)
        require_shape(self.ins, len(self.outs), waist + 1, self.outs.shape[1])
        require_shape(self.last, waist + 1, output_count)


NO_NETWORK = Network(
    np.zeros((0, 0), np.int8), *(np.zeros((0,) * axes, np.float32) for axes in (2, 3, 3, 2))
)


@kernel
def evaluate(network: Network, features: Features) -> Floats:
    weights, scales, ins, outs, last = network
    waist = dots(weights, features)
    for i in range(len(waist)):
        waist[i] = waist[i] * scales[0, i] + scales[1, i]
    for correction in range(len(ins)):
        units = _affine(waist, ins[correction])
        for i in range(len(units)):
            units[i] = max(units[i], np.float32(0))
        add_rows(waist, units, outs[correction])
    return _affine(waist, last)


@kernel
def _affine(values: Floats, rows: Floats) -> Floats:
    sums: Floats = rows[len(values)].copy()
    add_rows(sums, values, rows)
    return sums
