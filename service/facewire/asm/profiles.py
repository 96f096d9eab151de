"""Mixture models of the profile along each point's normal, and the search with them.

A component is a Gaussian over profiles. All share one covariance with the profiles that lie off
the point, so the log of a component's odds against those is linear: a template and a bias.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facewire.asm.pyramid import CELLS_PX
from facewire.checks import require, require_shape
from facewire.kernels import LANES, kernel, load, spread, store
from facewire.types import Floats, Points

COMPONENTS = LANES
LENGTH, WIDTH = 5, 3  # of a profile, in cells
ALONG, ACROSS = 7, 5  # the places tried, a cell apart
PROFILE_SIZE = LENGTH * WIDTH * LANES
_ROWS, _COLUMNS = LENGTH + ALONG - 1, WIDTH + ACROSS - 1
_ROW = _COLUMNS * LANES


@dataclass(frozen=True, eq=False)
class Profiles:
    normals: Floats  # (clusters, points, 2): of unit length, on an upright face
    templates: Floats  # (levels, points, PROFILE_SIZE, COMPONENTS)
    biases: Floats  # (levels, clusters, points, COMPONENTS): each cluster weighs the components

    def __post_init__(self) -> None:
        require_shape(self.normals, None, None, 2)
        clusters, points, _ = self.normals.shape
        require_shape(self.templates, len(CELLS_PX), points, PROFILE_SIZE, COMPONENTS)
        require_shape(self.biases, len(CELLS_PX), clusters, points, COMPONENTS)
        require((abs(self.normals) < 1.01).all(), "a normal is too long")


class Strips(NamedTuple):
    """What was read around each point of a shape."""

    shape: Points
    steps: Points  # one cell along each normal
    cells: Floats  # (points, rows along the normal, columns, 8)


def read_strips(level: Floats, cell_px: int, shape: Points, normals: Points) -> Strips:
    return Strips(shape, normals * np.float32(cell_px), _sample(level, cell_px, shape, normals))


@kernel
def _sample(level: Floats, cell_px: int, shape: Points, normals: Points) -> Floats:
    cells = np.empty((len(shape), _ROWS, _COLUMNS, LANES), np.float32)
    count, at = len(level), 0
    last, zero = np.float32(count - 1.001), np.float32(0)
    for point in range(len(shape)):
        nx, ny = normals[point, 0], normals[point, 1]
        x0, y0 = (shape[point, 0] + 0.5) / cell_px, (shape[point, 1] + 0.5) / cell_px
        for row in range(_ROWS):
            along = row - _ROWS // 2
            x = np.float32(x0 + along * nx + _COLUMNS // 2 * ny)
            y = np.float32(y0 + along * ny - _COLUMNS // 2 * nx)
            for _ in range(_COLUMNS):
                u, v = min(x, last) if x > 0 else zero, min(y, last) if y > 0 else zero  # NaN too
                corner = (int(v) * count + int(u)) * LANES
                right, down = spread(u - np.floor(u)), spread(v - np.floor(v))
                upper, lower = load(level, corner), load(level, corner + count * LANES)
                upper = upper + (load(level, corner + LANES) - upper) * right
                lower = lower + (load(level, corner + (count + 1) * LANES) - lower) * right
                store(cells, at, upper + (lower - upper) * down)
                x, y, at = x - ny, y + nx, at + LANES
    return cells


@kernel
def match(cells: Floats, templates: Floats, biases: Floats) -> Floats:
    """Each point's chance of being at each place, by component: (points, ALONG, ACROSS, 8)."""
    chances = np.empty((len(cells), ALONG, ACROSS, COMPONENTS), np.float32)
    for point in range(len(cells)):
        strip, template, scores = cells[point].ravel(), templates[point], chances[point].ravel()
        for along in range(ALONG):
            a = b = c = d = e = load(biases, point * COMPONENTS)  # one for each place across
            for row in range(LENGTH):
                line = strip[(along + row) * _ROW :]
                for i in range(WIDTH * LANES):
                    weights = load(template, (row * WIDTH * LANES + i) * COMPONENTS)
                    a = a + weights * spread(line[i])
                    b = b + weights * spread(line[i + LANES])
                    c = c + weights * spread(line[i + 2 * LANES])
                    d = d + weights * spread(line[i + 3 * LANES])
                    e = e + weights * spread(line[i + 4 * LANES])
            for across, score in enumerate((a, b, c, d, e)):
                store(scores, (along * ACROSS + across) * COMPONENTS, score)
        _softmax(scores)
    return chances


@kernel
def _softmax(scores: Floats) -> None:
    """In place, with (1 + x/64)⁶⁴ for the exponential, which vectorises."""
    most, whole = scores[0], np.float32(0)
    for i in range(len(scores)):
        most = max(most, scores[i])
    for i in range(len(scores)):
        power = max(np.float32(1) + (scores[i] - most) * np.float32(1 / 64), np.float32(0.6))
        for _ in range(6):
            power *= power
        scores[i] = power
        whole += power
    for i in range(len(scores)):
        scores[i] /= whole


@kernel
def summarise(chances: Floats, shape: Points, steps: Points, reach: float) -> tuple[Points, Floats]:
    """Where each point's profile puts it, and the covariance of that: xx, xy, yy.

    Places further than about `reach` cells from the point count less.
    """
    found, covariances = np.empty_like(shape), np.empty((len(shape), 3), np.float32)
    for point in range(len(shape)):
        step = complex(steps[point, 0], steps[point, 1])
        whole, first, second, power = 0.0, 0j, 0j, 0.0
        for along in range(ALONG):
            for across in range(ACROSS):
                place, chance = complex(along - ALONG // 2, across - ACROSS // 2), np.float32(0)
                for component in range(COMPONENTS):
                    chance += chances[point, along, across, component]
                away = place.real**2 + place.imag**2
                share = float(chance) / (1 + away / (4 * reach**2)) ** 2
                whole, power = whole + share, power + share * away
                first, second = first + share * place, second + share * place * place
        mean = first * (1 / whole)
        size = (power / whole - mean.real**2 - mean.imag**2) * (step.real**2 + step.imag**2) / 2
        stretch = (second * (1 / whole) - mean * mean) * step * step * 0.5
        found[point, 0] = shape[point, 0] + (mean * step).real
        found[point, 1] = shape[point, 1] + (mean * step).imag
        covariances[point, 0], covariances[point, 2] = size + stretch.real, size - stretch.real
        covariances[point, 1] = stretch.imag
    return found, covariances


def learn(
    strips: Strips, truth: Points, rates: Floats, templates: Floats, biases: Floats
) -> Floats:
    """Make each point's true place likelier: steps `templates` in place, and returns the step
    that `biases` should take.
    """
    pulls = match(strips.cells, templates, biases)
    _pulls(pulls, truth - strips.shape, strips.steps, rates)
    _step(strips.cells, pulls, rates, templates)
    return np.asarray(pulls.sum(axis=(1, 2)))


@kernel
def _pulls(chances: Floats, offsets: Points, steps: Points, rates: Floats) -> None:
    """Turn chances into gradients of the log likelihood; four places share the truth."""
    for point in range(len(chances)):
        x, y, nx, ny = offsets[point, 0], offsets[point, 1], steps[point, 0], steps[point, 1]
        true_along = (x * nx + y * ny) / (nx * nx + ny * ny) + ALONG // 2
        true_across = (y * nx - x * ny) / (nx * nx + ny * ny) + ACROSS // 2
        for along in range(ALONG):
            for across in range(ACROSS):
                wanted = max(1 - abs(along - true_along), 0) * max(1 - abs(across - true_across), 0)
                chance = np.float32(0)
                for component in range(COMPONENTS):
                    chance += chances[point, along, across, component]
                for component in range(COMPONENTS):
                    chances[point, along, across, component] *= rates[point] * (wanted / chance - 1)


@kernel
def _step(cells: Floats, pulls: Floats, rates: Floats, templates: Floats) -> None:
    for point in range(len(cells)):
        if not rates[point] > 0:
            continue
        strip, template, pull = cells[point].ravel(), templates[point], pulls[point]
        for along in range(ALONG):
            at = along * ACROSS * COMPONENTS
            a, b, c = load(pull, at), load(pull, at + LANES), load(pull, at + 2 * LANES)
            d, e = load(pull, at + 3 * LANES), load(pull, at + 4 * LANES)
            for row in range(LENGTH):
                line = strip[(along + row) * _ROW :]
                for i in range(WIDTH * LANES):
                    at = (row * WIDTH * LANES + i) * COMPONENTS
                    weights = load(template, at) + a * spread(line[i]) + b * spread(line[i + LANES])
                    weights = weights + c * spread(line[i + 2 * LANES])
                    weights = weights + d * spread(line[i + 3 * LANES])
                    store(template, at, weights + e * spread(line[i + 4 * LANES]))
