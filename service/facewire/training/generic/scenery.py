"""Made-up surroundings and camera faults: backgrounds, bad light, blur and noise."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from facewire.types import Floats, Gray


def smooth_noise(rng: Generator, size_px: int, knots: int) -> Floats:
    coarse = rng.standard_normal((knots, knots), np.float32)
    return np.asarray(cv2.resize(coarse, (size_px, size_px), interpolation=cv2.INTER_CUBIC))


def backdrop(rng: Generator, size_px: int) -> Gray:
    """Overlapping things of all sizes, which is what photographs of rooms look like close up."""
    image = np.full((size_px, size_px), rng.integers(256), np.uint8)
    middle, contrast = rng.uniform(50, 200), rng.uniform(10, 80)
    upright = rng.random() < 0.6
    for size in np.sort(3 * (size_px / 6) ** rng.random(int(10 ** rng.uniform(1, 3))) ** 1.5)[::-1]:
        x, y = rng.integers(size_px, size=2).tolist()
        shade = float(np.clip(rng.normal(middle, contrast), 0, 255))
        wide, high = (size * np.exp(rng.normal(0, 0.7, 2)) + 1).astype(int).tolist()
        angle, kind = 0.0 if upright else rng.uniform(0, 180), rng.random()
        stroke = -1 if rng.random() < 0.8 else int(rng.integers(1, 4))
        if kind < 0.08:
            _draw_grid(rng, image, (x, y), (wide, high), shade)
        elif kind < 0.5:
            corners = cv2.boxPoints(((x, y), (2 * wide, 2 * high), angle)).astype(np.int32)
            cv2.drawContours(image, [corners], 0, shade, stroke, cv2.LINE_AA)
        elif kind < 0.9:
            cv2.ellipse(image, (x, y), (wide, high), angle, 0, 360, shade, stroke, cv2.LINE_AA)
        else:
            text = "".join(map(chr, rng.integers(48, 123, 6)))
            cv2.putText(image, text, (x, y), 0, size / 25, shade, 1 + int(size / 12), cv2.LINE_AA)
    if rng.random() < 0.4:  # walls and furniture are seen at a slant
        square = size_px * np.array(((0, 0), (0, 1), (1, 0), (1, 1)), np.float32)
        slant = cv2.getPerspectiveTransform(
            square, square + size_px * 0.12 * rng.standard_normal((4, 2), np.float32)
        )
        image = np.asarray(
            cv2.warpPerspective(image, slant, image.shape, borderMode=cv2.BORDER_REFLECT)
        )
    textured = image.astype(np.float32)
    if rng.random() < 0.3:  # leaves, stone and cloth
        rough = sum(smooth_noise(rng, size_px, size_px // step) for step in (3, 7, 16))
        textured += rng.uniform(8, 30) * rough * smooth_noise(rng, size_px, 6).clip(0, 0.2) * 5
    for knots in (4, 16, size_px // 8, size_px // 3):
        textured += rng.exponential(30 / knots**0.5) * smooth_noise(rng, size_px, knots)
    return to_gray(cv2.GaussianBlur(textured, (0, 0), rng.uniform(0.4, 2.4)))


def _draw_grid(
    rng: Generator, image: Gray, corner: tuple[int, int], size: tuple[int, int], shade: float
) -> None:
    """Like things in rows, as panes, tiles, drawers and lamps are; pairs of them pass for eyes."""
    columns, rows = rng.integers(1, 6, 2)
    pitch = np.maximum(np.multiply(size, 2) // (columns, rows), 3)
    extent, round_ = (pitch * rng.uniform(0.3, 0.9, 2)).astype(int), rng.random() < 0.25
    for place in np.ndindex(columns, rows):
        first = corner + pitch * place - size
        if round_:
            cv2.ellipse(image, (first.tolist(), extent.tolist(), 0), shade, -1, cv2.LINE_AA)
        else:
            cv2.rectangle(image, first.tolist(), (first + extent).tolist(), shade, -1)


def to_gray(image: ArrayLike) -> Gray:
    return np.asarray(cv2.convertScaleAbs(np.maximum(image, 0)))


def window(rng: Generator, backdrops: NDArray[Any], size_px: int) -> NDArray[Any]:
    x, y = rng.integers(backdrops.shape[1] - size_px, size=2)
    return np.asarray(backdrops[rng.integers(len(backdrops)), y : y + size_px, x : x + size_px])


def degrade(rng: Generator, patch: Gray, softening: bool = True) -> Gray:
    """The patch as a poorer camera, in poorer light, might have taken it."""
    size, image = len(patch), patch.astype(np.float32)
    if rng.random() < 0.5:
        gamma = np.exp(rng.normal(0, 0.3))
        image = np.asarray(
            cv2.LUT(patch, (255 * np.linspace(0, 1, 256) ** gamma).astype(np.float32))
        )
        image *= smooth_noise(rng, size, int(rng.integers(2, 6))) * rng.uniform(0, 0.27) + 1
    if softening and rng.random() < 0.12:
        streak = np.zeros((19, 19), np.float32)
        x, y = rng.normal(0, 3.5, 2).clip(-9, 9).round().astype(int).tolist()
        cv2.line(streak, (9 - x, 9 - y), (9 + x, 9 + y), 1)
        image = np.asarray(cv2.filter2D(image, -1, streak / streak.sum()))
    small = int(size * rng.uniform(0.25, 0.9)) if softening and rng.random() < 0.2 else size
    image = np.asarray(cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA))
    gain = np.exp(rng.uniform(-3.3, -0.5)) if rng.random() < 0.17 else rng.uniform(0.8, 1.25)
    grain = window(rng, _grain(), small) * (rng.exponential(1.2) * min(4 * gain, 1))
    return np.asarray(cv2.resize(to_gray(image * np.float32(gain) + grain), (size, size)))


@cache
def _grain() -> Floats:
    """Noise to cut from, since drawing it anew would cost more than all the rest."""
    return np.random.default_rng(0).standard_normal((8, 512, 512), np.float32)
