"""Learning expression from appearance. A stream learns its person's rest, so only change counts."""

from typing import Any

import numpy as np
import scipy.optimize
import scipy.sparse
from numpy.typing import NDArray

from facewire.training.learners.ridge import fit_linear
from facewire.types import Doubles, Features, Flags, Floats, Indices

_READABLE_DEG = 52.0
_PENALTY = 10.0
_ACTIVE_WEIGHT = 4.0  # expressions are rare; without this, reading them too weak would pay


def readable(sitters: Indices, yaw_deg: Floats, clear: Floats) -> Flags:
    """Rendered examples in which the whole face shows."""
    return np.asarray((sitters >= 0) & (np.abs(yaw_deg) < _READABLE_DEG) & (clear.mean(1) > 0.9))


def with_own_rests(features: Features, truth: Floats, sitters: Indices, used: Flags) -> Floats:
    """Targets that allow each person a rest of their own.

    A low brow may be a frown or just this face. Regression on the plain truth hedges, and so hardly
    answers a real frown; regression on the change within each sitting does not.
    """
    changes, wanted = (_changes(rows[used], sitters[used]) for rows in (features, truth))
    linear = fit_linear(changes, wanted, _PENALTY)
    said = np.array([linear.predict(row) for row in features])
    said -= (said - truth)[used].mean(axis=0)
    rests = _sitting_means((said - truth)[used], sitters[used], sitters.max() + 2)[sitters]
    # A photograph's truth is only a guess from its shape, so appearance has an equal say.
    return np.where(sitters[:, None] >= 0, truth + rests, (truth + said) / 2)


def fit_sharpening(cues: Floats, truth: Floats, sitters: Indices) -> tuple[Floats, Floats, Floats]:
    """The mask's `cue_errors`, `rest_spreads` and `sharpening`."""
    response = np.linalg.lstsq(_changes(truth, sitters), _changes(cues, sitters))[0]
    noise = _changes(cues - truth @ response, sitters)
    above = truth @ response + noise
    inputs = np.c_[above, above.clip(0), np.ones(len(above))].astype(np.float64)
    weights = np.where(truth > 0.3, _ACTIVE_WEIGHT, 1) / len(truth)
    plain = np.eye(inputs.shape[1], truth.shape[1])

    def loss(flat: Doubles) -> tuple[float, Doubles]:
        matrix = flat.reshape(plain.shape)
        miss = inputs @ matrix - truth
        miss[((truth == 0) & (miss < 0)) | ((truth == 1) & (miss > 0))] = 0  # results are clipped
        pull = 2e-4 * (matrix - plain)
        value = np.sum(weights * miss**2) + np.sum(pull * (matrix - plain))
        return float(value), 2 * (inputs.T @ (weights * miss) + pull).ravel()

    best = scipy.optimize.minimize(loss, plain.ravel(), jac=True, method="L-BFGS-B").x
    return (
        noise.std(axis=0),
        (cues - above).std(axis=0),
        best.reshape(plain.shape).astype(np.float32),
    )


def _changes(rows: NDArray[Any], sitters: Indices) -> NDArray[Any]:
    means = _sitting_means(rows, sitters, sitters.max() + 1).astype(rows.dtype)
    return np.asarray(rows - means[sitters])


def _sitting_means(rows: NDArray[Any], sitters: Indices, count: int) -> Floats:
    """0 for a sitting with no rows."""
    members = (np.ones(len(rows), np.float32), (sitters, np.arange(len(rows))))
    sittings = scipy.sparse.csr_array(members, shape=(count, len(rows)))
    return np.asarray(sittings @ rows / np.maximum(sittings.sum(axis=1), 1)[:, None], np.float32)
