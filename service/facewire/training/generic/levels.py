"""Learning the hierarchy: each level from the errors that those before it leave."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from facewire.boosted.level import POINT_OUTPUTS, Level, move
from facewire.boosted.support import POINT_FEATURES, CellSupport, View
from facewire.boosted.trees import Trees
from facewire.shapes.pose_estimator import PoseEstimator
from facewire.training.generic.examples import Examples
from facewire.training.generic.expression import readable, with_own_rests
from facewire.training.generic.stills import JAW
from facewire.training.learners.ridge import fit_linear
from facewire.training.learners.trees import FlatTrees, Growth, boost, flatten, gather
from facewire.types import Features, Floats, Indices, Points

BORDERS_DEG = (18.0, 42.0, 66.0)
_CLEAR_PX = 3.0  # how many pixels of error weigh as much as a wrong "clear"
_OUTPUT_GAINS = np.array((1, 1, _CLEAR_PX), np.float32)
_FACING_RANK = 10
_PHOTO_WEIGHT = 1.7  # users have real faces
_NOISE = 0.3  # of another example's error: levels do worse on new faces than on their own


@dataclass(frozen=True)
class Plan:
    sampled: int
    cell_px: float
    rank: int
    penalty: float
    focus: float = 4.0  # how sharply examples that are still far off lose their weight
    growth: Growth | None = None


def fit_level(
    rng: Generator,
    estimator: PoseEstimator,
    reference: Points,
    examples: Examples,
    plan: Plan,
    last: bool,
) -> Level:
    """Also moves the examples on to where this level leaves them."""
    count, point_count = examples.clear.shape
    errors = (examples.shapes - examples.true_shapes).clip(-3, 3)
    signs = rng.choice(np.array((-_NOISE, _NOISE), np.float32), (count, 1, 1))
    examples.shapes += signs * errors[rng.permutation(count)]
    support = CellSupport(point_count, _spread_out(reference, plan.sampled), plan.cell_px)
    features = np.empty((count, support.size), np.int16)
    for n, patch in enumerate(examples.patches):
        features[n] = support.sample(View(patch), examples.shapes[n], examples.clear[n])
    yaw_deg = np.array([estimator.yaw_deg(shape) for shape in examples.shapes], np.float32)
    targets = _targets(examples)
    # The few starts that are far off would otherwise take most of a fine level's effort.
    sizes = np.linalg.norm(targets[..., :2], axis=2).mean(axis=1)
    weights = 1 / (1 + (sizes / (2 * np.median(sizes))) ** plan.focus)
    weights[examples.sitters < 0] *= _PHOTO_WEIGHT
    wanted, blocks = (targets * _OUTPUT_GAINS).reshape(count, -1), [(targets[0].size, plan.rank)]
    if last:
        facing, expression = np.hsplit(examples.true_cues, [point_count])
        used = readable(examples.sitters, yaw_deg, examples.true_clear)
        wanted = np.c_[wanted, facing, with_own_rests(features, expression, examples.sitters, used)]
        channels = expression.shape[1]
        blocks += [(point_count, _FACING_RANK), (channels, channels)]
    linear = fit_linear(features, wanted, plan.penalty, blocks, weights, yaw_deg, BORDERS_DEG)
    for array in linear.basis, linear.bias:
        array[..., 2 : POINT_OUTPUTS * point_count : POINT_OUTPUTS] /= _CLEAR_PX
    level = Level(support, linear, None)
    if plan.growth:
        outputs = np.array(
            [level.predict(*row) for row in zip(features, yaw_deg.tolist(), strict=True)]
        )
        left = targets - outputs[:, : targets[0].size].reshape(targets.shape)
        level = replace(level, trees=fit_trees(support, features[::2], left[::2], plan.growth))
    for n, its_yaw_deg in enumerate(yaw_deg.tolist()):
        move(examples.shapes[n], examples.clear[n], level.predict(features[n], its_yaw_deg))
    return level


def fit_trees(support: CellSupport, features: Features, left: Floats, growth: Growth) -> Trees:
    """For each point, trees on its own samples for what the linear part left."""

    def group(point: int) -> FlatTrees:
        own = np.arange(POINT_FEATURES) + point * POINT_FEATURES
        state = support.point_count * POINT_FEATURES + 3 * point + np.arange(3)
        columns = np.r_[own, state].astype(np.int32)
        wanted = (left[:, point] * _OUTPUT_GAINS).clip(-2, 2)
        ids, cuts, leaves = flatten(
            boost(features[:, columns], wanted, growth), growth.depth, columns
        )
        return ids, cuts, leaves / _OUTPUT_GAINS

    return gather(map(group, range(support.point_count)))


def _targets(examples: Examples) -> Floats:
    return np.dstack([examples.true_shapes - examples.shapes, examples.true_clear - examples.clear])


def _spread_out(reference: Points, count: int) -> Indices:
    """Points far from one another; the jaw says less, so it gets fewer."""
    worth = np.ones(len(reference))
    worth[JAW] = 0.55
    chosen = [int(np.linalg.norm(reference, axis=1).argmin())]
    while len(chosen) < count:
        apart = np.linalg.norm(reference[:, None] - reference[chosen], axis=2).min(axis=1)
        chosen.append(int((apart * worth).argmax()))
    return np.sort(chosen).astype(np.int32)
