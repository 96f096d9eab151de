"""The personal recipe: for each point, trees on its own look, averaged with a ridge on all."""

import numpy as np
import scipy.linalg
from numpy.random import Generator

from facewire.boosted.level import POINT_OUTPUTS, Level
from facewire.boosted.linear import Linear
from facewire.boosted.support import FEATURE_ONE, GRID, POINT_FEATURES, CellSupport, View
from facewire.core.model import Core
from facewire.core.sighting import START_MODES
from facewire.methods.anchors import Anchors
from facewire.methods.personal import Personal
from facewire.shapes.patch import PATCH_TO_UNIT, UNIT_PX
from facewire.shapes.procrustes import Similarity
from facewire.training.generic.scenery import degrade
from facewire.training.genes import PERCENT_PX, Gene, Genome
from facewire.training.learners.per_point import grow, in_threads
from facewire.training.learners.ridge import from_experts, to_bytes
from facewire.training.learners.trees import FlatTrees, Growth, gather
from facewire.training.personal.anchoring import fit_anchors
from facewire.training.personal.examples import Example, example_count
from facewire.types import Features, Gray, Points, Progress, Shapes

GROWTH = Growth(trees=16, depth=4, rate=0.28, least_leaf=10, threads=1)
_EXAMPLES = 50  # of each frame
_RANK = 24
_PENALTY = 0.015  # for each example
_MOST_MOVE_PX = 12 * PERCENT_PX  # so that one wrong label cannot outweigh the rest
_JITTER = 0.03  # of a patch's turn, size and place, in face units
_DEGRADED_SHARE = 0.3


def fit_personal(
    core: Core, examples: list[Example], genome: Genome, seed: int, progress: Progress
) -> Personal:
    """It trusts its levels fully; `tempering.temper` then says how far each point should."""
    rng, anchors = np.random.default_rng(seed), fit_anchors(core.hierarchy.estimator, examples)
    made = []
    for number in range(example_count(examples, _EXAMPLES)):
        progress(0, "making examples")
        made.append(_example(rng, core, anchors, examples[number % len(examples)]))
    patches, shapes, truths = map(np.array, zip(*made, strict=True))
    levels, clear = [], np.ones(len(anchors.weights), np.float32)
    for gene in genome:
        radius_px = gene["support"] * PERCENT_PX
        support = CellSupport(
            len(clear), np.arange(len(clear), dtype=np.int32), radius_px / GRID * 2
        )
        starts = _displaced(rng, gene, shapes)
        rows = zip(map(View, patches), starts, strict=True)
        features = np.array([support.sample(view, start, clear) for view, start in rows])
        moves = (truths - starts).clip(-_MOST_MOVE_PX, _MOST_MOVE_PX)
        levels.append(_fit_level(support, features, moves, gene["shape"], progress))
        if len(levels) < len(genome):
            for patch, shape in zip(patches, shapes, strict=True):
                levels[-1].step(View(patch), shape, clear)
    return Personal(anchors, tuple(levels), clear, np.full(len(clear), -1, np.int32))


def _example(
    rng: Generator, core: Core, anchors: Anchors, example: Example
) -> tuple[Gray, Points, Points]:
    """A patch as tracking might cut it, the start that the core then gives, and the labels."""
    turn, shift, slip = (complex(*rng.normal(0, _JITTER, 2)) for _ in range(3))
    sighting = example.sighting
    to_frame = sighting.placement.after(Similarity(1 + turn, shift)).after(PATCH_TO_UNIT)
    patch, to_patch = example.frame.cut(to_frame), to_frame.inverse()
    patch = degrade(rng, patch) if rng.random() < _DEGRADED_SHARE else patch
    near = Similarity(1 + 0j, slip * UNIT_PX).after(to_patch)(sighting.points_px)
    fit = core.hierarchy.fit(patch, core.clusters.constrain(near, START_MODES), sighting.mirrored)
    return patch, anchors.place(fit.shape), to_patch(example.points_px)


def _displaced(rng: Generator, gene: Gene, shapes: Shapes) -> Shapes:
    """A few frames show few of the core's errors, and would soon be learnt by heart."""
    offsets = rng.normal(0, gene["offset"] * PERCENT_PX, (len(shapes), 1, 2))
    noise = rng.normal(0, gene["noise"] * PERCENT_PX, shapes.shape)
    return np.asarray(shapes + offsets + noise, np.float32)


def _fit_level(
    support: CellSupport, features: Features, moves: Shapes, shape: bool, progress: Progress
) -> Level:
    """Each part learns half of the move, so their sum is the mean of two opinions."""
    looks, halves = support.point_count * POINT_FEATURES, moves * np.float32(0.5)
    features[:, looks:] *= shape

    def group(point: int) -> FlatTrees:
        own = point * POINT_FEATURES + np.arange(POINT_FEATURES)
        columns = np.r_[own, looks + POINT_OUTPUTS * point + np.arange(2)].astype(np.int32)
        return grow(features, columns, halves[:, point], GROWTH)

    trees = gather(in_threads(group, range(support.point_count), progress, "boosting"))
    return Level(support, _fit_ridge(features, halves), trees)


def _fit_ridge(features: Features, moves: Shapes) -> Linear:
    """Solved among the examples, not the features, so its cost is linear in the points."""
    wanted = np.pad(np.nan_to_num(moves), ((0, 0), (0, 0), (0, 1))).reshape(len(moves), -1)
    mean_in, mean_out = features.mean(axis=0, dtype=np.float32), wanted.mean(axis=0)
    centred = features - mean_in
    likeness = centred @ centred.T
    ridge = np.eye(len(moves), dtype=np.float32) * (_PENALTY * FEATURE_ONE**2 * len(moves))
    duals = scipy.linalg.solve(likeness + ridge, wanted - mean_out, assume_a="pos")
    basis = np.linalg.svd(likeness @ duals, full_matrices=False).Vh[:_RANK]
    rows = (duals @ basis.T).T @ centred
    return from_experts((), [to_bytes(rows, basis, mean_in, mean_out)])
