"""Training pictures of one size: rendered heads with exact truth, and model-labelled photos."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facewire.shapes.procrustes import Similarity
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.photos import Photo
from facewire.training.generic.scenery import to_gray, window
from facewire.types import Floats, Gray, Points

STILL_PX = 272
STILL_UNIT_PX = 92.0
_PHOTO_PX = 180  # which gives a photograph about that face unit
JAW = IBUG68.select("jaw")
INNER = np.setdiff1d(np.arange(len(IBUG68)), JAW)
EYES = IBUG68.select("eye")
MIRROR = IBUG68.mirror_order()


@dataclass(eq=False)
class Still:
    image: Gray
    points_px: Points
    clear: Floats  # 0 where another thing is in front of the point, or it is outside a photograph
    facing: Floats  # 0 where the head itself hides it
    irises_px: Points  # the subject's right first
    expression: Floats
    gazes: Floats  # (2, 2): x and y of each eye's unit vector, against the line of sight
    axes_px: Floats | None = None  # (2, 3): a rendered head's axes in the picture
    sitter: int = -1  # the same for all stills of one rendered person
    photo: Photo | None = None


def frame_photo(rng: Generator, photo: Photo, facing: Floats, backdrops: Gray) -> Still:
    """The tight crop fades into a backdrop, so that its edge gives no hint of where the face is."""
    margin, zoom = (STILL_PX - _PHOTO_PX) // 2, _PHOTO_PX / len(photo.image)
    small = cv2.resize(photo.image, (_PHOTO_PX, _PHOTO_PX))
    padded = np.pad(small, margin, mode="edge").astype(np.float32)
    beyond = np.abs(np.arange(STILL_PX, dtype=np.float32) - (STILL_PX - 1) / 2) - _PHOTO_PX / 2
    outside = np.maximum.outer(beyond, beyond)
    padded += (outside / 6).clip(0, 1) * (cv2.blur(padded, (15, 15)) - padded)
    share = ((outside - rng.uniform(0, 16)) / rng.uniform(13, 40)).clip(0, 1)
    image = to_gray(padded + share * (window(rng, backdrops, STILL_PX) - padded))
    to_still = Similarity(zoom + 0j, (margin + (zoom - 1) / 2) * (1 + 1j))
    points_px, irises_px = to_still(photo.points_px), to_still(photo.irises_px)
    clear = np.array(abs(points_px - (STILL_PX - 1) / 2).max(axis=1) < _PHOTO_PX / 2, np.float32)
    if photo.wears_sunglasses():
        clear[EYES] = 0
    unknown = np.full((2, 2), np.nan, np.float32)
    return Still(image, points_px, clear, facing, irises_px, photo.expression, unknown, photo=photo)


def resample(image: NDArray[Any], places_px: Floats) -> NDArray[Any]:
    """The image at a grid of places, each an x and a y."""
    xs, ys = places_px[..., 0], places_px[..., 1]
    return np.asarray(cv2.remap(image, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
