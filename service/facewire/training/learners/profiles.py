"""Learning the active shape model's profiles, one randomly altered picture at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from facewire.asm.profiles import Profiles, learn, read_strips
from facewire.asm.pyramid import CELLS_PX, pool
from facewire.boosted.channels import integrate
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.patch import PATCH_TO_UNIT, cut_patch
from facewire.shapes.procrustes import Similarity, to_tangent
from facewire.training.generic.scenery import degrade
from facewire.types import Floats, Image, Points

_PATCH_ERROR = 0.04  # of a patch's place, size and roll while tracking, in face units
_START_CELLS = 1.3  # the furthest that a strip's middle is put from its point, on each axis


class ProfileExample(NamedTuple):
    image: Image
    placement: Similarity
    points_px: Points
    weights: Floats  # how much each point learns from this picture


def teach(
    rng: Generator,
    clusters: ShapeClusters,
    profiles: Profiles,
    pick: Callable[[float], ProfileExample],
    steps: int,
    rate: float,
) -> None:
    """Improve `profiles` in place by stochastic gradient ascent. `pick` is told the share done."""
    for step in range(steps):
        picture = pick(step / steps)
        twist, shift = (complex(*rng.normal(0, _PATCH_ERROR, 2)) for _ in range(2))
        to_image = picture.placement.after(Similarity(np.exp(twist), shift)).after(PATCH_TO_UNIT)
        patch, truth = cut_patch(picture.image, to_image), to_image.inverse()(picture.points_px)
        sums = integrate(degrade(rng, patch) if rng.random() < 0.5 else patch)
        # Now and then a neighbouring cluster, as the search will also pick.
        distances = clusters.distances(to_tangent(truth, clusters.reference))
        cluster = (distances / 4 - rng.gumbel(size=len(distances))).argmin()
        rates = (picture.weights * rate * (1 - step / steps)).astype(np.float32)
        for level, cell_px in enumerate(CELLS_PX):
            offsets = rng.uniform(-_START_CELLS, _START_CELLS, truth.shape) * cell_px
            start, biases = truth + offsets.astype(np.float32), profiles.biases[level, cluster]
            strips = read_strips(pool(sums, cell_px), cell_px, start, profiles.normals[cluster])
            biases += learn(strips, truth, rates, profiles.templates[level], biases)
