"""The personal recipe: for each point, trees on its own look, averaged with a ridge on all."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from facewire.boosted.channels import FEATURE_ONE, integrate
from facewire.boosted.hierarchy import descend
from facewire.boosted.level import POINT_OUTPUTS, Level
from facewire.boosted.linear import EVERY_POSE, Linear
from facewire.boosted.network import NO_NETWORK
from facewire.boosted.support import GRID, PLACE_FEATURES, CellSupport, sample_cells
from facewire.core.locator import START_MODES
from facewire.core.model import Core
from facewire.kernels import frozen
from facewire.methods.anchors import Anchors
from facewire.methods.personal import Personal, correct
from facewire.shapes.patch import PATCH_TO_UNIT, UNIT_PX
from facewire.shapes.procrustes import Similarity
from facewire.training.generic.scenery import degrade
from facewire.training.genes import PERCENT_PX, Gene, Genome
from facewire.training.learners.per_point import grow, in_threads
from facewire.training.learners.ridge import from_experts, solve_ridge, to_expert
from facewire.training.learners.trees import FlatTrees, Growth, gather
from facewire.training.personal.anchoring import fit_anchors
from facewire.training.personal.examples import Example, example_count
from facewire.types import Features, Gray, Points, Progress, Shapes

GROWTH = Growth(trees=16, depth=4, rate=0.28, least_leaf=10, threads=1)
_EXAMPLES = 50  # of each frame
_RANK = 24
_PENALTY = 0.015  # for each example
_MOST_MOVE_PX = 12 * PERCENT_PX  # so that one wrong label cannot outweigh the rest
_JITTER = 0.03  # of a patch's roll, size and place, in face units
_DEGRADED_SHARE = 0.3


def fit_personal(
    core: Core, examples: Sequence[Example], genome: Genome, seed: int, progress: Progress
) -> Personal:
    """It trusts its levels fully; `tempering.temper` then says how far each point should."""
    rng, anchors = np.random.default_rng(seed), fit_anchors(core.locator.estimator, examples)
    made = []
    for number in range(example_count(examples, _EXAMPLES)):
        progress(0, "making examples")
        made.append(_example(rng, core, anchors, examples[number % len(examples)]))
    patches, shapes, truths = map(np.array, zip(*made, strict=True))
    levels, clear = [], np.ones(len(anchors.weights), np.float32)
    for gene in genome:
        radius_px = gene["support"] * PERCENT_PX
        support = frozen(CellSupport.at_points(len(clear), radius_px / GRID * 2))
        starts = _displaced(rng, gene, shapes)
        rows = zip(map(integrate, patches), starts, strict=True)
        features = np.array([sample_cells(support, sums, start, clear) for sums, start in rows])
        moves = (truths - starts).clip(-_MOST_MOVE_PX, _MOST_MOVE_PX)
        levels.append(_fit_level(support, features, moves, gene["shape"], progress))
        if len(levels) < len(genome):
            for patch, shape in zip(patches, shapes, strict=True):
                correct((levels[-1],), patch, shape)
    return Personal(anchors, tuple(levels), clear, np.full(len(clear), -1, np.int32))


def _example(
    rng: Generator, core: Core, anchors: Anchors, example: Example
) -> tuple[Gray, Points, Points]:
    """A patch as tracking might cut it, the start that the core then gives, and the labels."""
    twist, shift, slip = (complex(*rng.normal(0, _JITTER, 2)) for _ in range(3))
    sighting = example.sighting
    to_frame = sighting.fit.placement.after(Similarity(1 + twist, shift)).after(PATCH_TO_UNIT)
    patch, to_patch = example.frame.cut(to_frame), to_frame.inverse()
    patch = degrade(rng, patch) if rng.random() < _DEGRADED_SHARE else patch
    near = Similarity(1 + 0j, slip * UNIT_PX).after(to_patch)(sighting.fit.points_px)
    shape = core.locator.clusters.constrain(near, START_MODES)
    descend(
        core.locator.hierarchy, patch, shape, np.ones(len(shape), np.float32), sighting.fit.mirrored
    )
    return patch, anchors.place(shape), to_patch(example.points_px)


def _displaced(rng: Generator, gene: Gene, shapes: Shapes) -> Shapes:
    """A few frames show few of the core's errors, and would soon be learnt by heart."""
    offsets = rng.normal(0, gene["offset"] * PERCENT_PX, (len(shapes), 1, 2))
    noise = rng.normal(0, gene["noise"] * PERCENT_PX, shapes.shape)
    return np.asarray(shapes + offsets + noise, np.float32)


def _fit_level(
    support: CellSupport, features: Features, moves: Shapes, uses_shape: bool, progress: Progress
) -> Level:
    """Each part learns half of the move, so their sum is the mean of two opinions."""
    looks, halves = support.point_count * PLACE_FEATURES, moves * np.float32(0.5)
    if not uses_shape:
        features[:, looks:] = 0

    def group(point: int) -> FlatTrees:
        own = point * PLACE_FEATURES + np.arange(PLACE_FEATURES)
        columns = np.r_[own, looks + POINT_OUTPUTS * point + np.arange(2)].astype(np.int32)
        return grow(features, columns, halves[:, point], GROWTH)

    points = range(support.point_count)
    trees = gather(
        in_threads(group, points, progress, "boosting"), POINT_OUTPUTS * np.array(points)
    )
    return frozen(Level(support, _fit_ridge(features, halves), trees, NO_NETWORK))


def _fit_ridge(features: Features, moves: Shapes) -> Linear:
    """Solved among the examples, not the features, so its cost is linear in the points."""
    wanted = np.pad(np.nan_to_num(moves), ((0, 0), (0, 0), (0, 1))).reshape(len(moves), -1)
    mean_in, mean_out = features.mean(axis=0, dtype=np.float32), wanted.mean(axis=0)
    centred = features - mean_in
    likeness = centred @ centred.T
    duals = solve_ridge(likeness, wanted - mean_out, _PENALTY * FEATURE_ONE**2 * len(moves))
    basis = np.linalg.svd(likeness @ duals, full_matrices=False).Vh[:_RANK]
    rows = (duals @ basis.T).T @ centred
    return from_experts([EVERY_POSE], [to_expert(rows, basis, mean_in, mean_out)])
