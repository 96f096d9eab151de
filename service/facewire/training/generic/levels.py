"""Learning the locator: each level from the errors that those before it leave."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from facewire.boosted.channels import integrate
from facewire.boosted.hierarchy import Hierarchy
from facewire.boosted.level import POINT_OUTPUTS, Level, move
from facewire.boosted.linear import FAR_DEG, Linear
from facewire.boosted.support import PLACE_FEATURES, CellSupport, sample_cells
from facewire.boosted.trees import NO_TREES, Trees
from facewire.core.locator import Locator
from facewire.kernels import frozen
from facewire.shapes.pose_estimator import PoseEstimator
from facewire.shapes.scheme import IBUG68
from facewire.training.generic import places
from facewire.training.generic.examples import Patches, make_patches
from facewire.training.generic.material import Material, upright
from facewire.training.generic.stills import MIRROR
from facewire.training.learners.ridge import fit_expert, from_experts, moments, nearness
from facewire.training.learners.shape_model import fit_clusters
from facewire.training.learners.trees import FlatTrees, Growth, boost, flatten, gather
from facewire.types import Features, Floats


@dataclass(frozen=True)
class _Plan:
    support: CellSupport
    rank: int
    penalty: float
    focus: float = 4.0  # how sharply examples that are still far off lose their weight


_PLANS = (
    _Plan(places.support_at(places.COARSE, 12.0), rank=20, penalty=3, focus=2),
    _Plan(places.support_at(places.MIDDLING, 7.5), rank=32, penalty=5),
    _Plan(places.support_at(places.FINE, 5.0), rank=48, penalty=10),
    _Plan(places.support_at(places.FINEST, 3.5), rank=68, penalty=20),
)
_STEEP_DEG = 27.0
_FRONTAL = (-18.0, 18.0, -_STEEP_DEG, _STEEP_DEG)
_OTHER_BANDS = (
    (18.0, 42.0, -_STEEP_DEG, _STEEP_DEG),
    (-FAR_DEG, 42.0, -FAR_DEG, -_STEEP_DEG),
    (-FAR_DEG, 42.0, _STEEP_DEG, FAR_DEG),
    (42.0, 66.0, -FAR_DEG, FAR_DEG),
    (66.0, FAR_DEG, -FAR_DEG, FAR_DEG),
)
_GROWTH = Growth(trees=8, depth=4, rate=0.4, column_share=0.6, least_leaf=100)
_BOOSTED = IBUG68.select("lip", "mouth", "eye_right_upper", "eye_left_upper")  # they move the most
_PHOTO_EXAMPLES, _RENDER_EXAMPLES = 3, 2  # from each
_CLEAR_PX = 3.0  # how many pixels of error weigh as much as a wrong "clear"
_OUTPUT_GAINS = np.array((1, 1, _CLEAR_PX), np.float32)
_PHOTO_WEIGHT = 2.0  # users have real faces
_NOISE = 0.3  # of another example's error: levels do worse on new faces than on their own


def fit_locator(rng: Generator, material: Material, log: Callable[[str], None]) -> Locator:
    shapes = upright(material.estimator, material.stills[::5])[0]
    clusters = frozen(
        fit_clusters(np.r_[shapes, shapes[:, MIRROR] * np.array((-1, 1), np.float32)])
    )
    stills = material.renders * _RENDER_EXAMPLES
    stills += (material.photos + material.grimaces) * _PHOTO_EXAMPLES
    patches, levels = make_patches(rng, material, clusters, stills), list[Level]()
    for plan in _PLANS:
        log(f"level {len(levels) + 1}")
        levels.append(_fit_level(rng, material.estimator, patches, plan))
    return Locator(clusters, frozen(Hierarchy(material.estimator, MIRROR, tuple(levels))))


def _fit_level(rng: Generator, estimator: PoseEstimator, patches: Patches, plan: _Plan) -> Level:
    """Also moves the examples on to where this level leaves them."""
    count, support = len(patches.images), plan.support
    errors = (patches.shapes - patches.true_shapes).clip(-3, 3)
    signs = rng.choice(np.array((-_NOISE, _NOISE), np.float32), (count, 1, 1))
    patches.shapes += signs * errors[rng.permutation(count)]
    features = np.empty((count, support.size), np.int16)
    for n, image in enumerate(patches.images):
        features[n] = sample_cells(support, integrate(image), patches.shapes[n], patches.clear[n])
    poses_deg = np.array([estimator.read(shape)[1:] for shape in patches.shapes], np.float32)
    level = frozen(Level(support, _fit_linear(features, poses_deg, patches, plan), NO_TREES))
    for n, (yaw_deg, pitch_deg) in enumerate(poses_deg.tolist()):
        move(level, features[n], patches.shapes[n], patches.clear[n], yaw_deg, pitch_deg)
    if plan is _PLANS[-1]:
        level = level._replace(trees=_fit_trees(support, features, patches))
    return level


def _fit_linear(features: Features, poses_deg: Floats, patches: Patches, plan: _Plan) -> Linear:
    targets = _targets(patches)
    # The few starts that are far off would otherwise take most of a fine level's effort.
    sizes = np.linalg.norm(targets[..., :2], axis=2).mean(axis=1)
    weights = 1 / (1 + (sizes / (2 * np.median(sizes))) ** plan.focus)
    weights[patches.from_photo] *= _PHOTO_WEIGHT
    wanted = (targets * _OUTPUT_GAINS).reshape(len(targets), -1)
    frontal = moments(features, wanted, weights * nearness(_FRONTAL, poses_deg))
    frontal = frontal.with_mirror(places.feature_mirror(plan.support), places.point_mirror())
    experts = [fit_expert(frontal, plan.penalty, plan.rank)]
    for band in _OTHER_BANDS:
        known = moments(features, wanted, weights * nearness(band, poses_deg))
        experts.append(fit_expert(known, plan.penalty, plan.rank))
    linear = from_experts([(-FAR_DEG, *_FRONTAL[1:]), *_OTHER_BANDS], experts)
    for array in linear.basis, linear.bias:
        array[..., 2::POINT_OUTPUTS] /= _CLEAR_PX
    return linear


def _fit_trees(support: CellSupport, features: Features, patches: Patches) -> Trees:
    """For each point, trees on the samples nearest to it, for what the linear part left."""
    left, usual = _targets(patches)[::2], patches.true_shapes.mean(axis=0)

    def group(point: int) -> FlatTrees:
        place = np.linalg.norm(places.positions(support, usual) - usual[point], axis=1).argmin()
        own = place * PLACE_FEATURES + np.arange(PLACE_FEATURES)
        state = len(support.ends) * PLACE_FEATURES + POINT_OUTPUTS * point + np.arange(3)
        columns = np.r_[own, state].astype(np.int32)
        booster = boost(features[::2, columns], left[:, point, :2].clip(-2, 2), _GROWTH)
        return flatten(booster, _GROWTH.depth, columns)

    return gather(map(group, _BOOSTED), POINT_OUTPUTS * _BOOSTED)


def _targets(patches: Patches) -> Floats:
    return np.dstack([patches.true_shapes - patches.shapes, patches.true_clear - patches.clear])
