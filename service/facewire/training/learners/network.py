"""Learning a `Network` by gradient descent."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from facewire.boosted.network import Network
from facewire.kernels import frozen, kernel
from facewire.training.learners.ridge import Mirror, to_bytes
from facewire.types import Features, Floats, Indices

# From the outputs and the targets of a batch to the slope of the loss at each output.
Slopes = Callable[[Floats, Floats], Floats]
_BATCH = 256
_WARM_UP = 0.05  # the share of the steps over which the rate rises


@dataclass(frozen=True)
class Layout:
    waist: int
    units: int
    corrections: int
    steps: int
    rate: float = 2e-3
    decay: float = 0.05  # of the weights, for each unit of rate
    dropout: float = 0.1  # of the features
    # The share of examples that must do without the corrections, which count that much less in
    # the end. What is linear carries over best from renders to real faces.
    plain: float = 0.0

    def scaled(self, effort: float) -> "Layout":
        return replace(self, steps=max(round(self.steps * effort), 50))


def fit_network(
    rng: Generator,
    features: Features,
    targets: Floats,
    slopes: Slopes,
    output_count: int,
    layout: Layout,
    chances: Floats | None = None,
    mirrors: tuple[Mirror, Mirror] | None = None,
) -> Network:
    """Examples are drawn by `chances`; with `mirrors` (features, targets), half are mirrored."""
    some = features[:: len(features) // 4000 + 1].astype(np.float32)
    some = np.r_[some, mirrors[0](some)] if mirrors else some
    mean = some.mean(axis=0)
    # One gain for all, or faint features would be raised into noise.
    gain = np.float32(1 / np.sqrt(some.var(axis=0).mean()))
    learner = _Learner(rng, len(mean), output_count, layout)
    shares = None if chances is None else chances / chances.sum(dtype=np.float64)
    batches = rng.choice(len(features), (layout.steps, _BATCH), p=shares).astype(np.int32)
    kept = (rng.random(2 * len(mean)) >= layout.dropout) * gain / np.float32(1 - layout.dropout)
    same = Mirror.reordering(np.arange(len(mean), dtype=np.int32))
    rows = np.empty((_BATCH, len(mean)), np.float32)
    for number, batch in enumerate(batches):
        wanted, firsts = targets[batch], rng.integers(len(mean), size=_BATCH, dtype=np.int32)
        _draw(rows, features, batch, mirrors[0] if mirrors else same, mean, kept, firsts)
        if mirrors:
            wanted[1::2] = mirrors[1](wanted[1::2])
        done = (number + 1) / layout.steps
        learner.learn(rows, wanted, slopes, layout.rate * min(done / _WARM_UP, 1.01 - done))
    return learner.network(mean, gain)


@kernel
def _draw(
    rows: Floats,
    features: Features,
    batch: Indices,
    mirror: Mirror,
    mean: Floats,
    gains: Floats,
    firsts: Indices,
) -> None:
    """Centred rows, every other one mirrored, each times its own stretch of `gains`."""
    order, signs, offsets = mirror
    for n in range(len(batch)):
        row, source, own = rows[n], features[batch[n]], gains[firsts[n] :]
        if n % 2:
            for i in range(len(row)):
                row[i] = (source[np.uint32(order[i])] * signs[i] + offsets[i] - mean[i]) * own[i]
        else:
            for i in range(len(row)):
                row[i] = (source[i] - mean[i]) * own[i]


class _Learner:
    """AdamW. In each matrix but the corrections' outs, the last row is the bias."""

    def __init__(self, rng: Generator, inputs: int, outputs: int, layout: Layout) -> None:
        def matrix(rows: int, columns: int, gain: float) -> Floats:
            return rng.standard_normal((rows, columns), np.float32) * np.float32(gain / rows**0.5)

        waist, units, count = layout.waist, layout.units, range(layout.corrections)
        self._first, self._last = matrix(inputs + 1, waist, 0.1), matrix(waist + 1, outputs, 0.3)
        self._ins = [matrix(waist + 1, units, 1) for _ in count]
        self._outs = [matrix(units, waist, 0.3) for _ in count]
        self._all = [self._first, self._last, *self._ins, *self._outs]
        self._moments = [np.zeros((2, it.size), np.float32) for it in self._all]
        # The first matrix sums thousands of features that rise and fall together.
        self._paces = [(100 / inputs) ** 0.5] + [1.0] * (len(self._all) - 1)
        self._decay, self._plain, self._count = layout.decay, layout.plain, 0

    def learn(self, rows: Floats, wanted: Floats, slopes: Slopes, rate: float) -> None:
        waists, units = [_forward(rows, self._first)], []
        for into, out in zip(self._ins, self._outs, strict=True):
            units.append(np.maximum(_forward(waists[-1], into), 0))
            units[-1][: round(self._plain * len(rows))] = 0
            waists.append(np.asarray(waists[-1] + units[-1] @ out))
        slope = slopes(_forward(waists[-1], self._last), wanted).astype(np.float32)
        of_last, slope = _backward(waists[-1], slope), slope @ self._last[:-1].T
        of_ins: list[Floats] = []
        of_outs: list[Floats] = []
        for n in reversed(range(len(units))):
            at_units = slope @ self._outs[n].T * (units[n] > 0)
            of_outs.insert(0, units[n].T @ slope)
            of_ins.insert(0, _backward(waists[n], at_units))
            slope += at_units @ self._ins[n][:-1].T
        self._count += 1
        gradients = [_backward(rows, slope), of_last, *of_ins, *of_outs]
        for weights, gradient, moments, pace in zip(
            self._all, gradients, self._moments, self._paces, strict=True
        ):
            kept = 1 - rate * self._decay
            _adam(weights.ravel(), gradient.ravel(), moments, rate * pace, kept, self._count)

    def network(self, mean: Floats, gain: np.float32) -> Network:
        weights, steps = to_bytes(self._first[:-1].T * gain)
        scales = np.array([steps, self._first[-1] - (weights @ mean) * steps])
        waist, units = len(weights), len(self._outs[0]) if self._outs else 1
        ins = np.array(self._ins, np.float32).reshape(-1, waist + 1, units)
        outs = np.array(self._outs, np.float32).reshape(-1, units, waist) * np.float32(
            1 - self._plain
        )
        return frozen(Network(weights, scales, ins, outs, self._last))


def _forward(rows: Floats, matrix: Floats) -> Floats:
    return np.asarray(rows @ matrix[:-1] + matrix[-1])


def _backward(rows: Floats, slope: Floats) -> Floats:
    gradient = np.empty((rows.shape[1] + 1, slope.shape[1]), np.float32)
    np.matmul(rows.T, slope, out=gradient[:-1])
    gradient[-1] = slope.sum(axis=0)
    return gradient


@kernel
def _adam(
    weights: Floats, gradient: Floats, moments: Floats, rate: float, kept: float, count: int
) -> None:
    means, powers = moments[0], moments[1]
    fresh, lasting, tiny = np.float32(0.1), np.float32(0.01), np.float32(1e-10)
    size = np.float32(rate * np.sqrt(1 - 0.99**count) / (1 - 0.9**count))
    for i in range(len(weights)):
        slope = gradient[i] + tiny  # never 0, since numbers that fade to it are slow
        means[i] += fresh * (slope - means[i])
        powers[i] += lasting * (slope * slope - powers[i])
        weights[i] = np.float32(kept) * weights[i] - size * means[i] / np.sqrt(powers[i] + tiny)


def outputs_of(network: Network, features: Features) -> Floats:
    """For many rows at once."""
    parts = np.array_split(features, len(features) // 4096 + 1)
    weights = network.weights.T.astype(np.float32)
    waists = np.concatenate([part @ weights for part in parts]) * network.scales[0]
    waists += network.scales[1]
    for into, out in zip(network.ins, network.outs, strict=True):
        waists += np.maximum(_forward(waists, into), 0) @ out
    return _forward(waists, network.last)
