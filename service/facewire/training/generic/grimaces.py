"""People rarely pull faces for a photograph, so some photographs are warped as if they had."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from facewire.shapes.scheme import IBUG68
from facewire.training.generic.stills import Photo, resample
from facewire.types import Floats

_PULLS = (
    # The points at its middle; then in face units its offset, its reach, and the spread of its
    # shift; and the spread of its stretch. Each has an x and a y.
    (IBUG68.select("lip"), (0, 0.05), (0.42, 0.26), (0.1, 0.035), (0.2, 0.16)),
    (IBUG68.select("brow_left"), (0, -0.07), (0.3, 0.14), (0.01, 0.04), (0.03, 0.03)),
    (IBUG68.select("brow_right"), (0, -0.07), (0.3, 0.14), (0.01, 0.04), (0.03, 0.03)),
)


def grimace(rng: Generator, photo: Photo) -> Photo:
    pulls = [
        (
            photo.points_px[points].mean(axis=0) + np.multiply(offset, photo.unit_px),
            np.multiply(reach, photo.unit_px),
            np.clip(rng.standard_normal(2), -2, 2) * shift * photo.unit_px,
            np.clip(rng.standard_normal(2), -2, 2) * stretch,
        )
        for points, offset, reach, shift, stretch in _PULLS
    ]

    def moved_by(places_px: Floats) -> Floats:
        """How far the skin that ends up at each place has come."""
        moves_px = np.zeros_like(places_px)
        for middle_px, reach_px, shift_px, stretch in pulls:
            away_px = (places_px - middle_px - shift_px).astype(np.float32)
            share = np.exp(-np.square(away_px / reach_px).sum(axis=-1, keepdims=True) / 2)
            moves_px += share * (shift_px + stretch * away_px)
        return moves_px

    pixels = np.dstack(np.meshgrid(*[np.arange(len(photo.image), dtype=np.float32)] * 2))
    points_px = photo.points_px
    for _ in range(8):
        points_px = photo.points_px + moved_by(points_px)
    return replace(
        photo, image=resample(photo.image, pixels - moved_by(pixels)), points_px=points_px
    )
