"""Hands and objects in front of a face."""

import cv2
import numpy as np
from numpy.random import Generator

from facewire.training.generic.scenery import smooth_noise, to_gray, window
from facewire.types import Doubles, Gray


def cover(rng: Generator, patch: Gray, unit_px: float, backdrops: Gray) -> tuple[Gray, Gray]:
    """The patch with a hand or an object in front, and where that is (255)."""
    size = len(patch)
    centre = size / 2 + rng.normal((0, 0.25), (0.5, 0.45)) * unit_px
    where, look = np.zeros_like(patch), window(rng, backdrops, size).copy()
    if rng.random() < 0.65:
        skin = np.median(patch[size // 3 : -size // 3, size // 3 : -size // 3])
        _draw_hand(rng, centre, unit_px, float(skin) * rng.uniform(0.65, 1.25), look, where)
    else:
        box = (centre.tolist(), (rng.uniform(0.25, 1.4, 2) * unit_px).tolist(), rng.uniform(0, 180))
        if rng.random() < 0.5:
            cv2.ellipse(where, box, 255, -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(where, cv2.boxPoints(box).astype(np.int32), 255, cv2.LINE_AA)
    return laid_over(rng, patch, look, where), where


def laid_over(rng: Generator, patch: Gray, look: Gray, where: Gray) -> Gray:
    share = cv2.GaussianBlur(where, (0, 0), rng.uniform(0.3, 1)) / np.float32(255)
    return np.asarray(cv2.blendLinear(look, patch, share, 1 - share))


def _draw_hand(
    rng: Generator, centre: Doubles, unit_px: float, shade: float, look: Gray, where: Gray
) -> None:
    angle = rng.normal(0, 25) if rng.random() < 0.6 else rng.uniform(0, 360)
    width, length = unit_px * rng.uniform(0.16, 0.3), unit_px * rng.uniform(0.9, 1.7)
    count, gap, fan = rng.choice((1, 2, 3, 4, 4, 4, 5)), rng.uniform(0.75, 1.2), rng.exponential(3)
    across = np.array((np.cos(np.radians(angle)), np.sin(np.radians(angle))))
    parts = [
        (centre + across * n * width * gap, (width, length), angle + n * fan)
        for n in np.arange(count) - (count - 1) / 2
    ]
    if rng.random() < 0.5:
        palm = centre + np.array((-across[1], across[0])) * length * 0.55
        parts.append((palm, (width * max(count, 3) * 1.1, length * 0.9), angle))
    rim, rim_px = rng.uniform(0.55, 0.95), width * rng.uniform(0.1, 0.45)
    look[:] = min(shade * rim, 255)
    for middle, (wide, long), turn in parts:
        for canvas, inset, value in (
            (where, 0, 255),
            (look, 0, shade * rim),
            (look, rim_px, shade),
        ):
            box = (middle.tolist(), (wide - inset, long - inset), turn)
            cv2.ellipse(canvas, box, value, -1, cv2.LINE_AA)
    shading = 1 + rng.exponential(0.04) * smooth_noise(rng, len(look), int(rng.integers(5, 25)))
    look[:] = to_gray(cv2.GaussianBlur(look, (0, 0), rng.uniform(0.3, 1.5)) * shading)
