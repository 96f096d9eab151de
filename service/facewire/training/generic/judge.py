"""Learning the judge, from fits that hit and fits that missed."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from facewire.boosted.proposer import Proposer
from facewire.core.frame import Frame
from facewire.core.judge import Judge
from facewire.core.locator import Fit, Locator
from facewire.core.proposals import Proposals, best_of_each_place, same_place
from facewire.shapes.procrustes import Similarity
from facewire.training.generic.encounters import Encounters
from facewire.training.generic.material import Material
from facewire.training.generic.scenes import Scene, random_scene
from facewire.training.generic.starts import slipped
from facewire.training.generic.stills import EYES, INNER, MIRROR, Still
from facewire.training.generic.workers import columns, seeded_stream
from facewire.training.learners.network import Layout, fit_network
from facewire.types import Features, Floats, Points

_HIT_UNITS, _MISS_UNITS = 0.09, 0.17  # of mean error; fits between the two teach nothing
_SCENES, _MOST_STARTS = 20_000, 8  # false starts, of each
_COVERS = 1.5  # so much more often than in other examples
_LAYOUT = Layout(
    waist=32, units=64, corrections=1, steps=16_000, rate=3e-3, decay=0.3, dropout=0.25
)
_VISIBILITY_WEIGHT = 0.1  # of one point, against the verdict
_Row = tuple[Features, Floats]  # and whether it is a face, then which points show
_NO_FACE = np.zeros(1 + len(MIRROR), np.float32)


def judged_rows(
    rng: Generator, material: Material, locator: Locator, proposer: Proposer, effort: float
) -> tuple[Features, Floats]:
    encounters = Encounters(material, locator)

    def of_still(own: Generator, still: Still) -> list[_Row]:
        met = encounters.meet(own, still, covers=_COVERS, rough=0.3)
        if met is None or _HIT_UNITS < met.error_units < _MISS_UNITS:
            return []
        shown = (met.clear * still.facing)[MIRROR if met.fit.mirrored else slice(None)]
        wanted = np.r_[1, shown] if met.error_units < _HIT_UNITS else _NO_FACE
        return [(met.fit.features, wanted)]

    def of_scene(own: Generator, _: int) -> list[_Row]:
        scene = random_scene(own, material)
        fits = (_chase(own, locator, scene, it) for it in _false_starts(own, proposer, scene))
        return [(fit.features, _NO_FACE) for fit in fits if fit]

    stills, scenes = material.renders + material.photos * 2, range(round(_SCENES * effort))
    groups = chain(seeded_stream(rng, of_still, stills), seeded_stream(rng, of_scene, scenes))
    features, wanted = columns(
        chain.from_iterable(groups), len(stills) + _MOST_STARTS * len(scenes)
    )
    return features, wanted


def fit_judge(rng: Generator, features: Features, wanted: Floats, effort: float) -> Judge:
    def slopes(outputs: Floats, targets: Floats) -> Floats:
        misses: Floats = expit(outputs) - targets
        misses[:, 1:] *= _VISIBILITY_WEIGHT * targets[:, :1]
        return misses

    network = fit_network(rng, features, wanted, slopes, wanted.shape[1], _LAYOUT.scaled(effort))
    return Judge(network, MIRROR)


def _false_starts(rng: Generator, proposer: Proposer, scene: Scene) -> Iterator[Points]:
    """The proposer's mistakes, a place where a face might just have vanished, and a slip."""
    rolls_rad = 0, 0, 0, rng.integers(1, 8) * np.pi / 4
    sizes_px = rng.uniform((22, 36, 60, 40), (36, 60, 120, 120))
    proposals = Proposals(proposer, Frame.still(scene.image), -8.0)
    for scan in map(scene.scan, sizes_px.tolist(), map(float, rolls_rad)):
        proposals.add(scan)
    starts = [(view, placement) for _, view, placement in best_of_each_place(proposals, 5)]
    side = len(scene.image)
    factor = complex(side * rng.uniform(0.1, 0.3) * np.exp(1j * rng.normal(0, 0.25)))
    anywhere = Similarity(factor, complex(*rng.uniform(0.2, 0.8, 2)) * side)
    starts.append((int(rng.integers(len(proposer.shapes))), anywhere))
    if scene.placement and scene.points_px is not None and rng.random() < 0.5:
        yield scene.placement(slipped(rng, scene.placement.undo(scene.points_px)))
    if scene.placement and scene.points_px is not None and rng.random() < 0.7:
        # Upside down, a forehead passes for a mask; sideways, an eye for a profile's.
        shape, turn = scene.placement.undo(scene.points_px), 1j ** int(rng.choice((1, 2, 2, 2, 3)))
        eyes = complex(*shape[EYES].mean(axis=0))
        yield scene.placement.after(Similarity(turn, eyes - turn * eyes))(shape)
    for view, placement in starts:
        upright = scene.placement and (placement.factor / scene.placement.factor).real > 0.6
        if not (scene.placement and upright and same_place(placement, scene.placement, 0.4)):
            yield placement(proposer.shapes[view].copy())


def _chase(rng: Generator, locator: Locator, scene: Scene, points_px: Points) -> Fit | None:
    """What a tracker would see after some fits from a false start, unless it finds the face."""
    frame = Frame.still(scene.image)
    for _ in range(rng.integers(1, 4)):
        if (fit := locator.locate(frame, points_px)) is None:
            return None
        points_px = fit.points_px
    if scene.placement is None or scene.points_px is None:
        return fit
    error_px = np.linalg.norm(points_px - scene.points_px, axis=1)[INNER].mean()
    return fit if error_px > _MISS_UNITS * scene.placement.scale else None
