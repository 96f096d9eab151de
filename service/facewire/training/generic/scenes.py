"""Pictures to search in training: some hold one face, and all the rest of them is no face."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from facewire.core.proposals import Scan
from facewire.shapes.procrustes import Similarity
from facewire.training.generic.material import Material
from facewire.training.generic.scenery import degrade
from facewire.training.generic.worn import obscure
from facewire.types import Gray, Points


class Scene(NamedTuple):
    image: Gray
    points_px: Points | None = None
    placement: Similarity | None = None

    def scan(self, unit_px: float, roll_rad: float = 0.0) -> Scan:
        side = len(self.image) * (1 + 1j)
        return Scan(side / 2, side, unit_px, roll_rad)


def random_scene(rng: Generator, material: Material) -> Scene:
    kind, estimator = rng.choice(4, p=(0.25, 0.2, 0.2, 0.35)), material.estimator
    if kind == 0:
        still = material.renders[rng.integers(len(material.renders))]
        image = obscure(rng, still.image, still.points_px, estimator, material.backdrops, 0.5)[0]
        return Scene(
            degrade(rng, image), still.points_px, estimator.read(still.points_px).placement
        )
    photos = [material.photos[n].photo for n in rng.integers(len(material.photos), size=4)]
    images, photo = [it.image for it in photos if it], photos[0]
    if kind == 1 and photo:  # close up, a photograph is real hair, skin, cloth and background
        return Scene(photo.image, photo.points_px, estimator.read(photo.points_px).placement)
    if kind == 2:
        return Scene(_jumble(rng, images))
    backdrop = material.backdrops[rng.integers(len(material.backdrops))]
    backdrop = backdrop if rng.random() < 0.5 else 255 - backdrop
    return Scene(degrade(rng, np.ascontiguousarray(np.rot90(backdrop, int(rng.integers(4))))))


def _jumble(rng: Generator, images: list[Gray]) -> Gray:
    """Pieces from the edges of photographs, shuffled: all the textures of a face, and no face."""
    count = int(rng.choice((3, 4, 6)))
    side, tiles = len(images[0]) // rng.choice((3, 4)), []
    for _ in range(count * count):
        image = np.rot90(images[rng.integers(len(images))], int(rng.integers(4)))
        x, y = rng.integers(len(image) - side), rng.choice((0, len(image) - side))
        tiles.append(np.rot90(image[y : y + side, x : x + side], int(rng.integers(4))))
    whole = np.block([tiles[row * count :][:count] for row in range(count)])
    return np.asarray(cv2.resize(whole, (224, 224), interpolation=cv2.INTER_AREA))
