"""Examples for the hierarchy: a patch cut around a wrong start, and the truth within it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

from facewire.boosted.hierarchy import mirror_shape
from facewire.core.sighting import START_MODES
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.patch import PATCH_PX, PATCH_TO_UNIT, UNIT_PX, cut_patch
from facewire.shapes.pose_estimator import PoseEstimator
from facewire.shapes.procrustes import Similarity
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.scenery import cover, degrade
from facewire.training.generic.stills import INNER, Photo, Still, frame_photo
from facewire.training.learners.threads import seeded_map
from facewire.types import Floats, Gray, Indices, Points, Shapes

MIRROR = IBUG68.mirror_order()


def fit_pose_estimator(rng: Generator, renders: list[Still]) -> PoseEstimator:
    shapes = np.array([still.points_px[INNER] for still in renders])
    shapes += rng.normal(0, 0.7, shapes.shape)  # so that no one point is trusted too far
    rows = (shapes - shapes.mean(axis=1, keepdims=True)).transpose(0, 2, 1).reshape(-1, len(INNER))
    axes = np.concatenate([still.axes_px for still in renders])
    weights = np.zeros((3, len(IBUG68)), np.float32)
    weights[:, INNER] = Ridge(fit_intercept=False).fit(rows, axes).coef_
    weights[:, INNER] -= weights[:, INNER].mean(axis=1, keepdims=True)
    return PoseEstimator(weights)


def upright(estimator: PoseEstimator, stills: Sequence[Still | Photo]) -> tuple[Shapes, Floats]:
    """Each shape at unit size, and its yaw."""
    placed = [(estimator.read(still.points_px), still.points_px) for still in stills]
    shapes = np.array([placement.inverse()(points) for (placement, _), points in placed])
    return shapes, np.array([yaw_deg for (_, yaw_deg), _ in placed], np.float32)


def photo_stills(
    rng: Generator,
    estimator: PoseEstimator,
    renders: list[Still],
    photos: list[Photo],
    backdrops: Gray,
) -> list[Still]:
    """Photographs, with the facing and expression that rendered shapes like theirs have."""
    known, yaw_deg = upright(estimator, renders)
    frontal, asked = np.abs(yaw_deg) < 45, upright(estimator, photos)[0]
    known_rows, rows = (
        shapes[:, INNER].reshape(len(shapes), -1) for shapes in (known[frontal], asked)
    )
    facing = np.array([still.facing for still in renders])[frontal]
    expression = np.array([still.expression for still in renders])[frontal]
    facings = KNeighborsRegressor(8).fit(known_rows, facing).predict(rows)
    expressions = Ridge(alpha=1e-4 * len(known_rows)).fit(known_rows, expression).predict(rows)
    expressions -= np.quantile(expressions, 0.35, axis=0)  # most faces rest in most channels
    return [
        Still(*frame_photo(rng, photo, backdrops), its_facing, its_expression, None)
        for photo, its_facing, its_expression in zip(photos, facings, expressions, strict=True)
    ]


@dataclass(eq=False)
class Examples:
    patches: Gray  # (examples, PATCH_PX, PATCH_PX)
    shapes: Shapes  # where the levels so far have put the points
    clear: Floats
    true_shapes: Shapes
    true_clear: Floats
    true_cues: Floats
    sitters: Indices


def slipped(rng: Generator, shape: Points) -> Points:
    """An upright shape with its eyes right, but its nose on the mouth or its mouth on the nose."""
    eyes = shape[IBUG68.select("eye")].mean(axis=0)
    longer = np.exp(rng.uniform(0.15, 0.45) * rng.choice((1, 1, -1)))
    return np.asarray(eyes + (shape - eyes) * (longer ** rng.random(), longer), np.float32)


class Synthesiser:
    def __init__(
        self,
        estimator: PoseEstimator,
        clusters: ShapeClusters,
        stills: list[Still],
        backdrops: Gray,
        channels: Indices,
        cue_mirror: Indices,
    ) -> None:
        self.estimator, self.clusters, self.backdrops = estimator, clusters, backdrops
        self.channels, self.cue_mirror = channels, cue_mirror
        shapes, yaw_deg = upright(estimator, stills)
        self.others, self.other_yaws_deg = shapes[yaw_deg.argsort()], np.sort(yaw_deg)

    def start(self, rng: Generator, truth: Points) -> Points:
        """Where tracking, or a proposal, might begin: part way to another face, and displaced."""
        placement, yaw_deg = self.estimator.read(truth)
        rough = rng.random() < 0.3
        near = np.searchsorted(self.other_yaws_deg, yaw_deg + rng.normal(0, 20 if rough else 10))
        other = self.others[np.clip(near + rng.integers(-200, 200), 0, len(self.others) - 1)]
        own = placement.inverse()(truth)
        blend = own + np.float32(rng.uniform(0.3, 1) if rough else rng.uniform(0, 0.5)) * (
            other - own
        )
        if rough and rng.random() < 0.3:
            blend = slipped(rng, blend)
        size = rng.uniform(1, 3) if rough else rng.uniform(0.2, 1)
        turn, shift = (complex(*rng.normal(0, size * spread, 2)) for spread in (0.04, 0.055))
        moved = placement.after(Similarity(np.exp(turn), shift))(blend)
        return self.clusters.constrain(moved, START_MODES)

    def example(self, rng: Generator, still: Still) -> tuple[Gray, Points, Points, Floats, Floats]:
        start = self.start(rng, still.points_px)
        placement, yaw_deg = self.estimator.read(start)
        to_still = placement.after(PATCH_TO_UNIT)
        patch = cut_patch(still.image, to_still)
        start, truth = to_still.inverse()(start), to_still.inverse()(still.points_px)
        clear = still.clear.astype(np.float32)
        if rng.random() < 0.25:
            patch, where = cover(rng, patch, UNIT_PX, self.backdrops)
            x, y = truth.round().astype(int).clip(0, PATCH_PX - 1).T
            clear *= 1 - where[y, x] / 255
        patch = degrade(rng, patch) if rng.random() < 0.7 else patch
        cues = np.r_[still.facing, still.expression[self.channels]].astype(np.float32)
        if yaw_deg < rng.uniform(-22, 22):
            start, truth = mirror_shape(start, MIRROR), mirror_shape(truth, MIRROR)
            patch, clear, cues = (
                np.asarray(cv2.flip(patch, 1)),
                clear[MIRROR],
                cues[self.cue_mirror],
            )
        return patch, start, truth, clear, cues

    def examples(self, rng: Generator, stills: list[Still]) -> Examples:
        made = seeded_map(rng, self.example, stills)
        patches, starts, truths, clear, cues = map(np.array, zip(*made, strict=True))
        sitters = np.array([still.sitter for still in stills], np.int32)
        return Examples(patches, starts, np.ones_like(clear), truths, clear, cues, sitters)
