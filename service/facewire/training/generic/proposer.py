"""Learning the proposer: a linear screen, then trees, each on the mistakes made so far."""

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression

from facewire.boosted import proposer
from facewire.boosted.proposer import (
    CELL_PX,
    VIEWS,
    WINDOW_FEATURES,
    WINDOW_PX,
    WINDOW_UNIT_PX,
    Proposer,
)
from facewire.boosted.support import FEATURE_ONE
from facewire.core.proposals import Region, reduce, same_place
from facewire.shapes.patch import cut_patch
from facewire.shapes.pose_estimator import PoseEstimator
from facewire.shapes.procrustes import Similarity
from facewire.training.generic.examples import MIRROR, upright
from facewire.training.generic.scenery import cover, degrade
from facewire.training.generic.scenes import Scene
from facewire.training.generic.stills import STILL_UNIT_PX, Still
from facewire.training.learners.trees import Growth, boost, flatten, gather
from facewire.types import Features, Floats, Gray

FRONTAL_DEG = 38.0
SCREEN_RECALL = 0.96  # of single windows; a face has several
GROWTH = Growth(96, 4, 0.25, 0.25, 5, objective="binary:logistic")
_MARGIN_CELLS = 2


def fit_proposer(
    rng: Generator,
    estimator: PoseEstimator,
    stills: list[Still],
    scenes: list[Scene],
    backdrops: Gray,
) -> Proposer:
    shapes, yaw_deg = upright(estimator, stills)
    shapes[yaw_deg < 0] = shapes[yaw_deg < 0][:, MIRROR] * (-1, 1)
    turned = np.abs(yaw_deg) > FRONTAL_DEG
    windows = np.array([_face_window(rng, estimator, still, backdrops) for still in stills])
    windows[yaw_deg < 0] = windows[yaw_deg < 0][:, :, ::-1]
    frontal = windows[~turned]
    frontal[::2] = frontal[::2, :, ::-1]
    faces = [_features(views) for views in (windows[turned][:, :, ::-1], frontal, windows[turned])]
    filters = rng.normal(0, 1, (VIEWS, WINDOW_FEATURES)).astype(np.float32)
    thresholds = np.full(VIEWS, -1e3, np.float32)
    others = [np.zeros((0, WINDOW_FEATURES), np.int16)] * VIEWS
    for part in (scenes[:500], scenes[500:1500]):
        mined = _mine(rng, part, filters, thresholds, 20)
        others = [np.r_[old, new] for old, new in zip(others, mined, strict=True)]
        screens = zip(*map(_fit_screen, faces, others), strict=True)
        filters, thresholds = (np.array(part, np.float32) for part in screens)
    groups = []
    for own, mined_own in zip(
        faces, _mine(rng, scenes[1500:], filters, thresholds, 16), strict=True
    ):
        booster = boost(np.r_[own, mined_own], _labels(own, mined_own)[:, None], GROWTH)
        groups.append(flatten(booster, GROWTH.depth, np.arange(WINDOW_FEATURES, dtype=np.int32)))
    right, front = shapes[turned].mean(axis=0), shapes[~turned].mean(axis=0)
    front = (front + front[MIRROR] * (-1, 1)) / 2
    means = np.array([right[MIRROR] * (-1, 1), front, right], np.float32)
    return Proposer(filters, thresholds, gather(groups), means)


def _face_window(rng: Generator, estimator: PoseEstimator, still: Still, backdrops: Gray) -> Gray:
    """As a scan would meet the face: between two sizes and two steps, and not quite upright."""
    image = (
        cover(rng, still.image, STILL_UNIT_PX, backdrops)[0] if rng.random() < 0.1 else still.image
    )
    size_px = WINDOW_PX + 2 * _MARGIN_CELLS * CELL_PX
    turn = np.exp(complex(rng.uniform(-0.13, 0.13), rng.normal(0, 0.22))) / WINDOW_UNIT_PX
    middle = (size_px - 1) / 2 * (1 + 1j) + complex(*rng.uniform(-0.55, 0.55, 2)) * CELL_PX
    to_still = estimator.read(still.points_px)[0].after(Similarity(turn, -turn * middle))
    window = cut_patch(image, to_still, size_px)
    return degrade(rng, window, softening=False) if rng.random() < 0.6 else window


def _features(windows: Gray) -> Features:
    cells = (proposer.pool(np.ascontiguousarray(window)) for window in windows)
    return np.array([proposer.window_features(own, _MARGIN_CELLS, _MARGIN_CELLS) for own in cells])


def _labels(faces: Features, others: Features) -> Floats:
    return (np.arange(len(faces) + len(others)) < len(faces)).astype(np.float32)


def _fit_screen(faces: Features, others: Features) -> tuple[Floats, float]:
    rows = np.r_[faces, others] / np.float32(FEATURE_ONE)
    rows -= rows.mean(axis=0)
    weights = (
        LogisticRegression(C=3, max_iter=60, tol=1e-3).fit(rows, _labels(faces, others)).coef_[0]
    )
    return weights, float(np.quantile(faces @ weights / FEATURE_ONE, 1 - SCREEN_RECALL))


def _mine(
    rng: Generator, scenes: list[Scene], filters: Floats, thresholds: Floats, most: int
) -> list[Features]:
    """For each view, windows that pass the screen and hold no face: `most` from a scene's size."""
    found: list[list[Features]] = [[] for _ in range(VIEWS)]
    for image, _, placement in scenes:
        for step_px in rng.uniform(1, 2) * np.array((1, 2.2)):
            small, back = reduce(image, Region(0, 0, *image.shape[::-1]), step_px)
            cells = proposer.pool(small)
            for view, row, column in rng.permutation(proposer.screen(cells, filters, thresholds))[
                :most
            ]:
                middle = complex(column, row) * CELL_PX + (WINDOW_PX - 1) / 2 * (1 + 1j)
                at = back.after(Similarity(WINDOW_UNIT_PX + 0j, middle))
                if not (placement and same_place(at, placement, 0.5)):
                    found[view].append(proposer.window_features(cells, int(row), int(column)))
    return [np.array(windows) for windows in found]
