"""One cluster's point distribution model: fitting it to uncertain points, and adapting it."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from facewire.kernels import kernel
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.procrustes import align
from facewire.types import Floats, Points

OUTLIER_SIGMAS = 2.0
ROUNDS = 2


class Subspace(NamedTuple):
    mean: Floats  # (2 * points,), in the tangent plane
    modes: Floats  # (modes, 2 * points): orthogonal, each one standard deviation long

    def fit(
        self, reference: Points, near: Points, found: Points, covariances: Floats, slack_px: float
    ) -> Points:
        """The likeliest shape, given points with these covariances; outliers count less."""
        placed = align(reference, near)
        mean, basis = placed(self.mean.reshape(-1, 2)), _basis(self.modes, near, placed.turn)
        weights = np.zeros(len(basis), np.float32)
        for round_ in range(ROUNDS):
            rows = _whiten(basis, mean, found, covariances, slack_px**2, near, round_ > 0)
            weights = _solve(rows @ rows.T, len(self.modes))
            near = mean + (weights @ basis).reshape(-1, 2)
        return near

    def absorb(self, tangent: Points, shared: "Subspace", rate: float, kept: float) -> "Subspace":
        """Move the mean and covariance by `rate` towards a new shape (Eq. 3).

        The share `kept` of each step leads back to the shared model, which bounds the drift.
        """
        old, back, new = 1 - rate, rate * kept, rate * (1 - kept)
        mean = old * self.mean + back * shared.mean + new * tangent.ravel()
        novel = tangent.ravel() - mean
        factor = np.vstack([old**0.5 * self.modes, back**0.5 * shared.modes, new**0.5 * novel])
        # One round of the power method, from the modes so far.
        axes = np.linalg.qr(factor.T @ (factor @ self.modes.T))[0]
        return Subspace(
            mean, np.ascontiguousarray((axes * np.linalg.norm(factor @ axes, axis=0)).T)
        )


@lru_cache(maxsize=8)
def subspaces(clusters: ShapeClusters) -> tuple[Subspace, ...]:
    pieces = zip(clusters.means, clusters.modes, clusters.sigmas, strict=True)
    return tuple(Subspace(mean.copy(), modes * sigmas[:, None]) for mean, modes, sigmas in pieces)


@kernel
def _basis(modes: Floats, shape: Points, turn: complex) -> Floats:
    """The modes as they lie in the picture, then the four ways to move a shape as a whole."""
    count, a, b = len(modes), np.float32(turn.real), np.float32(turn.imag)
    basis = np.zeros((count + 4, shape.size), np.float32)
    for mode in range(count):
        for point in range(len(shape)):
            x, y = modes[mode, 2 * point], modes[mode, 2 * point + 1]
            basis[mode, 2 * point], basis[mode, 2 * point + 1] = a * x - b * y, b * x + a * y
    for point in range(len(shape)):
        x, y = shape[point, 0] - shape[0, 0], shape[point, 1] - shape[0, 1]
        basis[count, 2 * point] = basis[count + 1, 2 * point + 1] = 10
        basis[count + 2, 2 * point], basis[count + 2, 2 * point + 1] = x * 0.2, y * 0.2
        basis[count + 3, 2 * point], basis[count + 3, 2 * point + 1] = -y * 0.2, x * 0.2
    return basis


@kernel
def _whiten(
    basis: Floats,
    mean: Points,
    found: Points,
    covariances: Floats,
    slack: float,
    near: Points,
    robust: bool,
) -> Floats:
    """The basis, then what it has to explain, scaled so that every error has unit variance."""
    rows = np.empty((len(basis) + 1, mean.size), np.float32)
    gains = np.empty((3, len(mean)), np.float32)
    for point in range(len(mean)):
        xx, xy, yy = covariances[point, 0] + slack, covariances[point, 1], covariances[point, 2]
        p, r = 1 / np.sqrt(xx), 1 / np.sqrt(yy + slack - xy * xy / xx)
        q = -r * xy / xx
        x, y = found[point, 0] - near[point, 0], found[point, 1] - near[point, 1]
        belief = 1 / np.sqrt(1 + robust * ((p * x) ** 2 + (q * x + r * y) ** 2) / OUTLIER_SIGMAS**2)
        gains[0, point], gains[1, point], gains[2, point] = belief * p, belief * q, belief * r
        x, y = found[point, 0] - mean[point, 0], found[point, 1] - mean[point, 1]
        rows[-1, 2 * point], rows[-1, 2 * point + 1] = belief * p * x, belief * (q * x + r * y)
    for mode in range(len(basis)):
        for point in range(len(mean)):
            x, y = basis[mode, 2 * point], basis[mode, 2 * point + 1]
            rows[mode, 2 * point] = gains[0, point] * x
            rows[mode, 2 * point + 1] = gains[1, point] * x + gains[2, point] * y
    return rows


def _solve(products: Floats, mode_count: int) -> Floats:
    """The weights of the basis. A mode's has unit variance; the rigid ones are free."""
    products.ravel()[: mode_count * (len(products) + 1) : len(products) + 1] += 1
    weights = cv2.solve(products[:-1, :-1], products[:-1, -1:], flags=cv2.DECOMP_CHOLESKY)[1]
    return np.asarray(weights, np.float32).ravel()


@kernel
def fuse(
    expected: Points, variances: Floats, found: Points, covariances: Floats
) -> tuple[Points, Floats]:
    """A Kalman step for each point, between where it was expected and where it was found."""
    fused, left = np.empty_like(found), np.empty_like(covariances)
    for point in range(len(found)):
        v, xy = variances[point], covariances[point, 1]
        xx, yy = covariances[point, 0] + v, covariances[point, 2] + v
        gain = v / (xx * yy - xy * xy)
        x, y = found[point, 0] - expected[point, 0], found[point, 1] - expected[point, 1]
        fused[point, 0] = expected[point, 0] + gain * (yy * x - xy * y)
        fused[point, 1] = expected[point, 1] + gain * (xx * y - xy * x)
        left[point, 0], left[point, 2] = v * (1 - gain * yy), v * (1 - gain * xx)
        left[point, 1] = v * gain * xy
    return fused, left
