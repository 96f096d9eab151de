"""Learning the confidence: one more cue of the last level, from fits that hit and that missed."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression

from facewire.boosted.hierarchy import Hierarchy, mirror_shape
from facewire.boosted.proposer import VIEWS, Proposer
from facewire.boosted.support import View
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.patch import PATCH_TO_UNIT, UNIT_PX, cut_patch
from facewire.shapes.procrustes import Similarity
from facewire.tracking.proposals import best_of_each_place, same_place
from facewire.tracking.search import Search
from facewire.tracking.sighting import START_MODES
from facewire.training.generic.examples import Examples
from facewire.training.generic.levels import BORDERS_DEG
from facewire.training.generic.scenes import Scene
from facewire.training.generic.stills import INNER
from facewire.training.ridge import fit_linear, join
from facewire.types import Features, Gray, Points

HIT_UNITS, MISS_UNITS = 0.1, 0.22  # of mean error; fits between the two teach nothing
PENALTY = 3.0
Seen = tuple[Features, float]  # what the last level samples, and the yaw that picks its expert


def add_confidence(
    rng: Generator,
    clusters: ShapeClusters,
    hierarchy: Hierarchy,
    proposer: Proposer,
    examples: Examples,
    scenes: list[Scene],
) -> Hierarchy:
    """`examples` must be new to the hierarchy's levels, and still at their starts."""
    hits, misses = [], []
    for patch, start, truth in zip(
        examples.patches, examples.shapes, examples.true_shapes, strict=True
    ):
        seen, shape = _look(hierarchy, patch, start)
        error = np.linalg.norm(shape - truth, axis=1)[INNER].mean() / UNIT_PX
        hits += [seen] * bool(error < HIT_UNITS)
        misses += [seen] * bool(error > MISS_UNITS)
    for scene in scenes:
        for start_px in _false_starts(rng, proposer, scene):
            misses += _chase(clusters, hierarchy, scene, start_px, int(rng.integers(1, 4)))
    features, yaw_deg = map(np.array, zip(*hits, *misses, strict=True))
    signs = np.where(np.arange(len(features)) < len(hits), 1, -1).astype(np.float32)
    learn = rng.random(len(signs)) < 0.85
    weights = learn.astype(np.float32)
    for _ in range(2):  # the second time on those near the border alone, as a hinge loss would
        linear = fit_linear(features, signs[:, None], PENALTY, (), weights, yaw_deg, BORDERS_DEG)
        scores = np.array(
            [linear.predict(*row) for row in zip(features, yaw_deg.tolist(), strict=True)]
        )
        weights = (learn & (scores[:, 0] * signs < 1)).astype(np.float32)
    odds = LogisticRegression(C=100).fit(scores[~learn], signs[~learn])
    gain, offset = np.float32(odds.coef_.item()), np.float32(odds.intercept_.item())
    linear = replace(linear, basis=linear.basis * gain, bias=linear.bias * gain + offset)
    *levels, last = hierarchy.levels
    assert last.linear
    cue_mirror = np.r_[hierarchy.cue_mirror, len(hierarchy.cue_mirror)].astype(np.int32)
    last = replace(last, linear=join(last.linear, linear))
    return replace(hierarchy, levels=(*levels, last), cue_mirror=cue_mirror)


def _look(hierarchy: Hierarchy, patch: Gray, start: Points) -> tuple[Seen, Points]:
    view, shape, clear = View(patch), start.copy(), np.ones(len(start), np.float32)
    for level in hierarchy.levels[:-1]:
        level.step(view, shape, clear, hierarchy.compass.yaw_deg(shape))
    features = hierarchy.levels[-1].support.sample(view, shape, clear)
    return (features, hierarchy.compass.yaw_deg(shape)), shape


def _false_starts(rng: Generator, proposer: Proposer, scene: Scene) -> Iterator[Points]:
    """The proposer's mistakes, and a place where a followed face might just have vanished."""
    proposals = Search(proposer).everywhere(scene.image)
    starts = [(view, placement) for _, view, placement in best_of_each_place(proposals, 6)]
    side = len(scene.image)
    turn = side * rng.uniform(0.1, 0.3) * np.exp(1j * rng.normal(0, 0.25))
    starts.append(
        (int(rng.integers(VIEWS)), Similarity(turn, complex(*rng.uniform(0.2, 0.8, 2)) * side))
    )
    for view, placement in starts:
        if not (scene.placement and same_place(placement, scene.placement, 0.4)):
            yield placement(proposer.shapes[view])


def _chase(
    clusters: ShapeClusters, hierarchy: Hierarchy, scene: Scene, points_px: Points, rounds: int
) -> list[Seen]:
    """What a tracker would see after some rounds from a false start, unless it finds the face."""
    order = hierarchy.point_mirror
    for _ in range(rounds):
        start_px = clusters.constrain(points_px, START_MODES)
        placement, yaw_deg = hierarchy.compass.read(start_px)
        to_scene = placement.after(PATCH_TO_UNIT)
        patch, start = cut_patch(scene.image, to_scene), to_scene.inverse()(start_px)
        if yaw_deg < 0:
            patch, start = np.asarray(cv2.flip(patch, 1)), mirror_shape(start, order)
        seen, shape = _look(hierarchy, patch, start)
        points_px = to_scene(mirror_shape(shape, order) if yaw_deg < 0 else shape)
    if scene.placement is None or scene.points_px is None:
        return [seen]
    error = np.linalg.norm(points_px - scene.points_px, axis=1)[INNER].mean()
    return [seen] if error > MISS_UNITS * abs(scene.placement.turn) else []
