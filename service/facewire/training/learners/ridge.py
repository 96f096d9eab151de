"""Ridge regression, and a level's linear part from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg

from facewire.boosted.channels import FEATURE_ONE
from facewire.boosted.linear import Linear
from facewire.types import Bytes, Features, Floats, Indices

SHARED_DEG = 9.0  # an expert also learns from examples this far into its neighbours' bands
_CHUNK = 4096
Band = tuple[float, float, float, float]
Expert = tuple[Bytes, Floats, Floats]  # one row of a `Linear`: weights, basis, bias


class Mirror(NamedTuple):
    """How a row of numbers changes when the face is seen in a mirror."""

    order: Indices
    signs: Floats
    offsets: Floats

    @classmethod
    def reordering(cls, order: Indices) -> "Mirror":
        ones = np.ones(len(order), np.float32)
        return cls(order.astype(np.int32), ones, 0 * ones)

    def __call__(self, rows: Floats) -> Floats:
        return np.asarray(rows[..., self.order] * self.signs + self.offsets)


class Moments(NamedTuple):
    """All that a ridge regression needs: weighted means, and sums of centred products."""

    weight: float
    mean_in: Floats
    mean_out: Floats
    gram: Floats
    cross: Floats

    def solve(self, penalty: float) -> Floats:
        """(features, outputs), for centred features; `penalty` is in units of `FEATURE_ONE`."""
        return solve_ridge(self.gram, self.cross, penalty * FEATURE_ONE**2)

    def with_mirror(self, ins: Mirror, outs: Mirror) -> "Moments":
        """As if each example came in a mirror too; the answers then have no favoured side."""
        step_in, step_out = (ins(self.mean_in) - self.mean_in), outs(self.mean_out) - self.mean_out

        def pooled(products: Floats, columns: Mirror, step: Floats) -> Floats:
            twin = products[np.ix_(ins.order, columns.order)] * np.outer(ins.signs, columns.signs)
            return np.asarray(products + twin + np.outer(step_in * (self.weight / 2), step))

        means = self.mean_in + step_in / 2, self.mean_out + step_out / 2
        products = pooled(self.gram, ins, step_in), pooled(self.cross, outs, step_out)
        return Moments(2 * self.weight, *means, *products)


def solve_ridge(gram: Floats, cross: Floats, penalty: float) -> Floats:
    held = gram.copy()
    held[np.diag_indices_from(held)] += penalty
    factor = scipy.linalg.cho_factor(held, overwrite_a=True, check_finite=False)
    return np.asarray(scipy.linalg.cho_solve(factor, cross, check_finite=False))


def moments(features: Features, targets: Floats, weights: Floats) -> Moments:
    """A chunk at a time, to bound the memory."""
    used = np.flatnonzero(weights)
    chunks, weights = np.array_split(used, len(used) // _CHUNK + 1), weights.astype(np.float32)
    mean_in = np.sum([weights[rows] @ features[rows] for rows in chunks], axis=0) / weights.sum()
    mean_out = weights @ targets / weights.sum()
    gram = np.zeros((len(mean_in), len(mean_in)), np.float32, order="F")
    cross = np.zeros((len(mean_in), len(mean_out)), np.float32)
    for rows in chunks:
        root = np.sqrt(weights[rows, None])
        centred = features[rows] - mean_in
        centred *= root
        gram = scipy.linalg.blas.ssyrk(1, centred.T, 1, gram, lower=1, overwrite_c=True)
        cross += centred.T @ ((targets[rows] - mean_out) * root)
    return Moments(float(weights.sum()), mean_in, mean_out, gram + np.tril(gram, -1).T, cross)


def nearness(band: Band, poses_deg: Floats) -> Floats:
    """How much an expert learns from examples at these yaws and pitches."""
    outside = np.maximum(np.subtract(band[::2], poses_deg), np.subtract(poses_deg, band[1::2]))
    return np.asarray((1 - outside / SHARED_DEG).clip(0, 1).prod(axis=1), np.float32)


def fit_expert(known: Moments, penalty: float, rank: int) -> Expert:
    solution = known.solve(penalty)
    explained = (solution.T @ known.cross).astype(np.float64)
    basis = np.linalg.eigh(explained)[1].T[::-1][:rank].astype(np.float32)
    return to_expert(basis @ solution.T, basis, known.mean_in, known.mean_out)


def to_bytes(rows: Floats) -> tuple[Bytes, Floats]:
    """Each row as bytes, and what one of its steps is worth."""
    steps = np.abs(rows).max(axis=1) / 127 + np.float32(1e-20)
    return (rows / steps[:, None]).round().astype(np.int8), steps


def to_expert(rows: Floats, basis: Floats, mean_in: Floats, mean_out: Floats) -> Expert:
    """The mean input gives the mean output, whatever the rounding."""
    weights, steps = to_bytes(rows)
    basis = basis * steps[:, None]
    return weights, basis, mean_out - (weights @ mean_in) @ basis


def from_experts(bands: Sequence[Band], experts: Sequence[Expert]) -> Linear:
    return Linear(np.array(bands, np.float32), *map(np.array, zip(*experts, strict=True)))
