"""Gradient channels: how much edge of each of eight directions lies where."""

import numpy as np

from facewire.kernels import kernel
from facewire.lanes import LANES, load, rectify, root, spread, store, total
from facewire.types import Features, Floats, Gray

FEATURE_ONE = 2048.0  # the integer that stands for 1
CELL_PX = 3  # of `pool`
# Edges are measured against those around them, plus this floor: so many grey levels for each
# cell, and this share of its brightness. Noise then stays faint, and a dim face does not.
_FLOOR_LEVELS, _FLOOR_SHARE = 2.0, 0.12
_ANGLES = np.arange(LANES) * 2 * np.pi / LANES
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)
_CUTOFF = 0.5  # cosine of the angle past which an edge adds nothing to a direction


@kernel
def row_gradients(image: Gray, y: int, gradients: Floats) -> None:
    """Fill the three rows of `gradients`: along x, along y, and the cutoff for their length.

    The image must be at least ten pixels wide.
    """
    height, width = image.shape
    above, below = max(y - 1, 0) * width, min(y + 1, height - 1) * width
    for block in range(1, width - 1, LANES):
        x = min(block, width - 1 - LANES)
        along_x = load(image, y * width + x + 1) - load(image, y * width + x - 1)
        along_y = load(image, below + x) - load(image, above + x)
        store(gradients, x, along_x)
        store(gradients, width + x, along_y)
        store(
            gradients, 2 * width + x, spread(_CUTOFF) * root(along_x * along_x + along_y * along_y)
        )


@kernel
def edge_at(gradients: Floats, x: int | np.uint32) -> Floats:
    along_x = spread(gradients[0, x]) * load(_DIRECTIONS, 0) - spread(gradients[2, x])
    edge: Floats = rectify(along_x + spread(gradients[1, x]) * load(_DIRECTIONS, LANES))
    return edge


@kernel
def integrate(image: Gray) -> Floats:
    """Sums of the channels above and left of each pixel corner: (height + 1, width + 1, 8).

    With them a cell of any size costs four look-ups, so all levels share one pass.
    """
    height, width = image.shape
    sums = np.empty((height + 1, width + 1, LANES), np.float32)
    gradients = np.zeros((3, width), np.float32)
    stride = (width + 1) * LANES
    for x in range(width + 1):
        store(sums, x * LANES, spread(0))
    for y in range(height):
        row_gradients(image, y, gradients)
        running = spread(0)
        store(sums, (y + 1) * stride, running)
        for x in range(width):
            running = running + edge_at(gradients, x)
            above = y * stride + (x + 1) * LANES
            store(sums, above + stride, running + load(sums, above))
    return sums


@kernel
def pool(image: Gray) -> Features:
    """(columns, rows, 8): each cell's channels over those of its neighbourhood, square-rooted."""
    rows, columns = image.shape[0] // CELL_PX, image.shape[1] // CELL_PX
    cells = np.zeros(columns * rows * LANES, np.float32)
    mass = np.empty((columns, rows), np.float32)
    gradients = np.zeros((3, image.shape[1]), np.float32)
    for y in range(rows * CELL_PX):
        row_gradients(image, y, gradients)
        for column in range(columns):
            at = (column * rows + y // CELL_PX) * LANES
            cell = load(cells, at)
            for x in range(CELL_PX):
                cell = cell + edge_at(gradients, np.uint32(column * CELL_PX + x))
            store(cells, at, cell)
    for column in range(columns):
        for row in range(rows):
            brightness = image[row * CELL_PX + 1, column * CELL_PX + 1]
            floor = _FLOOR_LEVELS + _FLOOR_SHARE * brightness
            mass[column, row] = total(load(cells, (column * rows + row) * LANES)) + floor
    features = np.empty((columns, rows, LANES), np.int16)
    for column in range(columns):
        left, right = max(column - 1, 0), min(column + 1, columns - 1)
        for row in range(rows):
            around = np.float32(0)
            for y in (max(row - 1, 0), row, min(row + 1, rows - 1)):
                around += mass[left, y] + mass[column, y] + mass[right, y]
            at, gain = (column * rows + row) * LANES, np.float32(FEATURE_ONE**2) / around
            store(features, at, root(load(cells, at) * spread(gain)))
    return features
