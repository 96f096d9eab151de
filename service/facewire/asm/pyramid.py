"""The pyramid that profiles are read from: edge strength by direction, in ever larger cells."""

import numpy as np

from facewire.kernels import kernel
from facewire.lanes import LANES, load, rectify, root, spread, store, total
from facewire.types import Floats

CELLS_PX = (2, 3, 5, 8)  # finest first, in a patch's pixels
_SURROUND = 2  # a cell is measured against this many cells on each side of it
_TYPICAL = 0.28  # taken off every value: learning by small steps needs them centred


class Pyramid(dict[int, Floats]):
    """A patch's levels by number, each made when it is first read."""

    def __init__(self, sums: Floats) -> None:
        self._sums = sums

    def __missing__(self, level: int) -> Floats:
        return self.setdefault(level, pool(self._sums, CELLS_PX[level]))


@kernel
def pool(sums: Floats, cell_px: int) -> Floats:
    """One level, from the integral of a square patch's channels: (rows, columns, 8).

    Cell (row, column) is centred on the pixel corner (row, column) × `cell_px`.
    """
    size = len(sums) - 1
    count = size // cell_px + 1
    level = np.empty((count, count, LANES), np.float32)
    floor = 0.3 * total(_mean(sums, 0, 0, size)) + 0.5
    for row in range(count):
        for column in range(count):
            x, y = column * cell_px, row * cell_px
            gain = spread(1 / (total(_mean(sums, x, y, _SURROUND * cell_px)) + floor))
            cell = root(rectify(_mean(sums, x, y, (cell_px + 1) // 2)) * gain)
            store(level, (row * count + column) * LANES, cell - spread(_TYPICAL))
    return level


@kernel
def _mean(sums: Floats, x: int, y: int, reach: int) -> Floats:
    size = len(sums) - 1
    left, right = max(x - reach, 0), min(x + reach, size)
    top, bottom = max(y - reach, 0), min(y + reach, size)
    upper, lower, width = top * (size + 1) + left, bottom * (size + 1) + left, right - left
    box = load(sums, (lower + width) * LANES) - load(sums, lower * LANES)
    box = box - load(sums, (upper + width) * LANES) + load(sums, upper * LANES)
    mean: Floats = box * spread(np.float32(1) / np.float32(width * (bottom - top)))
    return mean
