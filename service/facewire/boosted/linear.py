"""A level's linear part: from all the features to all the outputs, through a narrow waist."""

from typing import NamedTuple

import numpy as np

from facewire.checks import require_shape
from facewire.kernels import clamp, kernel
from facewire.lanes import LANES, RUN, load, prefetch, products, spread, store, total
from facewire.types import Bytes, Features, Floats

BLEND_DEG = 6.0  # how wide the seam between two experts is
FAR_DEG = 1000.0  # the end of a band that has none
_ROWS_AHEAD = 12  # at a camera's pace the weights have left the caches since the last frame
EVERY_POSE = (-FAR_DEG, FAR_DEG, -FAR_DEG, FAR_DEG)


class Linear(NamedTuple):
    """One expert for each band of poses; the bands do not overlap, and leave no gap."""

    bands_deg: Floats  # (experts, 4): the least and most yaw, then the least and most pitch
    weights: Bytes  # (experts, rank, features)
    basis: Floats  # (experts, rank, outputs)
    bias: Floats  # (experts, outputs)

    def check(self, feature_count: int, output_count: int) -> None:
        require_shape(self.weights, None, None, feature_count)
        require_shape(self.bands_deg, len(self.weights), 4)
        require_shape(self.basis, *self.weights.shape[:2], output_count)
        require_shape(self.bias, len(self.weights), output_count)


NO_LINEAR = Linear(
    np.zeros((0, 4), np.float32),
    np.zeros((0, 0, 0), np.int8),
    np.zeros((0, 0, 0), np.float32),
    np.zeros((0, 0), np.float32),
)


@kernel
def add_experts(
    outputs: Floats, linear: Linear, features: Features, yaw_deg: float, pitch_deg: float
) -> None:
    bands_deg, weights, basis, bias = linear
    for expert in range(len(weights)):
        by_yaw = _within(yaw_deg, bands_deg[expert, 0], bands_deg[expert, 1])
        share = np.float32(by_yaw * _within(pitch_deg, bands_deg[expert, 2], bands_deg[expert, 3]))
        if share > 0:
            strengths = dots(weights[expert], features)
            for row in range(len(strengths)):
                strengths[row] *= share
            for output in range(len(outputs)):
                outputs[output] += share * bias[expert, output]
            add_rows(outputs, strengths, basis[expert])


@kernel
def _within(angle_deg: float, low_deg: float, high_deg: float) -> float:
    past_low, past_high = (angle_deg - low_deg) / BLEND_DEG, (angle_deg - high_deg) / BLEND_DEG
    return clamp(past_low, -0.5, 0.5) - clamp(past_high, -0.5, 0.5)


@kernel
def dots(weights: Bytes, features: Features) -> Floats:
    """Each row times the features, which must come in whole runs."""
    sums, count, last = np.empty(len(weights), np.float32), len(features), len(weights) - 1
    for first in range(0, len(weights), 4):  # four at once, which memory serves faster
        rows = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        a = b = c = d = spread(0)
        for at in range(0, count, RUN):
            for line in range(4):  # the next four rows
                prefetch(weights, (first + 4) * count + 4 * at + line * RUN)
            a = a + products(weights, rows[0] * count + at, features, at)
            b = b + products(weights, rows[1] * count + at, features, at)
            c = c + products(weights, rows[2] * count + at, features, at)
            d = d + products(weights, rows[3] * count + at, features, at)
        sums[rows[0]], sums[rows[1]] = total(a), total(b)
        sums[rows[2]], sums[rows[3]] = total(c), total(d)
    return sums


@kernel
def add_rows(sums: Floats, strengths: Floats, rows: Floats) -> None:
    count, width = len(strengths), len(sums)
    whole_rows, whole_width = count - count % 4, width - width % LANES
    for row in range(0, whole_rows, 4):
        a, b = spread(strengths[row]), spread(strengths[row + 1])
        c, d = spread(strengths[row + 2]), spread(strengths[row + 3])
        for i in range(0, whole_width, LANES):
            at = row * width + i
            prefetch(rows, (row + _ROWS_AHEAD) * width + 4 * i)
            prefetch(rows, (row + _ROWS_AHEAD) * width + 4 * i + 2 * LANES)
            some = a * load(rows, at) + b * load(rows, at + width)
            more = c * load(rows, at + 2 * width) + d * load(rows, at + 3 * width)
            store(sums, i, load(sums, i) + some + more)
    for i in range(width):
        rest = sums[i]
        for row in range(whole_rows if i < whole_width else 0, count):
            rest += strengths[row] * rows[np.uintp(row), i]
        sums[i] = rest
