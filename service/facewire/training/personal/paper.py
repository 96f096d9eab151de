"""The paper's tracker and its linear baseline (Section III-A and III-B, and Algorithm 2)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from facewire.boosted.level import POINT_OUTPUTS
from facewire.boosted.pixels import PIXEL_ONE, PixelLevel, PixelSupport
from facewire.boosted.trees import NO_TREES
from facewire.core.model import Core
from facewire.kernels import frozen
from facewire.methods.predictors import WINDOW_PX, Predictors, window_on
from facewire.training.genes import PERCENT_PX, Gene, Genome
from facewire.training.learners.per_point import fit_local, grow, in_threads
from facewire.training.learners.trees import FlatTrees, Growth, gather
from facewire.training.personal.anchoring import fit_anchors
from facewire.training.personal.examples import Example, example_count
from facewire.training.progress import part
from facewire.types import Features, Floats, Gray, Indices, Points, Progress, Shapes

SUPPORT_PIXELS = 80  # the paper's D_S
ROTATION_DEG = 8.0  # σR
ROUNDS = 3  # r
GROWTH = Growth(trees=100, depth=5, rate=0.1, column_share=0.15, least_leaf=8, bins=16, threads=1)
_ROTATIONS = 24  # N_R
_EXAMPLES = 96  # of each frame
_MOST_PARTNERS = 67  # so that the cost of large schemes grows with the points, not their square
_LEASH = 0.15
_LINEAR_PENALTY = (4 * PIXEL_ONE) ** 2  # as if each pixel had 4 grey levels of noise


class _Window(NamedTuple):
    image: Gray
    truth: Points  # NaN where unknown
    filled: Points  # the anchor stands in for what is unknown


_Learn = Callable[[PixelSupport, Features, Shapes, Progress], PixelLevel]


def fit_paper(
    core: Core, examples: Sequence[Example], genome: Genome, seed: int, progress: Progress
) -> Predictors:
    return _fit(core, examples, genome, seed, progress, _boosted_level)


def fit_baseline(
    core: Core, examples: Sequence[Example], genome: Genome, seed: int, progress: Progress
) -> Predictors:
    return _fit(core, examples, genome, seed, progress, _linear_level)


def _fit(
    core: Core,
    examples: Sequence[Example],
    genome: Genome,
    seed: int,
    progress: Progress,
    learn: _Learn,
) -> Predictors:
    rng, anchors = np.random.default_rng(seed), fit_anchors(core.locator.estimator, examples)
    count = example_count(examples, _EXAMPLES)
    pictures = [
        _rotated(rng, example, anchors.place(example.sighting.fit.points_px))
        for _ in range(min(_ROTATIONS, count // len(examples)))
        for example in examples
    ]
    levels = []
    for number, gene in enumerate(genome):
        support = _support(rng, pictures, gene)
        made = [_example(rng, pictures[n % len(pictures)], support, gene) for n in range(count)]
        features, moves = map(np.array, zip(*made, strict=True))
        share = part(progress, number / len(genome), (number + 1) / len(genome))
        levels.append(learn(support, features, moves, share))
    return Predictors(anchors, tuple(levels), ROUNDS, _LEASH)


def _rotated(rng: Generator, example: Example, anchored_px: Points) -> _Window:
    rotation = np.exp(1j * np.radians(rng.normal(0, ROTATION_DEG)))
    to_frame = window_on(example.sighting.fit.placement, complex(rotation))
    truth = to_frame.inverse()(example.points_px)
    filled = np.where(np.isnan(truth), to_frame.inverse()(anchored_px), truth)
    return _Window(example.frame.cut(to_frame, WINDOW_PX), truth, filled)


def _support(rng: Generator, pictures: list[_Window], gene: Gene) -> PixelSupport:
    """Pixels drawn evenly from the support circle; the template is their mean at the labels."""
    size = len(pictures[0].truth), SUPPORT_PIXELS
    radii_px = gene["support"] * PERCENT_PX * np.sqrt(rng.random(size))
    angles = rng.uniform(0, 2 * np.pi, size)
    offsets_px = np.dstack([radii_px * np.cos(angles), radii_px * np.sin(angles)])
    partners = _partners(pictures[0].filled, _MOST_PARTNERS if gene["shape"] else 0)
    raw = PixelSupport(offsets_px.astype(np.float32), np.zeros(size, np.float32), partners)
    total = sum(
        _sample(raw, it.image, it.filled)[:, :SUPPORT_PIXELS] / PIXEL_ONE for it in pictures
    )
    return PixelSupport(raw.offsets_px, np.array(total / len(pictures), np.float32), partners)


def _partners(shape: Points, most: int) -> Indices:
    """Every other point, or as many as allowed, evenly from near to far."""
    apart = np.linalg.norm(shape[:, None] - shape, axis=2) - np.eye(len(shape))
    others = apart.argsort(axis=1)[:, 1:]
    kept = np.linspace(0, len(shape) - 2, min(most, len(shape) - 1)).round().astype(int)
    return np.ascontiguousarray(others[:, kept], np.int32)


def _sample(support: PixelSupport, image: Gray, shape: Points) -> Features:
    return support.sample(image, shape).reshape(len(shape), -1)


def _example(
    rng: Generator, picture: _Window, support: PixelSupport, gene: Gene
) -> tuple[Features, Floats]:
    """Eq. 13 and Fig. 2: all points take one offset, and each sees its partners through noise."""
    offset = rng.standard_normal(2, np.float32) * gene["offset"] * PERCENT_PX
    shape = picture.filled + offset
    features = _sample(support, picture.image, shape)
    noise = rng.standard_normal(shape.shape) * gene["noise"] * PERCENT_PX * PIXEL_ONE
    features[:, SUPPORT_PIXELS:] += noise.astype(np.int16)[support.partners].reshape(len(shape), -1)
    return features, picture.truth - shape


def _boosted_level(
    support: PixelSupport, features: Features, moves: Shapes, progress: Progress
) -> PixelLevel:
    count, points, width = features.shape

    def group(number: int) -> FlatTrees:
        point, axis = divmod(number, 2)
        columns = np.arange(point * width, (point + 1) * width, dtype=np.int32)
        return grow(features.reshape(count, -1), columns, moves[:, point, axis, None], GROWTH)

    firsts = POINT_OUTPUTS * np.arange(points)[:, None] + (0, 1)
    groups = in_threads(group, range(2 * points), progress, "boosting")
    return PixelLevel(support, None, frozen(gather(groups, firsts.ravel())))


def _linear_level(
    support: PixelSupport, features: Features, moves: Shapes, progress: Progress
) -> PixelLevel:
    progress(0, "fitting linear predictors")
    return PixelLevel(support, fit_local(features, moves, _LINEAR_PENALTY), frozen(NO_TREES))
