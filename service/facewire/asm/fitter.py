"""The search for one face's shape, with that face's own, adapting copy of the model."""

from collections.abc import Sequence

import numpy as np

from facewire.asm.profiles import Profiles, Strips, learn, match, read_strips, summarise
from facewire.asm.pyramid import CELLS_PX, Pyramid
from facewire.asm.subspace import fuse, subspaces
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.procrustes import to_tangent
from facewire.types import Floats, Points

REACH = 1.5
SLACK_PX = 0.5  # how far a point may lie from where the shape model puts it
GAIN = 1.0
LOYALTY = 1.0  # the squared Mahalanobis distance by which another cluster must be nearer
NEIGHBOURS = 2
KEPT = 0.5
PROFILE_RATE = 0.5
PKEPT = 0.2
ADAPTED_LEVELS = 2
HIDDEN = 0.02
FREE = 1.0


class Fitter:
    """All places are in a patch's pixels. `seen` is each point's chance of being visible."""

    def __init__(self, clusters: ShapeClusters, profiles: Profiles) -> None:
        self._clusters, self._profiles = clusters, profiles
        self._shared = subspaces(clusters)
        self._subspaces = list(self._shared)
        self._templates = list(profiles.templates)
        self.cluster = 0

    def search(
        self,
        pyramid: Pyramid,
        start: Points,
        variances: Floats,
        seen: Floats,
        levels: Sequence[int],
    ) -> Points:
        """At each level: switch cluster, match the profiles, and constrain the shape."""
        shape, reference = start, self._clusters.reference
        for level in levels:
            distances = self._clusters.distances(to_tangent(shape, reference))
            distances[self.cluster] -= LOYALTY
            self.cluster = int(distances.argmin())
            found = fuse(start, variances, *self._look(pyramid, level, shape, seen))
            shape = self._subspaces[self.cluster].fit(reference, shape, *found, SLACK_PX)
        return fuse(shape, np.full_like(variances, FREE * SLACK_PX**2), *found)[0]

    def nudge(self, pyramid: Pyramid, start: Points, variances: Floats, seen: Floats) -> Points:
        """Correct each point by its own finest profile, with no shape constraint."""
        return fuse(start, variances, *self._look(pyramid, 0, start, seen))[0]

    def adapt(self, pyramid: Pyramid, shape: Points, seen: Floats, rate: float) -> None:
        """Learn from a tracked shape, in its cluster and, more slowly, in the nearest others."""
        tangent, profiles = to_tangent(shape, self._clusters.reference), self._profiles
        nearest = self._clusters.distances(tangent).argsort()[: 1 + NEIGHBOURS]
        for rank, cluster in enumerate(nearest):
            own, shared = self._subspaces[cluster], self._shared[cluster]
            self._subspaces[cluster] = own.absorb(tangent, shared, rate / (1 + rank), KEPT)
        for level in range(ADAPTED_LEVELS):
            own_templates = self._templates[level]
            templates = own_templates + rate * PKEPT * (profiles.templates[level] - own_templates)
            strips, rates = self._read(pyramid, level, shape), seen * (rate * PROFILE_RATE)
            learn(strips, shape, rates, templates, profiles.biases[level, self.cluster])
            self._templates[level] = templates

    def _read(self, pyramid: Pyramid, level: int, shape: Points) -> Strips:
        normals = self._profiles.normals[self.cluster]
        return read_strips(pyramid[level], CELLS_PX[level], shape, normals)

    def _look(
        self, pyramid: Pyramid, level: int, shape: Points, seen: Floats
    ) -> tuple[Points, Floats]:
        strips, biases = self._read(pyramid, level, shape), self._profiles.biases[level]
        chances = match(strips.cells, self._templates[level], biases[self.cluster])
        found, covariances = summarise(chances, shape, strips.steps, REACH)
        return found, covariances * (GAIN / (seen + HIDDEN))[:, None]
