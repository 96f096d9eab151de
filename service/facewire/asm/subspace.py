"""One cluster's point distribution model: fitting it to uncertain points, and adapting it."""

from typing import NamedTuple

import cv2
import numpy as np

from facewire.kernels import kernel
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.procrustes import best_fit, transform
from facewire.types import Floats, Points

MODES = 24  # more add time and no accuracy
SLACK_PX = 0.5  # how far a point may lie from where the model puts it
KEPT = 0.9  # the share of the shared model that outlasts any adaptation
_RIGID = 4


class Estimate(NamedTuple):
    points: Points
    covariances: Floats  # (points, 3): xx, xy, yy


class Subspace(NamedTuple):
    mean: Floats  # (2 * points,), in the tangent plane
    modes: Floats  # (modes, 2 * points): orthogonal, each one standard deviation long

    def fit(self, reference: Points, near: Points, found: Estimate) -> Points:
        """The likeliest shape, given uncertain points; it lies about as `near` does."""
        mean, basis, rows = _equations(self.mean, self.modes, reference, near, *found)
        products, count = rows @ rows.T, len(self.modes)
        step = len(products) + 1
        products.ravel()[: count * step : step] += 1  # a mode's weight has unit variance
        weights = cv2.solve(products[:-1, :-1], products[:-1, -1:], flags=cv2.DECOMP_CHOLESKY)[1]
        return np.asarray(mean + (weights.T @ basis).reshape(-1, 2), np.float32)

    def absorb(self, tangent: Points, shared: "Subspace", rate: float) -> "Subspace":
        """Move the covariance by `rate` towards a new shape (Eq. 3).

        Most of each step leads back to the shared model. Otherwise a steady error, once let in,
        would make room for more of itself.
        """
        old, back, new = 1 - rate, rate * KEPT, rate * (1 - KEPT)
        novel = tangent.ravel() - self.mean
        # The new covariance is factor.T @ factor; one round of the power method finds its axes.
        factor = np.vstack([old**0.5 * self.modes, back**0.5 * shared.modes, new**0.5 * novel])
        axes = np.linalg.qr(factor.T @ (factor @ self.modes.T))[0]
        sigmas = np.linalg.norm(factor @ axes, axis=0)
        return Subspace(self.mean, np.ascontiguousarray((axes * sigmas).T))


def subspaces(clusters: ShapeClusters) -> tuple[Subspace, ...]:
    modes = clusters.modes[:, :MODES] * clusters.sigmas[:, :MODES, None]
    return tuple(map(Subspace, clusters.means.copy(), modes))


@kernel
def _equations(
    mean: Floats, modes: Floats, reference: Points, near: Points, found: Points, covariances: Floats
) -> tuple[Points, Floats, Floats]:
    """The mean and the basis as they lie in the picture, and the rows of the least squares.

    Those are the basis and then what it has to explain, scaled so that errors have unit variance.
    """
    factor, shift = best_fit(reference, near)
    placed, basis = transform(mean.reshape(-1, 2), factor, shift), _basis(modes, near, factor)
    rows = np.empty((len(basis) + 1, len(mean)), np.float32)
    for point in range(len(near)):
        xx, yy = covariances[point, 0] + SLACK_PX**2, covariances[point, 2] + SLACK_PX**2
        xy = covariances[point, 1]
        p, r = np.float32(1 / np.sqrt(xx)), np.float32(1 / np.sqrt(yy - xy * xy / xx))
        q = np.float32(-r * xy / xx)
        for row in range(len(basis)):
            x, y = basis[row, 2 * point], basis[row, 2 * point + 1]
            rows[row, 2 * point], rows[row, 2 * point + 1] = p * x, q * x + r * y
        x, y = found[point, 0] - placed[point, 0], found[point, 1] - placed[point, 1]
        rows[-1, 2 * point], rows[-1, 2 * point + 1] = p * x, q * x + r * y
    return placed, basis, rows


@kernel
def _basis(modes: Floats, shape: Points, factor: complex) -> Floats:
    """The modes, turned; then shifting, scaling and rolling the shape as a whole."""
    count, a, b = len(modes), np.float32(factor.real), np.float32(factor.imag)
    basis = np.zeros((count + _RIGID, shape.size), np.float32)
    for mode in range(count):
        for point in range(len(shape)):
            x, y = modes[mode, 2 * point], modes[mode, 2 * point + 1]
            basis[mode, 2 * point], basis[mode, 2 * point + 1] = a * x - b * y, b * x + a * y
    for point in range(len(shape)):
        x, y = shape[point, 0] - shape[0, 0], shape[point, 1] - shape[0, 1]
        basis[count, 2 * point] = basis[count + 1, 2 * point + 1] = 1
        basis[count + 2, 2 * point], basis[count + 2, 2 * point + 1] = x, y
        basis[count + 3, 2 * point], basis[count + 3, 2 * point + 1] = -y, x
    return basis


@kernel
def fuse(expected: Points, variances: Floats, found: Points, covariances: Floats) -> Points:
    """A Kalman step for each point, between where it was expected and where it was found."""
    fused = np.empty_like(found)
    for point in range(len(found)):
        variance, xy = variances[point], covariances[point, 1]
        xx, yy = covariances[point, 0] + variance, covariances[point, 2] + variance
        gain = variance / (xx * yy - xy * xy)
        x, y = found[point, 0] - expected[point, 0], found[point, 1] - expected[point, 1]
        fused[point, 0] = expected[point, 0] + gain * (yy * x - xy * y)
        fused[point, 1] = expected[point, 1] + gain * (xx * y - xy * x)
    return fused
