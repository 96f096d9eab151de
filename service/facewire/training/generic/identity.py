"""Learning the signature: the ways in which people differ, and one person's pictures do not."""

import numpy as np
import scipy.linalg
import scipy.sparse

from facewire.boosted.network import Network
from facewire.kernels import frozen
from facewire.training.generic.reader import face_mirror
from facewire.training.generic.readings import Readings
from facewire.training.generic.truth import Truth
from facewire.training.learners.ridge import Mirror, moments, to_bytes
from facewire.types import Indices

_SIZE = 64
_MOST_DEG, _LEAST_CLEAR, _MOST_ERROR_UNITS = 65.0, 0.9, 0.035
# As a share of a feature's mean variance: real people vary in ways that renders do not.
_NOISE = 0.5


def fit_identity(readings: Readings, truth: Truth, picks: Indices) -> Network:
    """Linear discriminants, scaled so that all faces together vary alike along each."""
    plain = (readings.clear > _LEAST_CLEAR) & (readings.errors_units < _MOST_ERROR_UNITS)
    plain &= np.abs(readings.poses_deg).max(axis=1) < _MOST_DEG
    features, stills = readings.face_features[plain], readings.stills[plain]
    people, sizes = np.unique(truth.people[stills], return_inverse=True, return_counts=True)[1:]
    members = scipy.sparse.csr_array(
        (1 / sizes[people], (people, np.arange(len(people)))), dtype=np.float32
    )
    means = (members @ features).astype(np.int16)
    mirrors = face_mirror(picks, features.shape[1]), Mirror.reordering(np.zeros(0, np.int32))
    none = np.zeros((len(features), 0), np.float32)
    # A photograph's examples differ only by the camera's faults, so renders teach the rest.
    within = moments(features - means[people], none, np.where(truth.from_photo[stills], 0.3, 1))
    between = moments(means, none[: len(means)], sizes.clip(0, 6).astype(np.float32))
    within, between = (it.with_mirror(*mirrors) for it in (within, between))
    noise, spread = (it.gram / np.float32(it.weight) for it in (within, between))
    noise[np.diag_indices_from(noise)] += _NOISE * noise.diagonal().mean()
    variances, axes = scipy.linalg.eigh(
        spread, noise, subset_by_index=(len(noise) - _SIZE, len(noise) - 1)
    )
    weights, steps = to_bytes((axes / np.sqrt(variances + 1)).T)
    scales = np.array([steps, -(weights @ between.mean_in) * steps], np.float32)
    ins, outs = np.zeros((0, _SIZE + 1, 1), np.float32), np.zeros((0, 1, _SIZE), np.float32)
    return frozen(Network(weights, scales, ins, outs, np.eye(_SIZE + 1, _SIZE, dtype=np.float32)))
