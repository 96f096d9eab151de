"""The shape manifold as overlapping linear pieces: a mixture, with a PDM for each cluster."""

from typing import NamedTuple

import numpy as np

from facewire.checks import require, require_shape
from facewire.kernels import kernel
from facewire.shapes.procrustes import best_fit, transform, untransform
from facewire.types import Floats, Points

LIMIT_SIGMAS = 3.0
_LEAST_SHARE = 0.02  # taken off each cluster's, so that far ones cost nothing


class ShapeClusters(NamedTuple):
    reference: Points  # the Procrustes mean, where the tangent plane touches
    axes: Floats  # (axes, 2 * points): the part of the tangent plane that the mixture lives in
    centres: Floats  # (clusters, axes)
    spreads: Floats  # (clusters, axes): standard deviations, floored
    means: Floats  # (clusters, 2 * points)
    modes: Floats  # (clusters, modes, 2 * points), strongest first
    sigmas: Floats  # (clusters, modes); 0 past the modes that a cluster keeps

    def check(self) -> None:
        require_shape(self.reference, None, 2)
        require_shape(self.axes, None, self.reference.size)
        require_shape(self.centres, None, len(self.axes))
        require_shape(self.spreads, *self.centres.shape)
        require_shape(self.means, len(self.centres), self.reference.size)
        require_shape(self.modes, len(self.centres), None, self.reference.size)
        require_shape(self.sigmas, *self.modes.shape[:2])
        require((self.spreads > 0).all() and self.reference.std() > 0, "a cluster has no spread")

    def distances(self, tangent: Points) -> Floats:
        """The squared Mahalanobis distance from a tangent shape to each cluster."""
        return _distances(tangent, self.axes, self.centres, self.spreads)

    def constrain(self, shape: Points, mode_count: int) -> Points:
        """The nearest plausible shape. Near clusters share the say, so that nothing jumps."""
        return constrain(self, shape, mode_count)


@kernel
def _distances(tangent: Points, axes: Floats, centres: Floats, spreads: Floats) -> Floats:
    flat = tangent.ravel()
    distances = np.zeros(len(centres), np.float32)
    for axis in range(len(axes)):
        along = np.float32(0)
        for i in range(len(flat)):
            along += axes[axis, i] * flat[i]
        for cluster in range(len(centres)):
            distances[cluster] += ((along - centres[cluster, axis]) / spreads[cluster, axis]) ** 2
    return distances


@kernel
def project(flat: Floats, mean: Floats, modes: Floats, sigmas: Floats) -> Floats:
    """A point distribution model's nearest shape, each weight cut to its limit."""
    nearest = mean.copy()
    for mode in range(len(modes)):
        weight, limit = np.float32(0), np.float32(LIMIT_SIGMAS) * sigmas[mode]
        for i in range(len(flat)):
            weight += modes[mode, i] * (flat[i] - mean[i])
        weight = min(max(weight, -limit), limit)
        for i in range(len(flat)):
            nearest[i] += weight * modes[mode, i]
    return nearest


@kernel
def constrain(clusters: ShapeClusters, shape: Points, mode_count: int) -> Points:
    reference, axes, centres, spreads, means, modes, sigmas = clusters
    factor, shift = best_fit(reference, shape)
    tangent = untransform(shape, factor, shift)
    distances = _distances(tangent, axes, centres, spreads)
    blend, shares, least = np.zeros(tangent.size, np.float32), 0.0, distances.min()
    for k in range(len(means)):
        share = np.exp((least - distances[k]) / 2) - _LEAST_SHARE
        if share > 0:
            nearest = project(tangent.ravel(), means[k], modes[k, :mode_count], sigmas[k])
            shares += share
            for i in range(len(blend)):
                blend[i] += (nearest[i] - blend[i]) * np.float32(share / shares)
    return transform(blend.reshape(tangent.shape), factor, shift)
