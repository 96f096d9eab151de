"""Learning the confidence: one more cue of the last level, from fits that hit and that missed."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression

from facewire.boosted.hierarchy import Hierarchy, mirror_shape
from facewire.boosted.linear import Linear
from facewire.boosted.proposer import VIEWS, Proposer
from facewire.boosted.support import FEATURE_ONE, View
from facewire.core.proposals import best_of_each_place, same_place
from facewire.core.scans import octaves
from facewire.core.sighting import START_MODES
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.patch import PATCH_TO_UNIT, UNIT_PX, cut_patch
from facewire.shapes.procrustes import Similarity
from facewire.training.generic.examples import Examples, slipped
from facewire.training.generic.levels import BORDERS_DEG
from facewire.training.generic.scenes import Scene
from facewire.training.generic.stills import INNER
from facewire.training.learners.ridge import SHARED_DEG, Expert, from_experts, join, to_bytes
from facewire.types import Doubles, Features, Gray, Points

HIT_UNITS, MISS_UNITS = 0.09, 0.16  # of mean error; fits between the two teach nothing
PHOTO_WEIGHT = 3.0
TURNED_DEG = BORDERS_DEG[1]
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
    seen: list[Seen] = []
    weights: list[float] = []  # above 0 for a hit, below for a miss
    for n, patch in enumerate(examples.patches):
        look, shape = _look(hierarchy, patch, examples.shapes[n])
        error = np.linalg.norm(shape - examples.true_shapes[n], axis=1)[INNER].mean() / UNIT_PX
        if not HIT_UNITS < error < MISS_UNITS:
            seen.append(look)
            weights.append(
                -1 if error >= MISS_UNITS else PHOTO_WEIGHT if examples.sitters[n] < 0 else 1
            )
    for scene in scenes:
        for start_px in _false_starts(rng, proposer, scene):
            seen += _chase(clusters, hierarchy, scene, start_px, int(rng.integers(1, 5)))
    signed = np.pad(weights, (0, len(seen) - len(weights)), constant_values=-1)
    features, yaw_deg = map(np.array, zip(*seen, strict=True))
    # Two judges have more examples each than four would, and do better on real faces.
    frontal, turned = (
        _fit_judge(features[own], signed[own])
        for own in (yaw_deg < TURNED_DEG + SHARED_DEG, yaw_deg > TURNED_DEG - SHARED_DEG)
    )
    experts = [frontal if high <= TURNED_DEG else turned for high in (*BORDERS_DEG, np.inf)]
    linear = from_experts(BORDERS_DEG, experts)
    *levels, last = hierarchy.levels
    assert isinstance(last.linear, Linear)
    cue_mirror = np.r_[hierarchy.cue_mirror, len(hierarchy.cue_mirror)].astype(np.int32)
    last = replace(last, linear=join(last.linear, linear))
    return replace(hierarchy, levels=(*levels, last), cue_mirror=cue_mirror)


def _fit_judge(features: Features, signed_weights: Doubles) -> Expert:
    mean = features.mean(axis=0).astype(np.float32)
    rows = features - mean
    rows /= FEATURE_ONE
    fit = LogisticRegression(C=0.1).fit(rows, signed_weights > 0, np.abs(signed_weights))
    return to_bytes(fit.coef_ / FEATURE_ONE, np.ones((1, 1), np.float32), mean, fit.intercept_)


def _look(hierarchy: Hierarchy, patch: Gray, start: Points) -> tuple[Seen, Points]:
    view, shape, clear = View(patch), start.copy(), np.ones(len(start), np.float32)
    for level in hierarchy.levels[:-1]:
        level.step(view, shape, clear, hierarchy.estimator.yaw_deg(shape))
    features = hierarchy.levels[-1].support.sample(view, shape, clear)
    return (features, hierarchy.estimator.yaw_deg(shape)), shape


def _false_starts(rng: Generator, proposer: Proposer, scene: Scene) -> Iterator[Points]:
    """The proposer's mistakes, a place where a face might just have vanished, and a slip."""
    proposals = [proposal for octave in octaves(proposer, scene.image) for proposal in octave]
    starts = [(view, placement) for _, view, placement in best_of_each_place(proposals, 6)]
    side = len(scene.image)
    turn = side * rng.uniform(0.1, 0.3) * np.exp(1j * rng.normal(0, 0.25))
    starts.append(
        (int(rng.integers(VIEWS)), Similarity(turn, complex(*rng.uniform(0.2, 0.8, 2)) * side))
    )
    if scene.placement and scene.points_px is not None:
        yield scene.placement(slipped(rng, scene.placement.undo(scene.points_px)))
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
        placement, yaw_deg = hierarchy.estimator.read(start_px)
        to_scene = placement.after(PATCH_TO_UNIT)
        patch, start = cut_patch(scene.image, to_scene), to_scene.inverse()(start_px)
        if yaw_deg < 0:
            patch, start = np.asarray(cv2.flip(patch, 1)), mirror_shape(start, order)
        seen, shape = _look(hierarchy, patch, start)
        points_px = to_scene(mirror_shape(shape, order) if yaw_deg < 0 else shape)
    if scene.placement is None or scene.points_px is None:
        return [seen]
    error = np.linalg.norm(points_px - scene.points_px, axis=1)[INNER].mean()
    return [seen] if error > MISS_UNITS * scene.placement.scale else []
