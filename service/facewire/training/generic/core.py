"""From the training data to the core that every model stands on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from facewire.boosted.hierarchy import Hierarchy
from facewire.core.model import Core
from facewire.shapes.pose_estimator import PoseEstimator
from facewire.shapes.scheme import IBUG68, PointScheme
from facewire.training.generic.examples import (
    MIRROR,
    Synthesiser,
    fit_pose_estimator,
    photo_stills,
    upright,
)
from facewire.training.generic.grimaces import MOST_YAW_DEG, grimace
from facewire.training.generic.heads import Heads, read_heads
from facewire.training.generic.judge import add_confidence
from facewire.training.generic.levels import Plan, fit_level
from facewire.training.generic.mask import CHANNELS, fit_mask
from facewire.training.generic.proposer import fit_proposer
from facewire.training.generic.scenery import backdrop
from facewire.training.generic.scenes import make_scenes
from facewire.training.generic.stills import HELD_OUT_PHOTOS, Photo, Still, Studio, read_photos
from facewire.training.learners.shape_model import fit_clusters
from facewire.training.learners.threads import seeded_map
from facewire.training.learners.trees import Growth
from facewire.types import Gray

SITTINGS = 4300
PHOTO_EXAMPLES, RENDER_EXAMPLES = 4, 2  # from each
SCENES = 10_000
PLANS = (
    Plan(sampled=18, cell_px=12.0, rank=20, penalty=3, focus=2),
    Plan(sampled=28, cell_px=7.5, rank=32, penalty=5),
    Plan(sampled=42, cell_px=5.0, rank=48, penalty=10),
    Plan(sampled=68, cell_px=3.5, rank=72, penalty=20, growth=Growth(8, 4, 0.4, 0.6, 100)),
)
CUE_MIRROR = np.r_[MIRROR, len(IBUG68) + PointScheme(CHANNELS).mirror_order()].astype(np.int32)


@dataclass(frozen=True, eq=False)
class Material:
    heads: Heads
    photos: list[Photo]
    held_out: list[Photo]
    backdrops: Gray
    estimator: PoseEstimator
    renders: list[Still]
    photo_stills: list[Still]


def gather_material(rng: Generator, data: Path) -> Material:
    heads, photos = read_heads(data / "heads"), read_photos(data / "fairface")
    photos, held_out = photos[:-HELD_OUT_PHOTOS], photos[-HELD_OUT_PHOTOS:]
    backdrops = np.array(seeded_map(rng, backdrop, [384] * 1000))
    studio = Studio(heads, photos, backdrops)
    sittings = seeded_map(rng, lambda own, n: studio.sitting(own, n, n % 5 < 2), range(SITTINGS))
    renders = [still for sitting in sittings for still in sitting]
    estimator = fit_pose_estimator(rng, renders)
    frontal = [photo for photo in photos[::3] if abs(photo.yaw_deg) < MOST_YAW_DEG]
    framed = photo_stills(
        rng, estimator, renders, photos + seeded_map(rng, grimace, frontal), backdrops
    )
    return Material(heads, photos, held_out, backdrops, estimator, renders, framed)


def fit_core(rng: Generator, material: Material, log: Callable[[str], None]) -> Core:
    estimator, backdrops = material.estimator, material.backdrops
    stills = material.renders + material.photo_stills
    log("the shape model")
    shapes = upright(estimator, stills[::3])[0]
    clusters = fit_clusters(np.r_[shapes, shapes[:, MIRROR] * np.array((-1, 1), np.float32)])
    channels = np.array([material.heads.channels.index(name) for name in CHANNELS])
    synthesiser = Synthesiser(estimator, clusters, stills, backdrops, channels, CUE_MIRROR)
    log("examples")
    repeated = material.renders * RENDER_EXAMPLES + material.photo_stills * PHOTO_EXAMPLES
    examples, levels = synthesiser.examples(rng, repeated), []
    for number, plan in enumerate(PLANS, 1):
        log(f"level {number}")
        levels.append(
            fit_level(rng, estimator, clusters.reference, examples, plan, plan is PLANS[-1])
        )
    hierarchy = Hierarchy(estimator, MIRROR, CUE_MIRROR, tuple(levels))
    log("the mask")
    del examples  # they take 1.6 GB
    examples = synthesiser.examples(rng, stills)
    mask = fit_mask(material.heads, hierarchy, examples)
    log("the proposer")
    new_scenes = partial(make_scenes, rng, estimator, stills, material.photos, backdrops, SCENES)
    proposer = fit_proposer(rng, estimator, stills, new_scenes(), backdrops)
    log("the confidence")
    hierarchy = add_confidence(rng, clusters, hierarchy, proposer, examples, new_scenes())
    return Core(clusters, hierarchy, proposer, mask)
