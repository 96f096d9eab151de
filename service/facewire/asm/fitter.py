"""The search for one face's shape, with that face's own, adapting copy of the model."""

from collections.abc import Sequence

import numpy as np

from facewire.asm.profiles import Profiles, Strips, learn, match, read_strips, summarise
from facewire.asm.pyramid import CELLS_PX, Pyramid
from facewire.asm.subspace import SLACK_PX, Estimate, Subspace, fuse
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.procrustes import to_tangent
from facewire.types import Floats, Points

_LOYALTY = 1.0  # the squared Mahalanobis distance by which another cluster must be nearer
_LEAST_SEEN = 0.02
_NEIGHBOURS = 2
_ADAPTED_LEVELS = 2  # the finest; each costs a face a quarter of a megabyte
# As multiples of the learning rate: a template's step, and its pull back to the shared one.
_PROFILE_STEP, _PROFILE_PULL = 3.0, 1.5


class Fitter:
    """All places are in a patch's pixels. `seen` is each point's chance of being visible."""

    def __init__(
        self, clusters: ShapeClusters, profiles: Profiles, shared: Sequence[Subspace]
    ) -> None:
        self._clusters, self._profiles, self._shared = clusters, profiles, shared
        self.subspaces = list(shared)
        self.templates = list(profiles.templates)
        self.cluster = 0

    def search(
        self, pyramid: Pyramid, shape: Points, seen: Floats, levels: Sequence[int]
    ) -> Points:
        """At each level: switch cluster, match the profiles, and constrain the shape."""
        reference = self._clusters.reference
        for level in levels:
            distances = self._clusters.distances(to_tangent(shape, reference))
            distances[self.cluster] -= _LOYALTY
            self.cluster = int(distances.argmin())
            found = self._look(pyramid, level, shape, seen)
            shape = self.subspaces[self.cluster].fit(reference, shape, found)
        return fuse(shape, np.full(len(shape), SLACK_PX**2, np.float32), *found)

    def nudge(self, pyramid: Pyramid, shape: Points, seen: Floats, variances: Floats) -> Points:
        """Correct each point by its own finest profile, with no shape constraint."""
        return fuse(shape, variances, *self._look(pyramid, 0, shape, seen))

    def adapt(self, pyramid: Pyramid, shape: Points, seen: Floats, rate: float) -> None:
        """Learn from a tracked shape, in its cluster and, more slowly, in the nearest others."""
        clusters, profiles = self._clusters, self._profiles
        tangent = to_tangent(shape, clusters.reference)
        for rank, cluster in enumerate(clusters.distances(tangent).argsort()[: 1 + _NEIGHBOURS]):
            own, shared = self.subspaces[cluster], self._shared[cluster]
            self.subspaces[cluster] = own.absorb(tangent, shared, rate / (1 + rank))
        for level, shared_templates in enumerate(profiles.templates[:_ADAPTED_LEVELS]):
            templates = shared_templates - self.templates[level]
            templates *= rate * _PROFILE_PULL
            templates += self.templates[level]
            strips, rates = self._read(pyramid, level, shape), seen * (rate * _PROFILE_STEP)
            learn(strips, shape, rates, templates, profiles.biases[level, self.cluster])
            self.templates[level] = templates

    def _read(self, pyramid: Pyramid, level: int, shape: Points) -> Strips:
        normals = self._profiles.normals[self.cluster]
        return read_strips(pyramid[level], CELLS_PX[level], shape, normals)

    def _look(self, pyramid: Pyramid, level: int, shape: Points, seen: Floats) -> Estimate:
        strips, biases = self._read(pyramid, level, shape), self._profiles.biases[level]
        chances = match(strips.cells, self.templates[level], biases[self.cluster])
        points, covariances = summarise(chances, strips)
        return Estimate(points, covariances / (seen + _LEAST_SEEN)[:, None])
