"""Pictures to search in training: some hold one face, and all the rest of them is no face."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from facewire.shapes.pose_estimator import PoseEstimator
from facewire.shapes.procrustes import Similarity
from facewire.training.generic.scenery import degrade
from facewire.training.generic.stills import Photo, Still
from facewire.types import Gray, Points


class Scene(NamedTuple):
    image: Gray
    points_px: Points | None = None
    placement: Similarity | None = None


def make_scenes(
    rng: Generator,
    estimator: PoseEstimator,
    stills: list[Still],
    photos: list[Photo],
    backdrops: Gray,
    count: int,
) -> list[Scene]:
    scenes = []
    for kind in rng.choice(4, count, p=(0.35, 0.25, 0.25, 0.15)):
        photo = photos[rng.integers(len(photos))]
        if kind == 0:
            still = stills[rng.integers(len(stills))]
            image = degrade(rng, still.image)
            scenes.append(Scene(image, still.points_px, estimator.read(still.points_px)[0]))
        elif kind == 1:  # close up, a photograph is real hair, skin, cloth and background
            scenes.append(Scene(photo.image, photo.points_px, estimator.read(photo.points_px)[0]))
        elif kind == 2:
            scenes.append(Scene(_jumble(rng, photos)))
        else:
            scenes.append(Scene(degrade(rng, backdrops[rng.integers(len(backdrops))])))
    return scenes


def _jumble(rng: Generator, photos: list[Photo]) -> Gray:
    """Photographs on their sides and heads: all the textures of a face, and no upright face."""
    tiles = [
        np.rot90(photos[n].image, int(rng.integers(1, 4)))
        for n in rng.integers(len(photos), size=4)
    ]
    return np.asarray(cv2.resize(np.block([tiles[:2], tiles[2:]]), None, fx=0.5, fy=0.5))
