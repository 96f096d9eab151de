"""Learning the locator: each level from the errors that those before it leave."""

import numpy as np
from numpy.random import Generator

from facewire.boosted.channels import integrate
from facewire.boosted.hierarchy import Hierarchy
from facewire.boosted.level import POINT_OUTPUTS, Level, move
from facewire.boosted.linear import FAR_DEG, NO_LINEAR, Linear
from facewire.boosted.network import NO_NETWORK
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
from facewire.training.learners.network import Layout, fit_network
from facewire.training.learners.ridge import fit_expert, from_experts, moments, nearness
from facewire.training.learners.shape_model import fit_clusters
from facewire.training.learners.trees import FlatTrees, Growth, boost, flatten, gather
from facewire.types import Features, Floats

# The coarse levels must cope with any start, pose and cover, which networks do best. The last
# has only small steps to take, which are nearly linear within one band of poses.
_COARSE = (
    (places.support_at(places.COARSE, 11.0), Layout(48, 96, 2, 14_000, rate=3e-3, dropout=0.05)),
    (places.support_at(places.FINE, 5.5), Layout(64, 96, 2, 16_000, rate=2.5e-3, decay=0.1)),
)
_FINEST, _RANK, _PENALTY = places.support_at(places.FINEST, 3.5), 44, 28.0
_STEEP_DEG = 27.0
_FRONTAL = (-18.0, 18.0, -_STEEP_DEG, _STEEP_DEG)
_OTHER_BANDS = (
    (18.0, 42.0, -_STEEP_DEG, _STEEP_DEG),
    (-FAR_DEG, 42.0, -FAR_DEG, -_STEEP_DEG),
    (-FAR_DEG, 42.0, _STEEP_DEG, FAR_DEG),
    (42.0, 66.0, -FAR_DEG, FAR_DEG),
    (66.0, FAR_DEG, -FAR_DEG, FAR_DEG),
)
_GROWTH = Growth(trees=12, depth=4, rate=0.4, column_share=0.6, least_leaf=100)
_BOOSTED = IBUG68.select("lip", "mouth", "eye_right_upper", "eye_left_upper")  # they move the most
_PHOTO_EXAMPLES, _RENDER_EXAMPLES = 3, 2  # from each
_CLEAR_PX = 1.5  # how many pixels of error weigh as much as a wrong "clear"
_OUTPUT_GAINS = np.array((1, 1, _CLEAR_PX), np.float32)
_PHOTO_WEIGHT = 1.7  # users have real faces
_NOISE = 0.3  # of another example's error: levels do worse on new faces than on their own


def fit_locator(rng: Generator, material: Material, effort: float) -> Locator:
    shapes = upright(material.estimator, material.stills[::5])[0]
    clusters = frozen(
        fit_clusters(np.r_[shapes, shapes[:, MIRROR] * np.array((-1, 1), np.float32)])
    )
    stills = material.renders * _RENDER_EXAMPLES
    stills += (material.photos + material.grimaces) * _PHOTO_EXAMPLES
    patches = make_patches(rng, material, clusters, stills)
    levels = [
        _fit_coarse(rng, patches, support, layout.scaled(effort)) for support, layout in _COARSE
    ]
    levels.append(_fit_finest(rng, material.estimator, patches))
    hierarchy = frozen(Hierarchy(material.estimator, MIRROR, tuple(levels)))
    return Locator(clusters, hierarchy)


def _fit_coarse(rng: Generator, patches: Patches, support: CellSupport, layout: Layout) -> Level:
    """Also moves the examples on to where this level leaves them."""
    features, targets = _sample(rng, patches, support), _targets(patches)
    usual_px = np.median(np.linalg.norm(targets[..., :2], axis=2))
    units = np.tile(np.array((usual_px, usual_px, 1), np.float32), len(MIRROR))

    def slopes(outputs: Floats, wanted: Floats) -> Floats:
        misses = (outputs - wanted).reshape(len(outputs), -1, POINT_OUTPUTS)
        # The loss grows with the distance, not its square, so far starts do not take over.
        misses[..., :2] /= np.sqrt(misses[..., :1] ** 2 + misses[..., 1:2] ** 2 + 0.1)
        misses[..., 2] *= 2
        return np.asarray(misses.reshape(outputs.shape))

    wanted, chances = targets.reshape(len(targets), -1) / units, _weights(patches)
    network = fit_network(rng, features, wanted, slopes, len(units), layout, chances)
    level = frozen(Level(support, NO_LINEAR, NO_TREES, network._replace(last=network.last * units)))
    for n, row in enumerate(features):
        move(level, row, patches.shapes[n], patches.clear[n], 0.0, 0.0)
    return level


def _fit_finest(rng: Generator, estimator: PoseEstimator, patches: Patches) -> Level:
    features = _sample(rng, patches, _FINEST)
    poses_deg = np.array([estimator.read(shape)[1:] for shape in patches.shapes], np.float32)
    level = frozen(Level(_FINEST, _fit_linear(features, poses_deg, patches), NO_TREES, NO_NETWORK))
    for n, (yaw_deg, pitch_deg) in enumerate(poses_deg.tolist()):
        move(level, features[n], patches.shapes[n], patches.clear[n], yaw_deg, pitch_deg)
    return level._replace(trees=_fit_trees(_FINEST, features, patches))


def _sample(rng: Generator, patches: Patches, support: CellSupport) -> Features:
    count, errors = len(patches.images), (patches.shapes - patches.true_shapes).clip(-3, 3)
    signs = rng.choice(np.array((-_NOISE, _NOISE), np.float32), (count, 1, 1))
    patches.shapes += signs * errors[rng.permutation(count)]
    features = np.empty((count, support.size), np.int16)
    for n, image in enumerate(patches.images):
        features[n] = sample_cells(support, integrate(image), patches.shapes[n], patches.clear[n])
    return features


def _weights(patches: Patches) -> Floats:
    return np.where(patches.from_photo, _PHOTO_WEIGHT, 1).astype(np.float32)


def _fit_linear(features: Features, poses_deg: Floats, patches: Patches) -> Linear:
    targets = _targets(patches)
    # The few starts that are still far off would otherwise take most of the effort.
    sizes = np.linalg.norm(targets[..., :2], axis=2).mean(axis=1)
    weights = _weights(patches) / (1 + (sizes / (1.5 * np.median(sizes))) ** 4)
    wanted = (targets * _OUTPUT_GAINS).reshape(len(targets), -1)
    frontal = moments(features, wanted, weights * nearness(_FRONTAL, poses_deg))
    frontal = frontal.with_mirror(places.feature_mirror(_FINEST), places.point_mirror())
    experts = [fit_expert(frontal, _PENALTY, _RANK)]
    for band in _OTHER_BANDS:
        known = moments(features, wanted, weights * nearness(band, poses_deg))
        experts.append(fit_expert(known, _PENALTY, _RANK))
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
