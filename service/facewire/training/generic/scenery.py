"""Made-up surroundings and camera faults: backgrounds, things in front, bad light, blur, noise."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from facewire.types import Doubles, Floats, Gray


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
        if kind < 0.45:
            corners = cv2.boxPoints(((x, y), (2 * wide, 2 * high), angle)).astype(np.int32)
            cv2.drawContours(image, [corners], 0, shade, stroke, cv2.LINE_AA)
        elif kind < 0.9:
            cv2.ellipse(image, (x, y), (wide, high), angle, 0, 360, shade, stroke, cv2.LINE_AA)
        else:
            text = "".join(map(chr, rng.integers(48, 123, 6)))
            cv2.putText(image, text, (x, y), 0, size / 25, shade, 1 + int(size / 12), cv2.LINE_AA)
    textured = image.astype(np.float32)
    for knots in (4, 16, size_px // 8, size_px // 3):
        textured += rng.exponential(30 / knots**0.5) * smooth_noise(rng, size_px, knots)
    return to_gray(cv2.GaussianBlur(textured, (0, 0), rng.uniform(0.4, 2)))


def to_gray(image: ArrayLike) -> Gray:
    return np.asarray(cv2.convertScaleAbs(np.maximum(image, 0)))


def window(rng: Generator, backdrops: Gray, size_px: int) -> Gray:
    x, y = rng.integers(backdrops.shape[1] - size_px, size=2)
    return np.asarray(backdrops[rng.integers(len(backdrops)), y : y + size_px, x : x + size_px])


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
    share = cv2.GaussianBlur(where, (0, 0), rng.uniform(0.3, 1)) / np.float32(255)
    return to_gray(share * look + (1 - share) * patch), where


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


def degrade(rng: Generator, patch: Gray, softening: bool = True) -> Gray:
    """The patch as a poorer camera, in poorer light, might have taken it."""
    size, image = len(patch), patch.astype(np.float32) / 255
    if rng.random() < 0.5:
        image **= np.exp(rng.normal(0, 0.3))
        image *= np.exp(rng.uniform(0, 0.3) * smooth_noise(rng, size, int(rng.integers(2, 6))))
    if softening and rng.random() < 0.12:
        streak = np.zeros((19, 19), np.float32)
        x, y = rng.normal(0, 3.5, 2).clip(-9, 9).round().astype(int).tolist()
        cv2.line(streak, (9 - x, 9 - y), (9 + x, 9 + y), 1)
        image = np.asarray(cv2.filter2D(image, -1, streak / streak.sum()))
    small = int(size * rng.uniform(0.25, 0.9)) if softening and rng.random() < 0.2 else size
    image = np.asarray(cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA))
    gain = 255 * (rng.uniform(0.12, 0.6) if rng.random() < 0.15 else rng.uniform(0.8, 1.15))
    image = image * gain + rng.exponential(1.2) * rng.standard_normal(image.shape, np.float32)
    return to_gray(np.asarray(cv2.resize(image, (size, size))))
