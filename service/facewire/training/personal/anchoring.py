"""Learning which of the core's points each labelled point moves with."""

from collections.abc import Sequence

import numpy as np

from facewire.methods.anchors import Anchors
from facewire.shapes.pose_estimator import PoseEstimator
from facewire.training.personal.examples import Example, LabelledExample, upright
from facewire.training.suggest import most_varied
from facewire.types import Doubles, Shapes

_KNOWN_SHAPES = 24
_LEAST_BELIEF = 0.05
_MEDIANS = 4.0  # a label is wrong only if it also misses by this many of its point's usual
# All in face units.
_NOISE = 0.01  # of a label against the core
_NEAR = 0.03  # core points nearer than this are equally near
_OFF, _BLUNDER = 0.05, 0.2
_FAR_COST = 0.5
_OFFSET_COST = 0.2


def fit_anchors(estimator: PoseEstimator, examples: Sequence[Example]) -> Anchors:
    labels, cores = (shapes.astype(np.float64) for shapes in upright(examples))
    axes = estimator.weights.astype(np.float64)
    clear = np.array([example.sighting.fit.clear for example in examples], np.float64)
    rows = [_tie(labels[:, point], cores, clear, axes) for point in range(labels.shape[1])]
    weights, nearness = (np.array(part, np.float32) for part in zip(*rows, strict=True))
    cores_px: Shapes = np.array([example.sighting.fit.points_px for example in examples])
    return Anchors(weights, nearness, cores_px[most_varied(cores_px, _KNOWN_SHAPES)])


def without_blunders(
    estimator: PoseEstimator, examples: list[LabelledExample]
) -> list[LabelledExample]:
    """Unlabel points that lie far from their anchors, and frames in which most points are off."""
    labels, cores = upright(examples)
    errors = np.linalg.norm(fit_anchors(estimator, examples).weights @ cores - labels, axis=2)
    usual, placed = np.nanmedian(errors, axis=0), (~np.isnan(errors)).sum(axis=1)
    mostly_off = (errors > np.maximum(_OFF, _MEDIANS * usual)).sum(axis=1) > np.maximum(
        placed / 2, 2
    )
    wrong = (errors > np.maximum(_BLUNDER, _MEDIANS * usual)) | mostly_off[:, None]
    return [example.without(row) for example, row in zip(examples, wrong, strict=True)]


def _tie(labels: Doubles, cores: Doubles, clear: Doubles, axes: Doubles) -> tuple[Doubles, Doubles]:
    """One point as a blend of core points, plus an offset along the head's three axes.

    The axes are themselves sums of core points, so the offset folds into the blend. A far point
    costs more to lean on, so with few labels the nearest ones decide.
    """
    placed, count = ~np.isnan(labels[:, 0]), cores.shape[1]
    if not placed.any():
        return np.full(count, 1 / count), np.full(count, 1 / count)
    misses = cores[placed] - labels[placed, None]
    apart = np.median(np.square(misses).sum(axis=2), axis=0) + _NEAR**2
    terms = np.concatenate([misses, axes @ cores[placed]], axis=1)
    costs = np.diag(np.r_[_FAR_COST * apart**1.5, np.full(3, _OFFSET_COST)])
    nearness = apart**-3 / (apart**-3).sum()
    # How the core errs under a hand says little about how it errs otherwise.
    belief = shown = (clear[placed] @ nearness * clear[placed].mean(axis=1)) ** 2 + _LEAST_BELIEF
    in_blend = np.r_[np.ones(count), np.zeros(3)]
    for _ in range(4):  # a label far from the rest counts less each time
        rows = (terms * belief[:, None, None]).transpose(0, 2, 1).reshape(-1, count + 3)
        solved = np.linalg.solve(rows.T @ rows + costs, in_blend)
        solved /= solved @ in_blend
        left = np.linalg.norm(solved @ terms, axis=1)
        belief = shown / np.hypot(1, left / (2 * np.median(left) + _NOISE))
    return solved[:count] + solved[count:] @ axes, nearness
