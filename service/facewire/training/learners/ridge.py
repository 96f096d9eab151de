"""Learning a level's linear part by ridge regression."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from facewire.boosted.linear import Linear
from facewire.boosted.support import FEATURE_ONE
from facewire.types import Features, Floats

SHARED_DEG = 9.0  # an expert also learns from examples this far into its neighbours' bands
_CHUNK = 4096
Expert = tuple[NDArray[np.int8], Floats, Floats]  # one row of a `Linear`: weights, basis, bias


def fit_linear(
    features: Features,
    targets: Floats,
    penalty: float,
    blocks: Sequence[tuple[int, int]] = (),
    weights: Floats | None = None,
    yaw_deg: Floats | None = None,
    borders_deg: Sequence[float] = (),
) -> Linear:
    """`blocks` cuts the outputs into runs of (length, rank); by default none is made narrower."""
    weights = np.ones(len(features), np.float32) if weights is None else weights
    yaw_deg = np.zeros(len(features), np.float32) if yaw_deg is None else yaw_deg
    blocks = blocks or [(targets.shape[1], targets.shape[1])]
    experts = []
    for low, high in zip([-np.inf, *borders_deg], [*borders_deg, np.inf], strict=True):
        near = (1 - np.maximum(low - yaw_deg, yaw_deg - high) / SHARED_DEG).clip(0, 1)
        experts.append(_fit_expert(features, targets, weights * near, penalty, blocks))
    return from_experts(borders_deg, experts)


def join(first: Linear, second: Linear) -> Linear:
    """One linear part with the outputs of both."""
    basis = [scipy.linalg.block_diag(*pair) for pair in zip(first.basis, second.basis, strict=True)]
    weights = np.concatenate([first.weights, second.weights], axis=1)
    return Linear(first.borders_deg, weights, np.array(basis), np.hstack([first.bias, second.bias]))


def _fit_expert(
    features: Features,
    targets: Floats,
    weights: Floats,
    penalty: float,
    blocks: Sequence[tuple[int, int]],
) -> Expert:
    mean_in, mean_out, gram, cross = _moments(features, targets, weights)
    gram[np.diag_indices_from(gram)] += penalty * FEATURE_ONE**2
    factor = scipy.linalg.cho_factor(gram, lower=True, overwrite_a=True, check_finite=False)
    solution = scipy.linalg.cho_solve(factor, cross, check_finite=False)
    explained = (solution.T @ cross).astype(np.float64)
    bases, first = [], 0
    for length, rank in blocks:
        run = slice(first, first := first + length)
        bases.append(np.linalg.eigh(explained[run, run])[1].T[::-1][:rank])
    basis = scipy.linalg.block_diag(*bases).astype(np.float32)
    return to_bytes(basis @ solution.T, basis, mean_in, mean_out)


def to_bytes(rows: Floats, basis: Floats, mean_in: Floats, mean_out: Floats) -> Expert:
    """Round each row to bytes, such that the mean input still gives the mean output."""
    step = np.abs(rows).max(axis=1, keepdims=True) / 127 + np.float32(1e-20)
    rounded, basis = (rows / step).round(), basis * step
    return rounded.astype(np.int8), basis, mean_out - (rounded @ mean_in) @ basis


def from_experts(borders_deg: Sequence[float], experts: Sequence[Expert]) -> Linear:
    return Linear(np.array(borders_deg, np.float32), *map(np.array, zip(*experts, strict=True)))


def _moments(
    features: Features, targets: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Weighted means and centred products, a chunk at a time to bound the memory."""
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
    return mean_in, mean_out, gram, cross
