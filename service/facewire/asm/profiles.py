"""Mixture models of the profile along each point's normal, and the search with them.

A component is a Gaussian over profiles. All share one covariance with the profiles that lie off
the point, so the log of a component's odds against those is linear: a template and a bias.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facewire.asm.pyramid import CELLS_PX
from facewire.checks import require, require_shape
from facewire.kernels import kernel
from facewire.lanes import LANES, load, rectify, spread, store, total
from facewire.types import Floats, Points

COMPONENTS = LANES
LENGTH, WIDTH = 5, 3  # of a profile, in cells
ALONG, ACROSS = 7, 5  # the places tried, a cell apart
PROFILE_SIZE = LENGTH * WIDTH * LANES
_ROWS, _COLUMNS = LENGTH + ALONG - 1, WIDTH + ACROSS - 1
_PROFILE_ROW = WIDTH * LANES
_REACH = 3.0  # in cells: a place this far from the point counts a quarter as much


def _moments() -> Floats:
    """For each place z, as along + i·across: its weight times 1, z, |z|² and z², in 8 lanes."""
    z = np.add.outer(np.arange(ALONG) - ALONG // 2, 1j * (np.arange(ACROSS) - ACROSS // 2))
    terms = (
        abs(z) ** 0,
        z.real,
        z.imag,
        abs(z) ** 2,
        (z * z).real,
        (z * z).imag,
        0 * z.real,
        0 * z.real,
    )
    return np.asarray(np.dstack(terms) / (1 + abs(z[..., None] / _REACH) ** 2) ** 2, np.float32)


_MOMENTS = _moments()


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
        lengths = np.linalg.norm(self.normals, axis=2)
        require(np.allclose(lengths, 1, atol=0.01), "a normal is not of unit length")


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
    flat, lanes = cells.ravel(), np.empty(LANES, np.float32)
    for point in range(len(cells)):
        best = load(biases, point * COMPONENTS) - spread(1e3)
        for along in range(ALONG):
            a = b = c = d = e = load(biases, point * COMPONENTS)  # one for each place across
            for row in range(LENGTH):
                cell, weight = _starts(point, along, row)
                for i in range(_PROFILE_ROW):
                    weights = load(templates, weight + i * COMPONENTS)
                    a = a + weights * spread(flat[np.uintp(cell + i)])
                    b = b + weights * spread(flat[np.uintp(cell + i + LANES)])
                    c = c + weights * spread(flat[np.uintp(cell + i + 2 * LANES)])
                    d = d + weights * spread(flat[np.uintp(cell + i + 3 * LANES)])
                    e = e + weights * spread(flat[np.uintp(cell + i + 4 * LANES)])
            for across, score in enumerate((a, b, c, d, e)):
                store(chances, _place(point, along, across), score)
                best = best + rectify(score - best)
        store(lanes, 0, best)
        _softmax(chances, _place(point, 0, 0), _place(point + 1, 0, 0), lanes.max())
    return chances


@kernel
def _starts(point: int, along: int, row: int) -> tuple[int, int]:
    """The flat indices of a profile's row in the cells, and in the templates."""
    cell = (point * _ROWS + along + row) * _COLUMNS * LANES
    return cell, (point * LENGTH + row) * _PROFILE_ROW * COMPONENTS


@kernel
def _place(point: int, along: int, across: int) -> int:
    return ((point * ALONG + along) * ACROSS + across) * COMPONENTS


@kernel
def _softmax(scores: Floats, first: int, end: int, most: float) -> None:
    """In place, with (1 + x/64)⁶⁴ for the exponential. No chance is less than 0.6⁶⁴."""
    whole = spread(0)
    for at in range(first, end, LANES):
        power = rectify((load(scores, at) - spread(most)) * spread(1 / 64) + spread(0.4))
        power = power + spread(0.6)
        for _ in range(6):
            power = power * power
        store(scores, at, power)
        whole = whole + power
    gain = spread(1 / total(whole))
    for at in range(first, end, LANES):
        store(scores, at, load(scores, at) * gain)


def summarise(chances: Floats, strips: Strips) -> tuple[Points, Floats]:
    """Where each point's profile puts it, and the covariance of that: xx, xy, yy."""
    return _summarise(chances, strips.shape, strips.steps, _MOMENTS)


@kernel
def _summarise(
    chances: Floats, shape: Points, steps: Points, moments: Floats
) -> tuple[Points, Floats]:
    found, covariances = np.empty_like(shape), np.empty((len(shape), 3), np.float32)
    sums = np.empty(LANES, np.float32)
    for point in range(len(shape)):
        summed = spread(0)
        for place in range(ALONG * ACROSS):
            chance = total(load(chances, _place(point, 0, place)))
            summed = summed + spread(chance) * load(moments, place * LANES)
        store(sums, 0, summed)
        store(sums, 0, summed * spread(1 / sums[0]))
        step, mean = complex(steps[point, 0], steps[point, 1]), complex(sums[1], sums[2])
        size = (sums[3] - mean.real**2 - mean.imag**2) * (step.real**2 + step.imag**2) / 2
        stretch = (complex(sums[4], sums[5]) - mean * mean) * step * step * 0.5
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
    bias_steps = _pulls(pulls, truth - strips.shape, strips.steps, rates)
    _step(strips.cells, pulls, templates)
    return bias_steps


@kernel
def _pulls(chances: Floats, offsets: Points, steps: Points, rates: Floats) -> Floats:
    """Turn chances into gradients of the log likelihood, and sum them by component.

    The four places around the truth share it.
    """
    sums = np.empty((len(chances), COMPONENTS), np.float32)
    for point in range(len(chances)):
        x, y, nx, ny = offsets[point, 0], offsets[point, 1], steps[point, 0], steps[point, 1]
        true_along = (x * nx + y * ny) / (nx * nx + ny * ny) + ALONG // 2
        true_across = (y * nx - x * ny) / (nx * nx + ny * ny) + ACROSS // 2
        summed = spread(0)
        for along in range(ALONG):
            for across in range(ACROSS):
                wanted = max(1 - abs(along - true_along), 0) * max(1 - abs(across - true_across), 0)
                chance = load(chances, _place(point, along, across))
                pull = chance * spread(rates[point] * (wanted / total(chance) - 1))
                store(chances, _place(point, along, across), pull)
                summed = summed + pull
        store(sums, point * COMPONENTS, summed)
    return sums


@kernel
def _step(cells: Floats, pulls: Floats, templates: Floats) -> None:
    flat = cells.ravel()
    for point in range(len(cells)):
        for along in range(ALONG):
            at = _place(point, along, 0)
            a, b, c = load(pulls, at), load(pulls, at + LANES), load(pulls, at + 2 * LANES)
            d, e = load(pulls, at + 3 * LANES), load(pulls, at + 4 * LANES)
            for row in range(LENGTH):
                cell, weight = _starts(point, along, row)
                for i in range(_PROFILE_ROW):
                    weights = load(templates, weight + i * COMPONENTS)
                    weights = weights + a * spread(flat[np.uintp(cell + i)])
                    weights = weights + b * spread(flat[np.uintp(cell + i + LANES)])
                    weights = weights + c * spread(flat[np.uintp(cell + i + 2 * LANES)])
                    weights = weights + d * spread(flat[np.uintp(cell + i + 3 * LANES)])
                    weights = weights + e * spread(flat[np.uintp(cell + i + 4 * LANES)])
                    store(templates, weight + i * COMPONENTS, weights)
