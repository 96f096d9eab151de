"""Things that people wear on their faces, drawn from the points: masks, hats and glasses."""

import cv2
import numpy as np
from numpy.random import Generator

from facewire.shapes.pose_estimator import PoseEstimator
from facewire.shapes.scheme import IBUG68
from facewire.training.generic.covers import cover, laid_over
from facewire.training.generic.scenery import smooth_noise, to_gray, window
from facewire.training.generic.stills import JAW
from facewire.types import Doubles, Floats, Gray, Indices, Points

_BRIDGE, _TIP = IBUG68.select("nose_bridge_1", "nose_tip")
_CHIN = len(JAW) // 2
_EYES = [IBUG68.select(f"eye_{side}_outer", f"eye_{side}_inner") for side in ("right", "left")]
_FINE = 4  # bits after the point, in OpenCV's coordinates
_MASKS, _SUNGLASSES, _GLASSES, _COVERS = 0.13, 0.05, 0.08, 0.19  # shares of all faces
_HATS, _HATS_WITH_MASKS = 0.08, 0.3


def obscure(
    rng: Generator,
    image: Gray,
    points: Points,
    estimator: PoseEstimator,
    backdrops: Gray,
    often: float = 1.0,
) -> tuple[Gray, Floats]:
    """Perhaps put something on the face or before it. Also answers which points are still clear."""
    outfit = _Outfit(rng, image, points, estimator.weights @ points, backdrops)
    eyewear, other, headwear = rng.random(3) / often
    if headwear < (_HATS_WITH_MASKS if other < _MASKS else _HATS):
        outfit.add_hat()
    if other < _MASKS:
        outfit.add_mask()
    if eyewear < _SUNGLASSES + _GLASSES:
        outfit.add_glasses(dark=eyewear < _SUNGLASSES)
    image, hidden = outfit.image, outfit.hidden
    if _MASKS < other < _MASKS + _COVERS:
        image, where = cover(rng, image, outfit.unit_px, backdrops)
        hidden |= where
    x, y = points.round().astype(int).clip(0, len(image) - 1).T
    return image, np.asarray(1 - hidden[y, x] / np.float32(255))


class _Outfit:
    def __init__(
        self, rng: Generator, image: Gray, points: Points, axes: Floats, backdrops: Gray
    ) -> None:
        self._rng, self._points, self._backdrops = rng, points.astype(np.float64), backdrops
        self._axes = axes.astype(np.float64)  # across, down and backwards, each a face unit
        self.unit_px = float(np.linalg.norm(axes) / 2**0.5)
        self.image, self.hidden = image, np.zeros_like(image)

    def add_mask(self) -> None:
        rng, points, (across, down, back) = self._rng, self._points, self._axes
        top = points[_BRIDGE] + rng.uniform(0.25, 0.9) * (points[_TIP] - points[_BRIDGE])
        first = rng.integers(1, 4)
        jaw = points[JAW[first:-first]] + rng.uniform(0, 0.12) * down
        snout = [points[_TIP] - rng.uniform(0.03, 0.15) * back + 0.15 * down]
        snout += [points[_CHIN] - rng.uniform(0.05, 0.3) * back - 0.3 * down]
        ridge = top - 0.05 * back + np.outer((-1, 1), across) * rng.uniform(0.05, 0.55)
        corners = [*jaw, *snout, *ridge]
        if rng.random() < 0.2:  # a scarf, which goes on round the neck
            corners += [*(jaw[[0, -1]] + 1.5 * down + 0.5 * back), points[_CHIN] + down]
        where = np.zeros_like(self.image)
        _fill_hull(where, corners)
        shade = rng.choice((rng.uniform(8, 50), rng.uniform(50, 190), rng.uniform(190, 255)))
        self.image = laid_over(rng, self.image, self._cloth(shade, top), where)
        for end, ear in (jaw[0], points[JAW[0]]), (jaw[-1], points[JAW[-1]]):
            self._line(self.image, [end, ear + 0.3 * back], shade, rng.uniform(0.02, 0.08))
        self.hidden |= np.asarray(cv2.dilate(where, np.ones((3, 3), np.uint8)), np.uint8)

    def add_hat(self) -> None:
        """Or a helmet, or a fringe: it ends just above the brows, and may hang beside the face."""
        rng, (across, down, back) = self._rng, self._axes
        brow = self._points[_BRIDGE] - rng.uniform(0.24, 0.5) * down
        turns = np.linspace(0, 2 * np.pi, 16)[:, None]
        rim = rng.uniform(0.85, 1.1) * (np.sin(turns) * across + 1.15 * np.cos(turns) * back)
        middle, slope = brow + 0.95 * back, rng.uniform(0, 0.3) * (1 + np.cos(turns)) * down
        crown = middle + 0.6 * rim - rng.uniform(0.8, 1.4) * down
        where, front = np.zeros_like(self.image), slice(4, 12)
        _fill_hull(where, [*(middle + rim + slope), *crown])
        _fill_hull(where, self._points, 0)
        shade = rng.choice((rng.uniform(8, 60), rng.uniform(60, 255)))
        self.image = laid_over(rng, self.image, self._cloth(shade, brow - 1.2 * down), where)
        if rng.random() < 0.5:  # the shadow of a brim
            shadow = np.zeros_like(where)
            self._line(shadow, (middle + rim + 0.1 * down)[front], 255, rng.uniform(0.1, 0.4))
            soft = cv2.GaussianBlur(shadow, (0, 0), 0.08 * self.unit_px) / np.float32(255)
            self.image = to_gray(self.image * (1 - rng.uniform(0.2, 0.7) * soft))

    def _cloth(self, shade: float, top: Doubles) -> Gray:
        rng, size, (across, down, back) = self._rng, len(self.image), self._axes
        look = np.full_like(self.image, shade)
        if rng.random() < 0.3:
            pattern = window(rng, self._backdrops, size).astype(np.float32)
            look = to_gray(shade + rng.uniform(0.2, 1.5) * (pattern - pattern.mean()))
        fold = shade * rng.uniform(0.6, 0.95) + (25 if shade < 50 else 0)
        spread = np.linspace(-1, 1, 7)[:, None]
        for depth in rng.uniform(0.1, 1.1, rng.choice((0, 0, 2, 3, 5))):  # pleats
            arc = 0.8 * across * spread + (0.7 * back + (0.5 - depth) * 0.4 * down) * spread**2
            self._line(look, top + depth * down - 0.1 * back + arc, fold, rng.uniform(0.01, 0.06))
        if rng.random() < 0.3:  # a seam
            self._line(look, [top, top + 0.5 * down - 0.25 * back, self._points[_CHIN]], fold, 0.02)
        for side in rng.choice((-1, 0, 1), rng.choice((0, 0, 0, 1, 2)), replace=False):  # valves
            middle = top + rng.uniform(0.5, 0.75) * down + side * 0.42 * across
            for radius in rng.uniform(0.12, 0.22) * np.array((1, 0.7)):
                _fill(look, middle + radius * _ring(2) @ self._axes[:2], rng.uniform(0, 255))
        shading = 1 + rng.exponential(0.08) * smooth_noise(rng, size, int(rng.integers(4, 16)))
        return to_gray(cv2.GaussianBlur(look, (0, 0), rng.uniform(0.3, 1.2)) * shading)

    def add_glasses(self, dark: bool) -> None:
        rng, points, (across, down, back) = self._rng, self._points, self._axes
        half = np.array((rng.uniform(0.24, 0.32), rng.uniform(0.14, 0.26)))
        ring = half * _ring(rng.uniform(2, 4)) @ self._axes[:2]
        offset = rng.uniform(0, 0.07) * down - rng.uniform(0.1, 0.2) * back
        lenses = [points[eye].mean(axis=0) + offset for eye in _EYES]
        where = np.zeros_like(self.image)
        for lens in lenses:
            _fill(where, lens + ring, 255)
        through = rng.uniform(0, 0.12) if dark else rng.uniform(0.7, 1)
        glare = smooth_noise(rng, len(where), int(rng.integers(8, 30))) - rng.uniform(0, 2)
        tint = rng.choice((rng.uniform(0, 40), rng.uniform(40, 130)), p=(0.8, 0.2))
        tint = tint if dark else 0.0
        look = to_gray(
            self.image * np.float32(through) + tint + rng.exponential(25) * glare.clip(0)
        )
        self.image = laid_over(rng, self.image, look, where)
        shade = rng.choice((20, 20, 70, 190)) * rng.uniform(0.3, 1.3)
        width = rng.uniform(0.01, 0.06)
        rims = np.array(lenses) - 0.4 * half[1] * down
        self._line(self.image, rims + np.outer((1, -1), across) * half[0], shade, width)
        for lens, rim, side, ear in zip(lenses, rims, (-1, 1), points[JAW[[0, -1]]], strict=True):
            self._line(self.image, lens + ring, shade, width)
            if side * (back @ across) > -0.1 * self.unit_px**2:  # the far arm is behind the head
                self._line(self.image, [rim + side * half[0] * across, ear], shade, 1.3 * width)
        if dark:
            self.hidden |= where

    def _line(
        self, image: Gray, points: Doubles | list[Doubles], shade: float, width: float
    ) -> None:
        thickness = max(round(width * self.unit_px), 1)
        cv2.polylines(image, [_fine(points)], False, shade, thickness, cv2.LINE_AA, _FINE)


def _ring(squareness: float) -> Doubles:
    angles = np.linspace(0, 2 * np.pi, 21)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    return np.asarray(np.sign(circle) * np.abs(circle) ** (2 / squareness))


def _fill(image: Gray, outline: Doubles, shade: float) -> None:
    cv2.fillConvexPoly(image, _fine(outline), shade, cv2.LINE_AA, _FINE)


def _fill_hull(image: Gray, corners: Doubles | list[Doubles], shade: float = 255) -> None:
    _fill(image, np.array(cv2.convexHull(np.array(corners, np.float32))[:, 0], float), shade)


def _fine(points: Doubles | list[Doubles]) -> Indices:
    return np.asarray(np.multiply(points, 1 << _FINE).round(), np.int32)
