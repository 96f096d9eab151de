"""Learning an active shape model: the bundled one, and one from a user's labels."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from facewire.asm.profiles import COMPONENTS, PROFILE_SIZE, Profiles
from facewire.asm.pyramid import CELLS_PX
from facewire.asm.subspace import subspaces
from facewire.core.model import Core
from facewire.formats.model import load_model
from facewire.methods.anchors import Anchors
from facewire.methods.asm import ActiveShape, extend
from facewire.shapes.clusters import ShapeClusters
from facewire.shapes.pose_estimator import PoseEstimator
from facewire.shapes.procrustes import align, to_tangent
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.material import upright
from facewire.training.generic.stills import MIRROR, Still
from facewire.training.learners.profiles import ProfileExample, teach
from facewire.training.learners.shape_model import fit_clusters
from facewire.training.personal.anchoring import fit_anchors
from facewire.training.personal.examples import Example
from facewire.types import Floats, Points, Progress, Shapes

CLUSTERS = 9
BUNDLED_STEPS, BUNDLED_RATE = 80_000, 0.6
PERSONAL_STEPS, PERSONAL_RATE = 2000, 0.25
_SHAPES = 8000
_MADE_SHAPES = 1500
_SAME_POINT_UNITS = 0.04
_OWN_VARIETY = 0.5  # of one person's shapes in a view, against that of all people's
_HIDDEN_WEIGHT = 0.3


def fit_bundled_asm(
    rng: Generator,
    estimator: PoseEstimator,
    stills: list[Still],
    *,
    cluster_count: int = CLUSTERS,
    steps: int = BUNDLED_STEPS,
) -> ActiveShape:
    shapes = upright(estimator, [stills[n] for n in rng.permutation(len(stills))[:_SHAPES]])[0]
    both_ways = np.concatenate([shapes, [_mirrored(shape, 0) for shape in shapes]])
    clusters = fit_clusters(both_ways, cluster_count, kept_variance=1.0)
    profiles = _untaught(rng, estimator, clusters)

    def pick(_: float) -> ProfileExample:
        still = stills[rng.integers(len(stills))]
        image, points_px = still.image, still.points_px
        weights = np.maximum(still.facing, _HIDDEN_WEIGHT) * still.clear
        if rng.random() < 0.5:
            image, weights = np.ascontiguousarray(image[:, ::-1]), weights[MIRROR]
            points_px = _mirrored(points_px, image.shape[1] - 1)
        return ProfileExample(image, estimator.read(points_px)[0], points_px, weights)

    teach(rng, clusters, profiles, pick, steps, BUNDLED_RATE)
    return ActiveShape(clusters, profiles)


def fit_personal_asm(
    examples: Sequence[Example], core: Core, seed: int, progress: Progress
) -> ActiveShape:
    """The user's points join the core's in one shape, so that even a lone point has a shape to
    hold it. A few pictures cannot show every view, so learning starts from the bundled model.
    """
    rng, bundled = np.random.default_rng(seed), load_model("asm").method
    assert isinstance(bundled, ActiveShape)
    anchors = fit_anchors(core.locator.estimator, examples)
    pictures = [_picture(anchors, example) for example in examples]
    shapes = _made_shapes(rng, bundled.clusters, anchors, pictures)
    clusters = fit_clusters(shapes, CLUSTERS, seed, kept_variance=1.0)
    profiles = _inherit(bundled, clusters, core)

    def pick(done: float) -> ProfileExample:
        progress(done, "learning the profiles")
        return pictures[rng.integers(len(pictures))]

    teach(rng, clusters, profiles, pick, PERSONAL_STEPS, PERSONAL_RATE)
    return ActiveShape(clusters, profiles, anchors)


def _mirrored(shape: Points, width: float) -> Points:
    return np.ascontiguousarray(shape[MIRROR] * (-1, 1) + (width, 0), np.float32)


def _untaught(rng: Generator, estimator: PoseEstimator, clusters: ShapeClusters) -> Profiles:
    """Each component starts out favoured by a range of yaws, so that they come to differ."""
    means = clusters.means.reshape(len(clusters.means), -1, 2)
    normals = np.array([_normals(estimator.read(mean).placement.undo(mean)) for mean in means])
    size = len(CELLS_PX), means.shape[1], PROFILE_SIZE, COMPONENTS
    yaws_deg = np.array([estimator.read(mean).yaw_deg for mean in means])
    biases = np.zeros((len(CELLS_PX), *normals.shape[:2], COMPONENTS), np.float32)
    biases -= ((yaws_deg[:, None, None] - np.linspace(-70, 70, COMPONENTS)) / 40) ** 2 / 2
    return Profiles(normals, rng.normal(0, 0.02, size).astype(np.float32), biases)


def _normals(shape: Points) -> Points:
    tangents = np.zeros_like(shape)
    for line in map(np.array, IBUG68.outlines):
        edges = np.diff(shape[line], axis=0)
        tangents[line[:-1]] += edges
        tangents[line[1:]] += edges
    angles = np.arctan2(tangents[:, 1], tangents[:, 0])
    return np.stack([-np.sin(angles), np.cos(angles)], axis=1)


def _picture(anchors: Anchors, example: Example) -> ProfileExample:
    """A point with no label takes its anchor's place in the shape, and learns no profile."""
    sighting, placed = example.sighting, ~np.isnan(example.points_px[:, 0])
    points_px = extend(anchors, sighting.fit.points_px)
    points_px[len(sighting.fit.points_px) :][placed] = example.points_px[placed]
    weights = np.r_[sighting.fit.clear, placed * np.where(example.hidden, _HIDDEN_WEIGHT, 1)]
    return ProfileExample(example.frame.pixels, sighting.fit.placement, points_px, weights)


def _made_shapes(
    rng: Generator, general: ShapeClusters, anchors: Anchors, pictures: list[ProfileExample]
) -> Shapes:
    """The labelled shapes, varied as shapes like them vary; and any face, for the unseen views."""
    pieces, count, shapes = subspaces(general), len(general.reference), []
    for n in range(_MADE_SHAPES):
        labelled = pictures[n % len(pictures)].points_px
        to_unit = align(general.reference, labelled[:count]).inverse()
        change = _draw(rng, pieces[_nearest(general, labelled)].modes)
        shapes.append(to_unit(labelled) + _OWN_VARIETY * extend(anchors, change))
        mean, modes = pieces[n % len(pieces)]
        shapes.append(extend(anchors, mean.reshape(-1, 2) + _draw(rng, modes)))
    return np.array(shapes)


def _draw(rng: Generator, modes: Floats) -> Points:
    return np.asarray(rng.standard_normal(len(modes), np.float32) @ modes).reshape(-1, 2)


def _nearest(general: ShapeClusters, shape: Points) -> int:
    tangent = to_tangent(shape[: len(general.reference)], general.reference)
    return int(general.distances(tangent).argmin())


def _inherit(bundled: ActiveShape, clusters: ShapeClusters, core: Core) -> Profiles:
    """Each point starts with the profiles of the core point that it lies on, if there is one."""
    views = [_nearest(bundled.clusters, mean.reshape(-1, 2)) for mean in clusters.means]
    unit = abs(
        core.locator.estimator.read(clusters.reference[: core.locator.point_count]).placement.factor
    )
    means = clusters.means.reshape(len(views), -1, 1, 2) / unit
    apart = np.linalg.norm(means - means[:, None, : core.locator.point_count, 0], axis=3).mean(
        axis=0
    )
    kin = apart.argmin(axis=1)
    share = np.exp(-((apart.min(axis=1) / _SAME_POINT_UNITS) ** 2))[:, None, None]
    known = bundled.profiles
    return Profiles(
        np.ascontiguousarray(known.normals[views][:, kin]),
        np.ascontiguousarray(known.templates[:, kin] * share, np.float32),
        np.ascontiguousarray(known.biases[:, views][:, :, kin]),
    )
