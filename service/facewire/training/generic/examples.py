"""Examples for the hierarchy: a patch cut around a wrong start, and the truth within it."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from facewire.boosted.hierarchy import mirror
from facewire.core.locator import START_MODES
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.patch import PATCH_TO_UNIT, cut_patch, flipped
from facewire.training.generic.material import Material
from facewire.training.generic.scenery import degrade
from facewire.training.generic.starts import Starts
from facewire.training.generic.stills import MIRROR, Still
from facewire.training.generic.workers import seeded_map
from facewire.training.generic.worn import obscure
from facewire.types import Flags, Floats, Gray, Points, Shapes

_DEGRADED, _CUT_OFF = 0.7, 0.06  # shares of the examples
_EITHER_WAY_DEG = 22.0  # a face this near to frontal may come in the mirror or not


@dataclass(eq=False)
class Patches:
    images: tuple[Gray, ...]
    shapes: Shapes  # where the levels so far have put the points
    clear: Floats
    true_shapes: Shapes
    true_clear: Floats
    from_photo: Flags


def make_patches(
    rng: Generator, material: Material, clusters: ShapeClusters, stills: list[Still]
) -> Patches:
    starts = Starts(material)

    def example(own: Generator, still: Still) -> tuple[Gray, Points, Floats, Points, Floats]:
        start = clusters.constrain(starts.near(own, still.points_px), START_MODES)
        placement, yaw_deg, _ = material.estimator.read(start)
        to_still = placement.after(PATCH_TO_UNIT)
        start, truth = to_still.undo(start), to_still.undo(still.points_px)
        patch = cut_patch(still.image, to_still)
        patch, clear = obscure(own, patch, truth, material.estimator, material.backdrops)
        patch = degrade(own, patch) if own.random() < _DEGRADED else patch
        inside, clear = np.ones_like(clear), clear * still.clear
        if own.random() < _CUT_OFF:
            patch, low, high = cut_off(own, patch)
            inside *= ((start > low) & (start < high)).all(axis=1)
            clear *= ((truth > low) & (truth < high)).all(axis=1)
        if yaw_deg < own.uniform(-_EITHER_WAY_DEG, _EITHER_WAY_DEG):
            patch = flipped(patch)
            mirror(start, inside, MIRROR)
            mirror(truth, clear, MIRROR)
        return patch, start, inside, truth, clear

    images, *rest = zip(*seeded_map(rng, example, stills), strict=True)
    shapes, inside, truths, clear = map(np.array, rest)
    from_photo = np.array([still.photo is not None for still in stills])
    return Patches(images, shapes, inside, truths, clear, from_photo)


def cut_off(rng: Generator, patch: Gray) -> tuple[Gray, Floats, Floats]:
    """As if the frame ended within the face; also the corners of what is left."""
    size, cuts = len(patch), np.zeros((2, 2), int)
    cuts[tuple(rng.integers(2, size=2))] = size * rng.uniform(0.2, 0.47)
    (top, bottom), (left, right) = cuts
    padded = np.pad(patch[top : size - bottom, left : size - right], cuts, mode="edge")
    far = np.where(cuts, cuts, -size)[::-1].astype(np.float32)
    return padded, far[:, 0] - 1, size - far[:, 1]
